"""One game in a full bingo hall: 2,000 players who each hold 12 cards, and who each follow the calls on a stream."""

import asyncio
import re
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from statistics import median

import uvloop
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import say, target
from benchmarks.harness.system import System
from benchmarks.live.streams import Listener, open_streams
from casino.core.threads import in_thread
from casino.runtime.scheduling import allow_open_files
from games.rounds.live_bets import bets_on, open_bets_on
from games.rules.operations import publish
from games.rules.queries import published
from games.tables.models import Spin, SpinClock, Table
from verification.models import FindingRow

PLAYERS, STAKE = 2000, 1200
LONGEST_GAME_SECONDS = 200

_CALL = re.compile(rb'"tick":([1-9]\d*),"tick_at":"([^"]+)"')

Arrivals = defaultdict[bytes, list[float]]
"""For each call, known by the time at which it was due, when each stream heard it."""


class Player(Listener):
    def __init__(self, arrivals: Arrivals) -> None:
        super().__init__()
        self._arrivals, self._heard = arrivals, set[bytes]()

    def data_received(self, data: bytes) -> None:
        self.has_begun.set()
        for call, due_at in _CALL.findall(data):
            if call not in self._heard:
                self._heard.add(call)
                self._arrivals[due_at].append(time.time())


def measure(system: System, options: Namespace) -> None:
    allow_open_files(2 * PLAYERS)
    tokens, latest_calls, payments = crowd.signed_in(system, players=PLAYERS), [], []
    for run in range(options.runs):
        spin = _open_hall(f"bench-hall-{run}")
        load.once_each(system.port, tokens, {"game": spin.table_id, "stake": STAKE, "table_spin": 1})
        while open_bets_on(spin.pk).filter(due_tick=None).exists():
            time.sleep(0.1)
        system.wait_until_quiet()
        arrivals: Arrivals = defaultdict(list)
        seconds_to_start, paid_at = uvloop.run(_play(system, spin, tokens, arrivals))
        due = {datetime.fromisoformat(due_at.decode()).timestamp(): heard for due_at, heard in arrivals.items()}
        # The last call can reach a stream together with the result, which has no clock.
        if any(len(heard) < PLAYERS for due_at, heard in due.items() if due_at != max(due)):
            raise SystemExit("A call did not reach every stream.")
        if (paid := bets_on(spin.pk).aggregate(paid=Sum("payout"))["paid"]) != PLAYERS * STAKE * 95 // 100:
            raise SystemExit(f"The hall paid {paid:,} coins.")
        delays = [max(heard) - due_at for due_at, heard in due.items()]
        latest_calls.append(max(delays))
        payments.append(paid_at - max(due))
        say(
            f"  The game began {seconds_to_start:.1f} s after betting closed. Its {len(delays)} calls reached the last "
            f"player {1000 * median(delays):.0f} ms after their time at the median, and {1000 * max(delays):.0f} ms at "
            f"worst, with {sum(each > 0.25 for each in delays)} over 250 ms. All were paid {payments[-1]:.1f} s after "
            "the last call."
        )
    target("every call within 250 ms of its time", met=max(latest_calls) <= 0.25)
    target("paid within 5 s of the last call", met=max(payments) <= 5)
    system.wait_until_quiet()
    if finding := FindingRow.objects.first():
        raise SystemExit(f"The audit found: {finding.detail}")


def _open_hall(slug: str) -> Spin:
    """Open a table for one game, which takes bets until it is told to stop."""
    with transaction.atomic():
        publish(
            document={**published("bingo-hall").ruleset.document, "slug": slug}, staff="benchmark", now=timezone.now()
        )
        Table.objects.filter(pk=slug).update(betting_seconds=3600)
    while not (spin := Spin.objects.filter(table=slug).first()):
        time.sleep(0.1)
    Table.objects.filter(pk=slug).update(is_open=False)
    return spin


async def _play(system: System, spin: Spin, tokens: Sequence[str], arrivals: Arrivals) -> tuple[float, float]:
    streams = await open_streams(system.port, tokens, spin.table_id, lambda: Player(arrivals))
    await asyncio.sleep(3)  # for each stream to be sent its cards
    times = await in_thread(_close_betting_and_wait, spin)
    await asyncio.sleep(3)
    for stream in streams:
        stream.abort()
    return times


def _close_betting_and_wait(spin: Spin) -> tuple[float, float]:
    """Return how long the game took to begin, and the time at which its last bet had been paid."""
    closed_at = timezone.now()
    Spin.objects.filter(pk=spin.pk).update(ends_at=closed_at, due_at=closed_at)
    while not (running := SpinClock.objects.filter(spin=spin, tick_at__isnull=False).first()):
        time.sleep(0.1)
    began_at, deadline = running.time_of(0), time.monotonic() + LONGEST_GAME_SECONDS
    assert began_at
    while open_bets_on(spin.pk).exists():
        if time.monotonic() > deadline:
            raise SystemExit("The hall's game never ended.")
        time.sleep(0.1)
    return (began_at - closed_at).total_seconds(), time.time()
