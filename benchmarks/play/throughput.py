"""Measures settled rounds a second beside pgbench and the usual Django way, and the CPU time of one round."""

import time
from argparse import Namespace
from collections import defaultdict
from statistics import median

from django.utils import timezone

from benchmarks.harness import crowd, load, pgbench
from benchmarks.harness.costs import CpuCost
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from benchmarks.play import baseline
from verification import continuous_audit
from verification.audit import audit
from verification.models import AuditRun

MOST_IDLE_BYTES = 700 * 10**6
LEAST_AUDIT_RATIO = 4


def measure(system: System, options: Namespace) -> None:
    _idle_memory(system)
    tokens = crowd.signed_in(system)
    say(f"PostgreSQL {pgbench.prepare(system.postgres)}")
    with baseline.running(system, tokens) as usual_port:
        load.play(system.port, tokens, seconds=5)  # This warms the system up.
        load.play(usual_port, tokens, seconds=3, **baseline.BINGO_ALONE)
        rate = _rates(system, usual_port, tokens, options)
        _latencies(system, usual_port, tokens, options, rate)
    replayed = _audited_a_second()
    say(f"A full audit, in one process: {replayed:,.0f} rounds/s, {replayed / rate:.1f} times bingo")
    target(f"audit at {LEAST_AUDIT_RATIO} times play", met=replayed >= LEAST_AUDIT_RATIO * rate)


def _idle_memory(system: System) -> None:
    sizes = system.resident_bytes()
    parts = ", ".join(f"{name} {size / 1e6:.0f}" for name, size in sizes.items())
    say(f"Idle memory: {sum(sizes.values()) / 1e6:.0f} MB resident ({parts})")
    target("under 700 MB", met=sum(sizes.values()) < MOST_IDLE_BYTES)


def _rates(system: System, usual_port: int, tokens: list[str], options: Namespace) -> float:
    """Compare the rates of each kind of game, of pgbench and of the usual way. Return bingo's rate."""
    rates, costs = defaultdict(list), {kind: CpuCost() for kind in load.GAMES}
    for run in range(1, options.runs + 1):
        rates["pgbench"].append(pgbench.rate(system.postgres, options.seconds))
        say(f"Run {run}\n  pgbench: {rates['pgbench'][-1]:,.0f}/s")
        for kind, cost in costs.items():
            rates[kind].append(_play(system, tokens, kind, options.seconds, cost))
        usual = load.play(usual_port, tokens, seconds=options.seconds, **baseline.BINGO_ALONE)
        say(f"  the usual way: {usual}")
        rates["usual"].append(usual.rate)
    say(f"Medians, a second: {', '.join(f'{name} {median(runs):,.0f}' for name, runs in rates.items())}")
    ratio("bingo to pgbench", rates["bingo"], rates["pgbench"], least=0.2)
    for kind in ("slots", "wheels", "reels"):
        ratio(f"{kind} to bingo", rates[kind], rates["bingo"], least=0.8)
    ratio("bingo to the usual way", rates["bingo"], rates["usual"], least=4)
    for kind, cost in costs.items():
        say(f"A round of {kind}, CPU in ms: {cost.by_role()}")
    return median(rates["bingo"])


def _latencies(system: System, usual_port: int, tokens: list[str], options: Namespace, full_rate: float) -> None:
    ours, usual, at_half = [], [], []
    for _ in range(options.runs):
        ours.append(load.arrive(system.port, tokens, rate=load.IDLE_RATE, seconds=options.seconds, evenly=True).p50)
        usual.append(load.arrive(usual_port, tokens, rate=load.IDLE_RATE, seconds=options.seconds, evenly=True).p50)
        at_half.append(load.arrive(system.port, tokens, rate=full_rate / 2, seconds=options.seconds))
        say(f"  at half of full load: {at_half[-1]}")
        system.wait_until_quiet()
    say(f"One round on an idle system: {1000 * median(ours):.1f} ms; the usual way, {1000 * median(usual):.1f} ms")
    ratio("an idle round to the usual way's", ours, usual, most=0.6)
    p50, p99 = median(each.p50 for each in at_half), median(each.p99 for each in at_half)
    say(f"At half of full load, {full_rate / 2:,.0f} rounds/s: p50 {1000 * p50:.0f} ms, p99 {1000 * p99:.0f} ms")
    target("every one of those settled in time", met=all(each.answers == len(each.latencies) for each in at_half))


def _play(system: System, tokens: list[str], kind: str, seconds: int, cost: CpuCost) -> float:
    """Play one kind of game at full load, add its CPU time to the cost, and return its rate."""
    with cost.counting(system):
        tally = load.play(system.port, tokens, bets=load.GAMES[kind], seconds=seconds)
        behind = continuous_audit.backlog()
        cost.rounds += len(tally.latencies)
    say(f"  {kind}: {tally}; the audit ended {behind.rows:,} rows behind")
    return tally.rate


def _audited_a_second() -> float:
    """Return the rounds a second of a full audit, which also checks transfers, wallets, seeds and checkpoints."""
    run, started = AuditRun(started_by="benchmark", started_at=timezone.now()), time.perf_counter()
    if found := list(audit(run)):
        raise SystemExit(f"The audit found: {found[0]}")
    return run.rounds / (time.perf_counter() - started)
