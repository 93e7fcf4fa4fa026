"""Settled bingo rounds a second beside pgbench, the memory of the idle system, and the speed of the slots' maths."""

import argparse
import asyncio
import json
import os
import platform
import sys
from collections import Counter
from statistics import median

from benchmarks import engines, load, pgbench
from benchmarks.system import System, running
from casino.core.terminal import whole_number

CLIENTS = 32
PLAYERS = 1000
LEAST_RATIO = 0.12
MOST_IDLE_BYTES = 10**9
LEAST_SIMULATED = 5000


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--runs", type=whole_number(1, 20), default=3, help="pairs of runs (%(default)s)")
    parser.add_argument("--seconds", type=whole_number(1, 600), default=15, help="of each (%(default)s)")
    options = parser.parse_args()

    with running() as system:
        idle_bytes = memory(system)
        version = pgbench.prepare(system.postgres)
        say(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, PostgreSQL {version}")
        say(f"Enrolling {PLAYERS:,} players")
        key = system.run("operator-key", "benchmark").strip()
        tokens = asyncio.run(load.enrol(system.port, key, PLAYERS))
        ratio = throughput(system, tokens, options.runs, options.seconds)
        alone = asyncio.run(load.play(system.port, tokens, clients=1, seconds=3))
        say(f"One round on an idle system: {1000 * median(alone.latencies):.1f} ms (median)")
        rounds = json.loads(system.run("audit", "--json"))["rounds"]  # it fails on any finding
        say(f"Audit: {rounds:,} rounds replayed, no findings")

    machines = list(engines.slot_machines())
    for machine in machines:
        exact, simulated = 1000 * machine.seconds_to_check, machine.rounds_a_second
        say(f"{machine.slug}: exact return in {exact:.0f} ms, {simulated:,.0f} simulated rounds/s on one core")

    slowest = min(machine.rounds_a_second for machine in machines)
    met = ratio >= LEAST_RATIO and idle_bytes < MOST_IDLE_BYTES and slowest >= LEAST_SIMULATED
    targets = f"{LEAST_RATIO} of pgbench, under 1 GB idle, {LEAST_SIMULATED:,} simulated rounds/s"
    say(f"Targets ({targets}): {'met' if met else 'MISSED'}")
    sys.exit(0 if met else 1)


def throughput(system: System, tokens: list[str], runs: int, seconds: int) -> float:
    asyncio.run(load.play(system.port, tokens, clients=CLIENTS, seconds=3))  # warms up
    rates, yardsticks, settled = [], [], 0
    cpu: Counter[str] = Counter()
    for run in range(1, runs + 1):
        yardsticks.append(pgbench.rate(system.postgres, seconds))
        cpu.subtract(system.cpu_seconds())
        tally = asyncio.run(load.play(system.port, tokens, clients=CLIENTS, seconds=seconds))
        cpu.update(system.cpu_seconds())
        rates.append(tally.rate)
        settled += len(tally.latencies)
        others = dict(tally.others) or "none"
        say(f"  run {run}: {tally.rate:,.0f} rounds/s, pgbench {yardsticks[-1]:,.0f}/s, other answers: {others}")
    ratio = median(rate / yardstick for rate, yardstick in zip(rates, yardsticks, strict=True))
    say(f"Settled rounds: {median(rates):,.0f}/s, pgbench {median(yardsticks):,.0f}/s, ratio {ratio:.3f} (medians)")
    costs = (f"{name} {1000 * cpu[name] / settled:.2f} ms" for name in ("web", "worker", "postgresql", "valkey"))
    say(f"CPU for each round: {', '.join(costs)}")
    return ratio


def memory(system: System) -> float:
    sizes = system.resident_bytes()
    parts = ", ".join(f"{name} {size / 1e6:.0f}" for name, size in sizes.items())
    say(f"Idle memory: {sum(sizes.values()) / 1e6:.0f} MB resident ({parts})")
    return sum(sizes.values())


def say(text: str) -> None:
    print(text, flush=True)


if __name__ == "__main__":
    main()
