"""Counting the ticks of running spins.

Every worker for play runs a `TickCounter` in a thread of its own, and any of them may store the next tick. Only a
worker's memory knows when a spin will end. A tick is committed before anyone is told of it, so if the workers stop, the
spin stops with them, and nothing that was shown is ever taken back.
"""

import logging
import threading
import time
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import F

from casino.core import clock
from casino.core.documents import canonical
from casino.core.failures import refusal_for
from casino.core.notifications import notify, table_channel
from casino.core.scrubbing import hidden_draw
from games.rounds.live_bets import open_bets_on
from games.rules.queries import by_hash
from games.sdk.pots import Pot
from games.sdk.spins import DrawnSpin, draw_spin
from games.sdk.stream import Seeds
from games.seeds import restores
from games.seeds.vault import read_server_seed
from games.tables import pots
from games.tables.models import DRAW_AHEAD, Spin, SpinClock

log = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 0.2  # between looks for a clock that this process has started
LOOK_EVERY = timedelta(seconds=1)  # for a clock that another process has started
SHORTEST_PAUSE_SECONDS = 0.02
WARNING = timedelta(seconds=5)  # before a spin goes on after an outage
LATE_START = timedelta(seconds=10)  # after the end of betting. A beacon can take most of that time
RETRY = timedelta(seconds=5)

_retry_at: dict[str, datetime] = {}  # for each spin that this process could not draw
_has_started_one = threading.Event()


class TickCounter:
    """The loop that counts ticks. Call it to make one pass, and then wait for as many seconds as it returns."""

    def __init__(self) -> None:
        self._due_at = 0.0  # by `time.monotonic`

    def __call__(self) -> float:
        if time.monotonic() >= self._due_at or _has_started_one.is_set():
            _has_started_one.clear()
            next_at = advance_clocks(now=clock.now())
            wait = min(next_at - clock.now(), LOOK_EVERY) if next_at else LOOK_EVERY
            self._due_at = time.monotonic() + wait.total_seconds()
        return min(max(self._due_at - time.monotonic(), SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)


def advance_clocks(*, now: datetime) -> datetime | None:
    """Bring every running spin's tick up to this time, and return when the next tick has to be stored."""
    next_times = []
    for running in SpinClock.objects.filter(tick_at__isnull=False, is_over=False):
        if _retry_at.get(running.pk, now) > now:
            continue
        try:
            with hidden_draw:
                next_times.append(_advance(running, _drawn_spin(running.pk), now))
        except Exception as error:  # A spin that cannot be drawn must not stop the other tables' clocks.
            if refusal_for(error):
                raise
            log.error("The clock of %s cannot advance, and is tried again", running.spin, exc_info=error)
            _retry_at[running.pk] = now + RETRY
    return min(next_times, default=None)


def start(spin: Spin, running: SpinClock, now: datetime) -> None:
    """Start a spin's clock. If an outage has made the spin late, its players get the same warning as in mid-spin."""
    running.players = running.players_in = open_bets_on(spin.pk).count()
    running.tick_at = now + WARNING if running.players and now > spin.ends_at + LATE_START else now
    running.save(update_fields=["players", "players_in", "tick_at"])
    transaction.on_commit(_has_started_one.set)
    notify(table_channel(spin.table_id))


def interrupt_all() -> None:
    """Record the tick that each running spin has reached, as seeds are retired. No clock runs until that is done."""
    SpinClock.objects.filter(interrupted_tick=0).update(interrupted_tick=F("tick"))


def drawn(spin: Spin) -> DrawnSpin:
    """Draw a spin whose client seed is known. The caller must be inside `hidden_draw`."""
    seeds = Seeds(read_server_seed(spin.pk), spin.client_seed or "", spin.number)
    return draw_spin(by_hash(spin.rules_hash), seeds, tuple(pots.of_spin(spin).values()))


class _Unfolding(NamedTuple):
    """What does not change about a running spin."""

    table: str
    draw: DrawnSpin
    pots: dict[str, Pot]


@lru_cache(maxsize=64)
def _drawn_spin(commitment: str) -> _Unfolding:
    spin = Spin.objects.get(pk=commitment)
    return _Unfolding(spin.table_id, drawn(spin), pots.of_spin(spin))


def _advance(running: SpinClock, unfolding: _Unfolding, now: datetime) -> datetime:
    """Store the tick that is due, if one is, and return when the next one will be."""
    table, draw, its_pots = unfolding
    if now < (next_at := _next_write_at(running, draw)) and not _is_misdated(running, now):
        return next_at
    with restores.play_transaction():
        same = SpinClock.objects.filter(pk=running.pk, tick=running.tick, tick_at=running.tick_at)
        is_outage, announced_before = now > next_at + DRAW_AHEAD or _is_misdated(running, now), running.announced_tick
        _move_tick(running, draw, now, is_outage=is_outage)
        is_news = is_outage or running.is_over or running.announced_tick > announced_before
        if is_news and running.players_in:
            running.players_in = open_bets_on(running.pk).count()
        changed = ("tick", "tick_at", "outcome", "is_over", "players_in")
        if not same.update(**{name: getattr(running, name) for name in changed}):
            return now  # Another worker has stored this tick.
        if its_pots:
            shown = pots.shown(its_pots, draw, running.tick)
            Spin.objects.filter(pk=running.pk).exclude(shown_pots=shown).update(shown_pots=shown)
        if running.is_over:
            Spin.objects.filter(pk=running.pk).update(due_at=now)
        restores.commit()
        if is_news:
            notify(table_channel(table))
    return _next_write_at(running, draw)


def _move_tick(running: SpinClock, draw: DrawnSpin, now: datetime, *, is_outage: bool) -> None:
    """Move a clock, unsaved, to the present tick or, after an outage, only as far as clients may have drawn."""
    assert running.tick_at
    tick = running.drawable_through if is_outage else running.tick + (now - running.tick_at) // running.tick_length
    tick = min(tick, draw.last_tick)
    running.is_over = tick == draw.last_tick
    if is_outage:
        running.tick_at = now if running.is_over else now + WARNING
    else:
        running.tick_at = running.time_of(tick)
    running.tick, running.outcome = tick, canonical(draw.outcome(tick)).decode()


def _next_write_at(running: SpinClock, draw: DrawnSpin) -> datetime:
    """Return when the next tick must be stored. While no bet is in, only the ticks that streams are told of are."""
    tick = running.tick + 1 if running.players_in else running.announced_tick + running.ticks_between_announcements
    next_at = running.time_of(min(tick, draw.last_tick))
    assert next_at
    return next_at


def _is_misdated(running: SpinClock, now: datetime) -> bool:
    """Return whether the tick was dated by a clock that has since been put back."""
    return running.tick_at is not None and running.tick_at > now + WARNING + DRAW_AHEAD
