"""Brands, their keys, and their players."""

from datetime import timedelta
from uuid import uuid4

from casino.core import clock
from casino.integrations import brand_files
from casino.players.operator_keys import issue_operator_key
from tests.support.api import ADULT, Caller

CURRENCIES = [{"code": "GC", "decimals": 0}, {"code": "SC", "decimals": 2}]


def apply_brand(slug="acme", **fields):
    document = {"slug": slug, "name": slug.title(), "currencies": CURRENCIES, **fields}
    return brand_files.apply(document=document, staff="tests", now=clock.now())


def tomorrow():
    return (clock.now() + timedelta(days=1)).isoformat()


class Operator(Caller):
    @classmethod
    def of(cls, slug="acme", server=None, **fields):
        apply_brand(slug, **fields)
        return cls.with_key(slug, server=server)

    @classmethod
    def with_key(cls, slug, scopes=(), server=None):
        key = issue_operator_key(name=f"{slug} site", brand=slug, scopes=scopes, staff="tests", now=clock.now())
        return cls(key, server=server)

    def enrol(self, external_id=None):
        return self.post("operator/players", {"external_id": external_id or uuid4().hex, "date_of_birth": ADULT})["id"]

    def credit(self, player_id, amount, currency=None, route="credits", key=None):
        body = {"amount": amount, "reason": "Tests", "currency": currency}
        return self.post(f"operator/players/{player_id}/{route}", body, key=key)

    def launch(self, player_id, **asked):
        return self.post(f"operator/players/{player_id}/sessions", asked)

    def session(self, player_id, currency=None):
        return Caller(self.launch(player_id, currency=currency)["token"], player_id, self.server)

    def player(self, currency=None, funds=10_000, external_id=None):
        player_id = self.enrol(external_id)
        assert not funds or self.credit(player_id, funds, currency).status == 201
        return self.session(player_id, currency)

    def grant(self, player_id, key=None, **asked):
        body = {"game": "bingo", "stake": 100, "count": 3, "expires_at": tomorrow(), **asked}
        return self.post(f"operator/players/{player_id}/free-rounds", body, key=key)

    def balances(self, player_id):
        return self.get(f"operator/players/{player_id}")["balances"]

    def feed(self, after="", limit=100):
        """All that follows, and the cursor."""
        items = []
        while (page := self.get(f"operator/feed?after={after}&limit={limit}"))["results"]:
            items, after = items + page["results"], page["cursor"]
        return items, page["cursor"]
