"""Speed and each process's memory, minute by minute, under full load on every game."""

from argparse import Namespace
from collections import defaultdict
from contextlib import suppress

import psutil
from django.utils import timezone

from benchmarks.harness import crowd, load, pgbench
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from casino.core import timings
from verification import continuous_audit

YARDSTICK_SECONDS = 3  # before and after each minute, since the machine's own speed drifts
MOST_GROWTH_BYTES = 5 * 10**6  # from the first minute's end


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system)
    pgbench.prepare(system.postgres)
    load.play(system.port, tokens, seconds=5)  # warms up
    sizes, rounds, to_yardstick = defaultdict(list), 0, []
    for minute in range(1, options.soak_minutes + 1):
        before = pgbench.rate(system.postgres, YARDSTICK_SECONDS)
        tally = load.play(system.port, tokens, seconds=60)
        rounds += len(tally.latencies)
        behind = timings.age(continuous_audit.backlog().oldest, timezone.now())
        system.wait_until_quiet()
        yardstick = (before + pgbench.rate(system.postgres, YARDSTICK_SECONDS)) / 2
        to_yardstick.append(tally.rate / yardstick)
        say(f"  minute {minute}: {tally}; pgbench {yardstick:,.0f}/s; the audit was {behind:.0f} s behind")
        for role, size in _largest_of_each_role(system).items():
            sizes[role].append(size)
    ratio("the last minute to the first, each against pgbench", to_yardstick[-1:], to_yardstick[:1], least=0.9)
    say(f"After each minute of {rounds:,} rounds, the largest process of each role, in MB:")
    for role, by_minute in sizes.items():
        say(f"  {role:<11}{' '.join(f'{size / 1e6:4.0f}' for size in by_minute)}")
    # PostgreSQL comes and goes with its vacuums and caches, within limits of its own.
    ours = (by_minute for role, by_minute in sizes.items() if role != system.postgres.name)
    target("memory stays flat", met=all(max(each) <= each[0] + MOST_GROWTH_BYTES for each in ours))


def _largest_of_each_role(system: System) -> dict[str, int]:
    largest: defaultdict[str, int] = defaultdict(int)
    for role, process in system.processes():
        with suppress(psutil.NoSuchProcess):
            largest[role] = max(largest[role], process.memory_info().rss)
    return largest
