"""What must not hold up play: five times the load, one player hammering a wallet, stalled bodies, and long audits."""

import socket
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from statistics import median

from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from casino.runtime.ports import LOOPBACK
from casino.runtime.scheduling import allow_open_files
from games.rounds.models import SOLO, RoundRow
from games.rules.models import Simulation
from verification import audit

TIMES = 5
HAMMERS = 256
STALLED = 300

_STALLED_REQUEST = b"POST /api/v1/practice HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"
_END_THE_AUDIT = """
    WITH slices AS (DELETE FROM verification_auditslice)
    DELETE FROM verification_auditrun WHERE finished_at IS NULL AND done > 0
"""


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system)
    allow_open_files(2 * len(tokens))
    load.play(system.port, tokens, seconds=5)  # warms up
    _flood(system, tokens, options)
    _hammer(system, tokens, options)
    _long_work(system, tokens, options)


@contextmanager
def stalled_bodies(port: int) -> Iterator[None]:
    with ExitStack() as stalled:
        for _ in range(STALLED):
            stalled.enter_context(socket.create_connection((LOOPBACK, port))).sendall(_STALLED_REQUEST)
        yield


def _flood(system: System, tokens: list[str], options: Namespace) -> None:
    before, flooded, after, left, offered = [], [], [], [], []
    for run in range(1, options.runs + 1):
        system.wait_until_quiet()
        before.append(load.play(system.port, tokens, seconds=options.seconds))
        flooded.append(flood := load.arrive(system.port, tokens, rate=TIMES * before[-1].rate, seconds=options.seconds))
        left.append(RoundRow.objects.filter(SOLO, due_at__lte=timezone.now()).count())
        after.append(load.play(system.port, tokens, seconds=options.seconds))
        offered.append(flood.answers / flood.seconds)
        say(f"Run {run}\n  before: {before[-1]}\n  at {offered[-1]:,.0f}/s: {flood}\n  after: {after[-1]}")
    usual = [each.rate for each in before]
    ratio("load really offered, as a multiple", offered, usual, least=0.9 * TIMES)
    ratio(f"throughput at {TIMES} times the load", [each.rate for each in flooded], usual, least=0.8)
    ratio("throughput straight after", [each.rate for each in after], usual, least=0.8)
    refusal = median(median(each.refusals or [float("inf")]) for each in flooded)
    say(f"A refusal takes {1000 * refusal:.0f} ms (median). Rounds left waiting when a flood ends: {max(left)}")
    target("refused early, with no backlog", met=refusal < median(each.p50 for each in flooded) and not max(left))
    target("nothing refused afterwards", met=not any(each.refusals for each in after))


def _hammer(system: System, tokens: list[str], options: Namespace) -> None:
    hammerer, *rest = tokens

    def the_rest_beside(hammers: int) -> float:
        system.wait_until_quiet()
        theirs, hammered = load.together(
            load.playing(system.port, rest, seconds=options.seconds),
            load.playing(system.port, [hammerer] * hammers, clients=hammers, seconds=options.seconds),
        )
        say(f"  beside {hammers} connections: {theirs}" + f"; the hammer: {hammered}" * bool(hammers))
        return theirs.rate

    def the_rest_beside_stalled_bodies() -> float:
        system.wait_until_quiet()
        with stalled_bodies(system.port):
            theirs = load.play(system.port, rest, seconds=options.seconds)
        say(f"  beside {STALLED} stalled bodies: {theirs}")
        return theirs.rate

    runs = [
        (the_rest_beside(HAMMERS), the_rest_beside(0), the_rest_beside_stalled_bodies()) for _ in range(options.runs)
    ]
    hammered, alone, beside_stalled = zip(*runs, strict=True)
    ratio(f"the rest beside one player on {HAMMERS} connections", hammered, alone, least=0.8)
    ratio(f"the rest beside {STALLED} stalled bodies", beside_stalled, alone, least=0.8)


def _long_work(system: System, tokens: list[str], options: Namespace) -> None:
    """A full audit of all the rounds so far, and a simulation that does not end."""

    def under_load(half_rate: float = 0) -> tuple[load.Tally, load.Tally]:
        full = load.play(system.port, tokens, seconds=options.seconds)
        return full, load.arrive(system.port, tokens, rate=half_rate or full.rate / 2, seconds=options.seconds)

    runs = []
    for run in range(1, options.runs + 1):
        system.wait_until_quiet()
        full, half = under_load()
        system.wait_until_quiet()
        audit.start(staff="benchmark", now=timezone.now())
        Simulation.objects.update(rounds=10**9)
        full_beside, half_beside = under_load(half.rate)
        with system.sql() as database, database.transaction():
            # A worker adds a slice only while it holds the run's row, so none can appear during the deletion.
            database.execute("SELECT FROM verification_auditrun FOR UPDATE")
            if not database.execute(_END_THE_AUDIT).rowcount:
                raise SystemExit("The full audit was not under way throughout.")
            database.execute("UPDATE rules_simulation SET rounds = done")
        runs.append((full.rate, full_beside.rate, half.p50, half_beside.p50))
        say(f"Run {run}\n  alone: {full}; at half, {half}\n  beside long work: {full_beside}; at half, {half_beside}")
    alone, beside, p50_alone, p50_beside = zip(*runs, strict=True)
    ratio("throughput beside a full audit and a simulation", beside, alone, least=0.8)
    ratio("p50 at half load beside them", p50_beside, p50_alone, most=1.5)
