"""A drand relay on this machine: with quicknet's recorded beacons, or with a chain and a key of its own."""

from concurrent.futures import wait
from datetime import timedelta
from uuid import UUID, uuid4

from benchmarks.harness.betting import place_bet
from benchmarks.stand_ins import relay
from casino.core import clock
from games.rounds import table_scheduler
from games.rounds.bets import Bet
from games.tables import drand, relays
from games.tables.models import Spin, Table
from games.tables.operations import use_beacon
from tests.support.play import at_once
from tests.support.vectors import vector

RECORDED = {each["round"]: each for each in vector("drand-quicknet")["beacons"]}
GAME, BETS = "board-wheel", {"1": 10, "2-rolls": 20}


class Relay(relay.Relay):
    """Without a secret, it has quicknet's recorded beacons. `answer` may be replaced."""

    def __init__(self, secret=None, *, prompt=False):
        super().__init__(secret or 1, prompt=prompt)
        if not secret:
            self.chain, self.signature = drand.QUICKNET, lambda number: RECORDED.get(number, {}).get("signature")

    def serve(self, slug=GAME, *, after=()):
        """Make this the relay of the only open table, named after any other relays that are given."""
        Table.objects.exclude(pk=slug).update(is_open=False)
        urls = [each.url for each in (*after, self)]
        asked = {"relay_urls": urls, "chain_hash": self.chain.hash, "staff": "tests", "reason": ""}
        # In a thread of its own, since Playwright keeps an event loop running in this one.
        assert at_once(lambda: use_beacon(slug=slug, now=clock.now(), **asked)) == [None]


class PastSpin:
    """The table's first spin, played back when quicknet's recorded round 32285086 was about to fall due."""

    ROUND = 32285086

    def __init__(self, superuser, players, placed_late=False):
        self.now = drand.QUICKNET.due_at(self.ROUND) - timedelta(seconds=18.5)
        Table.objects.filter(pk=GAME).update(due_at=self.now)
        self.turn()
        superuser("UPDATE tables_spin SET ends_at = now() + interval '1 minute'")  # the database's clock is today's
        self.rounds = []
        for player in players:
            bet = Bet(player_id=UUID(player.id), key=str(uuid4()), game=GAME, bet={"bets": BETS}, table_spin=1)
            place_bet(bet, self.now + timedelta(seconds=19 if placed_late else 1))
            self.rounds.append(player.get("rounds")["results"][0]["id"])
        superuser("UPDATE tables_spin SET ends_at = betting_ends_at")

    @property
    def row(self):
        return Spin.objects.get(table=GAME, number=1)

    def turn(self, seconds=0):
        self.now += timedelta(seconds=seconds)
        while table_scheduler.advance_tables(now=self.now) or relays._asked:
            wait(list(relays._asked.values()), timeout=0.05)  # one of several relays may never answer

    def finish(self):
        self.turn(20), self.turn(15)
        assert self.row.server_seed
