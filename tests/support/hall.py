"""A bingo hall that is run by hand."""

import secrets

from games.rounds import spin_clocks
from tests.support.crash import CrashTable
from tests.support.tables import CHAIN_LENGTH
from tests.support.vectors import vector

RULES = vector("bingo-hall")["rules"]


class Hall(CrashTable):
    game = "bingo-hall"

    def __init__(self, last_seed=None, rules=RULES, **seconds):
        self._open(rules, last_seed or secrets.token_hex(32), CHAIN_LENGTH, seconds)

    def buy(self, player, cards=1):
        """Return the bet's round, once it has been dealt its cards."""
        placed = self.bet(player, 100 * cards)
        assert placed.status == 201, placed.body
        self.turn(0.5)
        return player.get(f"rounds/{placed['id']}").body

    def shown_to(self, player):
        self._expire_cache()
        return player.get(f"tables/{self.game}").body

    def count_to(self, tick):
        while (running := self.clock).tick < tick and not running.is_over:
            self.now = running.time_of(running.tick + 1)
            spin_clocks.advance_clocks(now=self.now)

    def play_out(self):
        self.launch()
        return self.land()
