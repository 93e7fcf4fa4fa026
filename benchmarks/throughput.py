"""Settled bingo rounds a second beside pgbench."""

import asyncio
from argparse import Namespace
from collections import Counter
from statistics import median

from benchmarks import load, pgbench
from benchmarks.report import say, target
from benchmarks.system import System

CLIENTS = 32
LEAST_RATIO = 0.12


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
    costs = (f"{name} {1000 * cpu[name] / settled:.2f} ms" for name in ("web", "worker", "postgresql", "valkey"))
    say(f"CPU for each round: {', '.join(costs)}")
    alone = asyncio.run(load.play(system.port, tokens, clients=1, seconds=3))
    say(f"One round on an idle system: {1000 * median(alone.latencies):.1f} ms (median)")
