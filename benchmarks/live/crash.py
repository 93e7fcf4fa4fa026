"""One crowded flight of Crash: 2,000 bets, half of which are cashed out within a second, and 5,000 streams watching.

Each run flies twice, once alone and once beside solo play at full load.
"""

import asyncio
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from statistics import quantiles
from uuid import UUID

import uvloop
from django.db import transaction
from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.http import Connection
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from benchmarks.live.streams import STREAMS, Listener, open_streams
from casino.core.batches import MOST_AT_ONCE
from casino.core.threads import in_thread
from casino.players.credentials import start_session
from casino.runtime.scheduling import allow_open_files
from games.engines.crash.rules import TICK_MILLISECONDS
from games.rounds import history, spin_clocks
from games.rounds.bets import Bet
from games.rounds.live_bets import bets_on
from games.rounds.operations import accept_bets
from games.rounds.state import fold
from games.rules.operations import publish
from games.rules.queries import published
from games.sdk.spins import draw_spin
from games.sdk.stream import Seeds
from games.seeds import vault
from games.tables.hash_chains import hashed
from games.tables.models import Spin, SpinClock, Table
from verification.models import FindingRow

BETS, BY_HAND = 2000, 1000
TICK_SECONDS = TICK_MILLISECONDS / 1000
LAST_TICKS = range(140, 161)  # The median flight ends on tick 114.
RUSH_TICK = 50  # when the cash-outs begin
CASH_OUT = {"step": 0, "action": {"type": "cash_out"}}


@dataclass
class Flight:
    """What was measured on one flight. Times are in seconds since the epoch."""

    sent_at: dict[UUID, float] = field(default_factory=dict)  # each cash-out's first request
    latencies: list[float] = field(default_factory=list)
    answers: Counter[int] = field(default_factory=Counter)  # by their status
    crash_heard_at: list[float] = field(default_factory=list)
    began_at: float = 0
    ended_at: float = 0
    ticks_late: list[int] = field(default_factory=list)
    solo: load.Tally | None = None

    @property
    def p99(self) -> float:
        return quantiles(self.latencies, n=100)[-1]

    @property
    def most_ticks_off(self) -> int:
        return max(map(abs, self.ticks_late))

    @property
    def crash_delay(self) -> float:
        return max(self.crash_heard_at) - self.ended_at

    def __str__(self) -> str:
        in_time = sum(abs(late) <= 2 for late in self.ticks_late) / BY_HAND
        return (
            f"{in_time:.1%} priced within 2 ticks, and all within {self.most_ticks_off}; answered in "
            f"{1000 * self.p99:.0f} ms at p99, with statuses {dict(self.answers)}; "
            f"the crash reached all in {self.crash_delay:.2f} s"
        )


class Watcher(Listener):
    """Notes when its stream first shows that the flight has crashed."""

    def __init__(self, flight: Flight) -> None:
        super().__init__()
        self._flight, self._has_seen_crash = flight, False

    def data_received(self, data: bytes) -> None:
        if b"event: table" in data:
            self.has_begun.set()
        if not self._has_seen_crash and (b'"is_over":true' in data or b'"phase":"settled"' in data):
            self._has_seen_crash = True
            self._flight.crash_heard_at.append(time.time())


def measure(system: System, options: Namespace) -> None:
    allow_open_files(2 * (STREAMS + BY_HAND))
    watchers = {each: start_session(player_id=each, now=timezone.now()).token for each in crowd.gather(STREAMS)}
    solo_tokens, slugs = crowd.signed_in(system), (f"bench-crash-{number}" for number in count())
    load.play(system.port, solo_tokens, seconds=5)  # warms up
    flights: dict[str, list[Flight]] = {"alone": [], "beside solo play": []}
    rates_alone = []
    for _ in range(options.runs):
        for name, tokens in zip(flights, ([], solo_tokens), strict=True):
            flights[name].append(flight := fly(system, next(slugs), watchers, tokens))
            say(f"  A flight {name}: {flight}")
        system.wait_until_quiet()
        rates_alone.append((alone := load.play(system.port, solo_tokens, seconds=LAST_TICKS[0] * TICK_SECONDS)).rate)
        say(f"  Solo play alone: {alone}; beside the flight: {flight.solo}")
    for name, runs in flights.items():
        target(f"{name}, each priced within 2 ticks", met=all(each.most_ticks_off <= 2 for each in runs))
        target(f"{name}, answered within 500 ms at p99", met=all(each.p99 <= 0.5 for each in runs))
        target(f"{name}, the crash reaches all within a second", met=all(each.crash_delay <= 1 for each in runs))
    rates_beside = [each.solo.rate for each in flights["beside solo play"] if each.solo]
    ratio("solo throughput beside the flight", rates_beside, rates_alone, least=0.7)
    system.wait_until_quiet()
    if finding := FindingRow.objects.first():
        raise SystemExit(f"The audit found: {finding.detail}")


