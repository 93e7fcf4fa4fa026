"""Settled bingo rounds a second beside pgbench, and the audit beside them."""

import asyncio
import time
from argparse import Namespace
from collections import Counter
from statistics import median

from django.utils import timezone

from benchmarks import load, pgbench
from benchmarks.report import say, target
from benchmarks.system import System
from verification import continuous
from verification.audit import audit
from verification.models import AuditRun, FindingRow

CLIENTS = 32
LEAST_RATIO = 0.12
LEAST_AUDIT_RATIO = 4


def measure(system: System, tokens: list[str], options: Namespace) -> None:
    say(f"PostgreSQL {pgbench.prepare(system.postgres)}")
    asyncio.run(load.play(system.port, tokens, clients=CLIENTS, seconds=3))  # warms up
    rates, yardsticks, settled = [], [], 0
    cpu: Counter[str] = Counter()
    for run in range(1, options.runs + 1):
        yardsticks.append(pgbench.rate(system.postgres, options.seconds))
        cpu.subtract(system.cpu_seconds())
        tally = asyncio.run(load.play(system.port, tokens, clients=CLIENTS, seconds=options.seconds))
        cpu.update(system.cpu_seconds())
        rates.append(tally.rate)
        settled += len(tally.latencies)
        others = dict(tally.others) or "none"
        say(f"  run {run}: {tally.rate:,.0f} rounds/s, pgbench {yardsticks[-1]:,.0f}/s, other answers: {others}")
    ratio = median(rate / yardstick for rate, yardstick in zip(rates, yardsticks, strict=True))
    say(f"Settled rounds: {median(rates):,.0f}/s, pgbench {median(yardsticks):,.0f}/s, ratio {ratio:.3f} (medians)")
    target(f"{LEAST_RATIO} of pgbench", met=ratio >= LEAST_RATIO)
    say(
        f"The continuous audit is {continuous.backlog().rows:,} rows behind, with {FindingRow.objects.count()} findings"
    )
    costs = (f"{name} {1000 * cpu[name] / settled:.2f} ms" for name in ("web", "play", "audit", "postgresql", "valkey"))
    say(f"CPU for each round: {', '.join(costs)}")
    alone = asyncio.run(load.play(system.port, tokens, clients=1, seconds=3))
    say(f"One round on an idle system: {1000 * median(alone.latencies):.1f} ms (median)")
    replayed = _audited_a_second()
    say(f"A full audit, in one process: {replayed:,.0f} rounds/s, {replayed / median(rates):.1f} times play")
    target(f"audit at {LEAST_AUDIT_RATIO} times play", met=replayed >= LEAST_AUDIT_RATIO * median(rates))


def _audited_a_second() -> float:
    """Transfers, wallets, seeds and checkpoints included."""
    run, started = AuditRun(started_by="benchmark", started_at=timezone.now()), time.perf_counter()
    if found := list(audit(run)):
        raise SystemExit(f"The audit found: {found[0]}")
    return run.rounds / (time.perf_counter() - started)
