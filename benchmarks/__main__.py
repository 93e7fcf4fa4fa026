"""Speed and memory, measured on throwaway systems. It exits with 1 if a target is missed."""

import argparse
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from benchmarks.harness import commits, report
from benchmarks.harness.report import say
from benchmarks.parts import ONLY_WHEN_NAMED, PARTS, WITH_ANOTHER_COMMIT, measure_on_a_new_system
from casino.core.terminal import whole_number
from casino.core.usage import UsageError


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        choices=PARTS,
        help="run only this part; may be repeated. Without it, every part runs except audit_growth",
    )
    parser.add_argument("--runs", type=whole_number(1, 20), default=3, help="for each median (%(default)s)")
    parser.add_argument("--seconds", type=whole_number(1, 600), default=10, help="of each run (%(default)s)")
    parser.add_argument("--soak-minutes", type=whole_number(2, 1440), default=10, help="(%(default)s)")
    parser.add_argument(
        "--beside", metavar="COMMIT", default="4aafcbb", help="to compare with, or to upgrade from (%(default)s)"
    )
    parser.add_argument(
        "--rounds",
        type=whole_number(100),
        help="for books, storage, open_snapshot, leaderboard, archive, archive_level and upgrade",
    )
    parser.add_argument("--monitor", action="store_true", help="instead, study the return monitor's alarms")
    options = parser.parse_args()
    if options.monitor:
        import_module("benchmarks.maths.monitor").study()
    else:
        parts = [part for part in PARTS if part in (options.only or set(PARTS) - ONLY_WHEN_NAMED)]
        if WITH_ANOTHER_COMMIT & set(parts):
            try:
                commits.resolve(options.beside)  # A missing commit is reported before any part runs.
            except UsageError as error:
                parser.error(str(error))
        say(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
        for part in parts:
            # Each part gets a process of its own, because Django can be set up for only one system.
            with ProcessPoolExecutor(1, get_context("spawn")) as apart:
                report.missed += apart.submit(measure_on_a_new_system, part, options).result()
    sys.exit(f"Missed: {'; '.join(report.missed)}" if report.missed else 0)


if __name__ == "__main__":
    main()
