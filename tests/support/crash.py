"""A Crash table that is run by hand, and whose first flight crashes where a test needs it to."""

import secrets
from datetime import timedelta

from casino.api.realtime import table_cache
from casino.core import clock
from games.rounds import spin_clocks
from games.sdk.multipliers import Multipliers
from games.sdk.stream import Stream
from games.tables.models import SpinClock
from tests.support.tables import CHAIN_LENGTH, LiveTable, first_spin_of
from tests.support.vectors import vector

VECTOR = vector("crash-chain")
TICK = timedelta(milliseconds=100)
CASH_OUT = {"step": 0, "action": {"type": "cash_out"}}


def last_seed_crashing_within(lowest100, highest100):
    """Return the last seed of a hash chain whose first flight crashes in this range."""
    multipliers = Multipliers(return100=99, max100=1_000_000)
    while True:
        last_seed = secrets.token_hex(32)
        if lowest100 <= multipliers.draw(Stream(first_spin_of(last_seed))) <= highest100:
            return last_seed


class CrashTable(LiveTable):
    """By default it plays the vector's chain, whose first flight crashes at ×2.31, on tick 141."""

    game = "crash"

    def __init__(self, within=None, *, slug="crash", **seconds):
        self.game, spins = slug, VECTOR["spins"]
        chain = (last_seed_crashing_within(*within), CHAIN_LENGTH) if within else (spins[-1]["server_seed"], len(spins))
        self._open(VECTOR["rules"] | {"slug": slug}, *chain, seconds)

    @property
    def clock(self):
        return SpinClock.objects.get(spin__table=self.game)

    @property
    def shown(self):
        """Return what a client is shown, as it would be a tick later, when the process's cache has expired."""
        self._expire_cache()
        return super().shown

    def bet(self, player, stake=200, target100=None, **options):
        selection = {"selection": {"target100": target100}} if target100 else {}
        return player.bet(stake, self.game, **{"table_spin": self.row.number, **selection, **options})

    def launch(self):
        assert self.end_phase()["phase"] == "running"

    def count_to(self, tick):
        """Have the clock reach a tick, or the end if that comes first, and play no bet."""
        while (running := self.clock).tick < tick and not running.is_over:
            self.now = running.time_of(min(tick, running.tick + 9))
            spin_clocks.advance_clocks(now=self.now)
            if self.clock.tick == running.tick:  # With no bet in, only some ticks are stored.
                self.now = running.time_of(running.announced_tick + 8)
                spin_clocks.advance_clocks(now=self.now)

    def fly_to(self, tick):
        self.count_to(tick)
        self.turn()
        return self.shown

    def land(self):
        shown = self.fly_to(10_000)
        assert shown["phase"] == "settled"
        return shown

    def stop_for(self, seconds):
        """Let time pass with no worker, and then have one come back."""
        self.now = self.clock.tick_at + timedelta(seconds=seconds)
        spin_clocks.advance_clocks(now=self.now)
        return self.shown

    def date_tick_now(self):
        """Say that the stored tick began just now, for a browser, which goes by the real time."""
        SpinClock.objects.update(tick_at=clock.now())

    def _expire_cache(self):
        if cache := table_cache._caches.get(self.game):
            cache._read = None


def cash_out(player, round_id):
    return player.post(f"rounds/{round_id}/actions", CASH_OUT)