def fly(system: System, slug: str, watchers: dict[UUID, str], solo_tokens: Sequence[str]) -> Flight:
    """Open a table, have the first of the watchers bet on its first flight, and measure that flight."""
    spin, flight = _open_table(slug), Flight()
    bets = [Bet(player_id=each, game=slug, bet={"stake": 100}, table_spin=1, key=slug) for each in watchers][:BETS]
    for start in range(0, BETS, MOST_AT_ONCE):
        accept_bets(bets[start : start + MOST_AT_ONCE], timezone.now())
    rounds = {round_id: watchers[player] for round_id, player in bets_on(spin.pk).values_list("id", "player")[:BY_HAND]}
    system.wait_until_quiet()
    uvloop.run(_watch(system, spin, flight, list(watchers.values()), rounds, solo_tokens))
    if len(flight.crash_heard_at) < STREAMS or bets_on(spin.pk).filter(payout__gt=0).count() != BY_HAND:
        raise SystemExit(f"The crash reached {len(flight.crash_heard_at):,} streams; cash-outs: {flight.answers}")
    for round_id, records in history.histories(list(rounds)).items():
        [cashed_out] = fold(records).actions
        arrival_tick = int((flight.sent_at[round_id] - flight.began_at) / TICK_SECONDS)
        flight.ticks_late.append(cashed_out.document()["tick"] - arrival_tick)
    return flight


def _open_table(slug: str) -> Spin:
    """Open a table for one flight, on a hash chain that is chosen so that the flight ends on one of `LAST_TICKS`."""
    now = timezone.now()
    with transaction.atomic():
        publish(document={**published("crash").ruleset.document, "slug": slug}, staff="benchmark", now=now)
        Table.objects.filter(pk=slug).update(betting_seconds=3600)
        while True:
            last_seed = vault.new_server_seed()
            seeds = Seeds(hashed(last_seed, 1), hashed(last_seed, 2), 1)
            if draw_spin(published(slug).ruleset, seeds).last_tick in LAST_TICKS:
                break
        [links] = vault.commit_seeds([last_seed], now)
        Table.objects.get(pk=slug).hash_chains.create(
            commitment=seeds.client_seed, first_spin=1, length=2, links_id=links
        )
    while not (spin := Spin.objects.filter(table=slug).first()):
        time.sleep(0.1)
    Table.objects.filter(pk=slug).update(is_open=False)
    return spin


async def _watch(
    system: System,
    spin: Spin,
    flight: Flight,
    tokens: Sequence[str],
    rounds: dict[UUID, str],
    solo_tokens: Sequence[str],
) -> None:
    streams = await open_streams(system.port, tokens, spin.table_id, lambda: Watcher(flight))
    flight.began_at, flight.ended_at = await in_thread(_launch, spin)
    servers = [await Connection.to(system.port) for _ in rounds]
    async with asyncio.timeout(flight.ended_at - time.time() + load.TIMEOUT_SECONDS), asyncio.TaskGroup() as tasks:
        tasks.create_task(_rush(flight, servers, rounds))
        if solo_tokens:  # The extra second takes in the settling of the bets that were lost.
            flight.solo = await load.playing(system.port, solo_tokens, seconds=flight.ended_at + 1 - time.time())
    await asyncio.sleep(flight.ended_at + 5 - time.time())
    for stream in streams:
        stream.abort()


def _launch(spin: Spin) -> tuple[float, float]:
    """End the spin's betting, and return when its flight began and when it will end."""
    now = timezone.now()
    Spin.objects.filter(pk=spin.pk).update(ends_at=now, due_at=now)
    while not (running := SpinClock.objects.filter(spin=spin, tick_at__isnull=False).first()):
        time.sleep(0.05)
    began_at = running.time_of(0)
    assert began_at
    last_tick = spin_clocks.drawn(Spin.objects.get(pk=spin.pk)).last_tick
    return began_at.timestamp(), began_at.timestamp() + last_tick * TICK_SECONDS


async def _rush(flight: Flight, servers: Sequence[Connection], rounds: dict[UUID, str]) -> None:
    """Send the cash-outs, evenly over one second, each on a connection of its own."""

    async def cash_out(server: Connection, round_id: UUID, token: str, due_at: float) -> None:
        await asyncio.sleep(due_at - time.time())
        sent_at = flight.sent_at[round_id] = time.time()
        while (reply := await server.send("POST", f"rounds/{round_id}/actions", token, CASH_OUT)).status == 503:
            flight.answers[503] += 1
            await asyncio.sleep(0.25)  # as our own client does
        flight.answers[reply.status] += 1
        flight.latencies.append(time.time() - sent_at)
        server.close()

    first_at = flight.began_at + RUSH_TICK * TICK_SECONDS
    async with asyncio.TaskGroup() as tasks:
        for place, (server, (round_id, token)) in enumerate(zip(servers, rounds.items(), strict=True)):
            tasks.create_task(cash_out(server, round_id, token, first_at + place / len(rounds)))
