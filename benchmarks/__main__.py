"""Speed and memory, measured on a throwaway system. It exits with 1 if a target is missed."""

import argparse
import asyncio
import os
import platform
import sys
from importlib import import_module

from benchmarks import load, report
from benchmarks.report import say, target
from benchmarks.system import System, running
from casino.core.database import close_pool
from casino.core.terminal import whole_number

PARTS = ("throughput", "engines", "live_spin", "pages")
PLAYERS = 1000
MOST_IDLE_BYTES = 10**9


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part, not all; may be repeated")
    parser.add_argument("--runs", type=whole_number(1, 20), default=3, help="pairs of runs (%(default)s)")
    parser.add_argument("--seconds", type=whole_number(1, 600), default=15, help="of each (%(default)s)")
    parser.add_argument("--monitor", action="store_true", help="instead, study the return monitor's alarms")
    options = parser.parse_args()
    if options.monitor:
        import_module("benchmarks.monitor").study()
    else:
        measure(options)
    sys.exit(f"Missed: {'; '.join(report.missed)}" if report.missed else 0)


def measure(options: argparse.Namespace) -> None:
    with running() as system:
        say(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
        system.wait_until_quiet()
        idle_memory(system)
        key = system.run("operator-key", "benchmark").strip()
        tokens = asyncio.run(load.enrol(system.port, key, PLAYERS))
        system.join()
        for part in (part for part in PARTS if part in (options.only or PARTS)):
            system.wait_until_quiet()
            import_module(f"benchmarks.{part}").measure(system, tokens, options)
        close_pool()


def idle_memory(system: System) -> None:
    sizes = system.resident_bytes()
    parts = ", ".join(f"{name} {size / 1e6:.0f}" for name, size in sizes.items())
    say(f"Idle memory: {sum(sizes.values()) / 1e6:.0f} MB resident ({parts})")
    target("under 1 GB", met=sum(sizes.values()) < MOST_IDLE_BYTES)


if __name__ == "__main__":
    main()
