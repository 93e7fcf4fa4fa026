"""Machines and players for the tests of bonuses."""

import json
import secrets
from functools import cache
from unittest.mock import patch

import msgspec

from casino.core import clock
from games.rules.operations import publish
from games.sdk import playing, ruleset
from games.sdk.registry import installed
from games.sdk.stream import Seeds
from tests.support.api import new_player
from tests.support.play import play_while_pending
from tests.support.vectors import played

GAME = "golden-tiger"
STAKE = 50
SHIPPED = ("fruit-fiesta", "golden-tiger", "wild-west-riches", "dragons-gold")

# One spin in eight opens its bonus.
GENEROUS = {
    "kind": "slots",
    "slug": "generous",
    "name": "Generous",
    "stake": {"min": 1, "max": 100, "step": 1},
    "reels": 3,
    "rows": 1,
    "symbols": [{"id": "a", "weight": 2, "pays": {"3": 3}}, {"id": "b", "weight": 3, "pays": {"3": 1}}],
    "wild": {"weight": 1, "multiplier": 1, "cap": 1},
    "lines": [[0, 0, 0]],
    "jackpots": [],
    "bonus_reel": {"scatter": 1, "blank": 1},
    "free_spins": {
        "cases": [1, 2, 3],
        "multiplier": {"start": 1, "step": 0, "max": 1},
        "sticky_wilds": False,
        "extra_spins": 1,
        "max_spins": 4,
    },
    "max_win": 100,
}


def shipped_document(slug):
    [file] = (each for each in installed().shipped() if each.name == f"{slug}.json")
    return json.loads(file.read_bytes())


@cache
def shipped(slug):
    return ruleset.check(shipped_document(slug))


def publish_rules(document):
    return publish(document=document, staff="tests", now=clock.now())[0]


def played_straight_through(rules, seeds, choice, stake=STAKE):
    outcome = played(rules, {"stake": stake}, seeds, choice)
    return msgspec.json.decode(msgspec.json.encode(outcome))


class Bonus:
    """A new player's first round, on seeds that open a bonus which pays whichever case is chosen."""

    def __init__(self, server=None, play=True, stake=STAKE):
        rules, self.stake = shipped(GAME), stake
        opening = playing.start(rules, {"stake": stake})
        while True:
            self.seeds = Seeds(secrets.token_hex(32), "bonus", 0)
            if playing.play_out(rules, opening, self.seeds).bonus and all(self.outcome(c)["payout"] for c in range(3)):
                break
        server_seeds = iter([self.seeds.server_seed, secrets.token_hex(32)])
        with (
            patch("games.seeds.vault.new_server_seed", lambda: next(server_seeds)),
            patch("games.seeds.operations.new_client_seed", lambda: "bonus"),
        ):
            self.player = new_player(server=server)
        self.id = self.player.bet(stake, GAME)["id"]
        if play:
            play_while_pending(self.id)

    def outcome(self, choice):
        return played_straight_through(shipped(GAME), self.seeds, choice, self.stake)

    def pick(self, choice, **options):
        return self.player.post(f"rounds/{self.id}/pick", {"choice": choice}, **options)

    def spins(self, through, **options):
        return self.player.post(f"rounds/{self.id}/spins", {"through": through}, **options)

    @property
    def round(self):
        return self.player.get(f"rounds/{self.id}").body

    @property
    def events(self):
        return self.player.everything(f"rounds/{self.id}/events")

    def assert_paid_once(self, choice):
        expected, round_ = self.outcome(choice), self.round
        assert (round_["status"], round_["outcome"]) == ("settled", expected)
        entries = self.player.everything("wallet/entries")
        assert [entry["amount"] for entry in entries if entry["round"] == self.id] == [expected["payout"], -self.stake]
