"""Some months of play of every kind, and all that users can see of it."""

import json
import re
from datetime import timedelta
from unittest.mock import patch
from uuid import UUID

from django.test import Client

from benchmarks.history.old_months import back_at, month_start
from casino.core import clock
from casino.players.credentials import start_session
from games.rounds import support
from games.tables import cutoff
from games.tables.models import Table
from tests.support.api import new_operator
from tests.support.audit import audit_what_is_new
from tests.support.brands import Operator
from tests.support.play import command, play_all, play_rounds, vector_player
from tests.support.slots import Bonus
from tests.support.tables import GAME, LiveTable

# With the default window of 90 days, these months are always old enough, and this one never is.
FIRST, SECOND, THIRD = (month_start(offset) for offset in (-6, -5, -4))
DAY = timedelta(days=1)


def signed_in_again(player):
    player.token = start_session(player_id=UUID(player.id), now=clock.now()).token
    return player


def archive_all():
    status, printed = command("archive", "run")
    assert status == 0, printed
    return printed


def archive_status():
    return json.loads(command("archive", "status", "--json")[1])


class Past:
    """Ada plays in two old months and today. The others play only in the old months."""

    def __init__(self):
        with back_at(FIRST + DAY):
            self.operator, self.acme = new_operator(), Operator.of()
            self.ada, self.bob = vector_player(), self.acme.player()
            self.oldest = play_rounds(self.ada, 9)[0]
            self.credit = self.acme.credit(self.bob.id, 5000, key="credit")["id"]
            self.ada.post("wallet/daily-bonus", key="bonus")
            self.acme.grant(self.bob.id, count=4)
            self._play_free_rounds(4)
            self.keyed = self.bob.bet(key="old bet")["id"]
            play_all()
            assert audit_what_is_new() == set()
        # Betting closes by PostgreSQL's own clock, which cannot be put back.
        with back_at(FIRST + 3 * DAY), patch.object(cutoff, "_HOLD", cutoff._HOLD.partition("AND ends_at")[0]):
            self.table = LiveTable()
            self.live = [self.table.bet(signed_in_again(each))["id"] for each in (self.ada, self.bob)]
            self.spin = self.table.row.pk
            self.table.run_to("settled")
            Table.objects.update(is_open=False)
        with back_at(SECOND - DAY / 2):
            self.bonus = Bonus()
        with back_at(SECOND + DAY):  # It is paid in the month after the one in which it began.
            support.finish(round_id=UUID(self.bonus.id), staff="sam", reason="Asked to", now=clock.now())
            play_all()
            play_rounds(signed_in_again(self.ada), 8)
            self.ada.post("seeds/rotate", {})
            play_rounds(self.ada, 3)
            assert audit_what_is_new() == set()
        self.players = list(map(signed_in_again, (self.ada, self.bob, self.bonus.player)))
        self.hot = play_rounds(self.ada, 3)
        assert command("checkpoint")[0] == 0

    def _play_free_rounds(self, count):
        grant = self.bob.get("me")["free_rounds"][0]["id"]
        for _ in range(count):
            assert self.bob.post("rounds", {"game": "bingo", "free_rounds": grant}).status == 202
            play_all()

    def through_the_api(self):
        """Return every answer that has some of the history in it, by a name that says which it is."""
        seen = {"feed": Operator.feed(self.operator, limit=7), "acme's feed": self.acme.feed()}
        for number, player in enumerate(self.players):
            owner = self.acme if player is self.bob else self.operator
            paths = ["rounds?limit=4", "rounds?game=bingo&open=false", "rounds?open=true", "wallet/entries?limit=5"]
            seen |= {(number, path): player.everything(path) for path in [*paths, "seeds/history"]}
            seen[number, "grants"] = owner.everything(f"operator/players/{player.id}/free-rounds")
            seen[number, "operator"] = owner.everything(f"operator/players/{player.id}/rounds?limit=6")
            seen |= {(number, path): download(player, path) for path in ("rounds/export", "me/data")}
            for each in seen[number, "rounds?limit=4"]:
                for path in (f"rounds/{each['id']}{end}" for end in ("", "/events", "/receipt")):
                    seen[path] = player.get(path).body
                for path in (f"operator/rounds/{each['id']}{end}" for end in ("", "/events")):
                    seen[path] = owner.get(path).body
        return seen

    def through_the_admin(self, staff):
        """Return the tables of every page that has some of the history in it."""
        rounds, transfers, period = "rounds/roundrow/", "ledger/transfer/", f"?since={FIRST:%Y-%m-%d}"
        searches = [f"?q={text}" for text in (self.oldest, self.bob.id, f"{FIRST + 3 * DAY:%Y-%m-%d}")]
        paths = [f"players/player/{each.id}/" for each in self.players]
        paths += [f"{rounds}{each}/" for each in (self.oldest, self.bonus.id, self.keyed, *self.live)]
        paths += [section + query for section in (rounds, transfers) for query in ("", "?p=2", "?p=3", *searches)]
        paths += [f"{rounds}?{each}" for each in ("state=won", "state=lost", "state=open", "game=bingo&brand=acme")]
        paths += [f"{rounds}?player={self.ada.id}", f"{rounds}?seed__hash={self.spin}"]
        paths += [f"{transfers}?{each}" for each in (f"wallet={self.ada.id}", "kind__exact=credit", "brand=acme")]
        paths += [f"players/player/?q={self.oldest}", f"tables/spin/{self.spin}/", f"tables/table/{GAME}/"]
        paths += [f"verification/playerday/{name}/{period}" for name in ("games", "coins", "large-wins")]
        return {path: tables_of(staff.get(f"/admin/{path}")) for path in paths}


def download(caller, path):
    answer = Client().get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {caller.token}"})
    assert answer.status_code == 200, answer.text
    document = json.loads(answer.getvalue())
    for part in (document, document.get("history", {})):
        part.pop("exported_at", None), part.pop("sessions", None)
    return document


def tables_of(page):
    rows = re.findall(r"<tr.*?</tr>|<dd>.*?</dd>", page.text, re.DOTALL)
    return page.status_code, [" ".join(re.sub(r"<[^>]*>", " ", row).split()) for row in rows]
