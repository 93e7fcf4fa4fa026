"""Compares a full audit's slices and an export's pages with ten million rounds stored and with one million."""

from argparse import Namespace
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from multiprocessing import get_context
from statistics import median

from benchmarks.harness.report import say, target
from benchmarks.harness.system import Folder, System
from benchmarks.history import bounded_work, long_history
from benchmarks.history.bounded_work import Cost, Work
from casino.runtime.embedded import shared

PLACES = 7
MOST_RATIO = 1.5
# These are allowed on top, so that the smallest pieces of work are not judged by noise.
NOISE_SECONDS = 0.005
NOISE_ROWS = 20


def measure(system: System, options: Namespace) -> None:
    long_history.play_real_rounds(system)
    with shared(system.data, (system.postgres, system.valkey)):  # This keeps the two servers running without `up`.
        system.stop()
        long_history.add_copies(system)
        compare(Folder(system.data), options.runs)


def compare(folder: Folder, runs: int) -> None:
    """Do each piece of work on the two databases in turn, each from a process of its own, and print the costs."""
    with ExitStack() as stack:
        processes = [
            stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"), folder.join, (database,)))
            for database in long_history.ROUNDS
        ]
        kinds, _ = (process.submit(_count_samples).result() for process in processes)
        grown = []
        for kind, places in kinds.items():
            small, large, repeats = [], [], runs * PLACES // places  # Every kind is timed equally often.
            for place in range(places):
                turns = [[each.submit(_cost, kind, place).result() for each in processes] for _ in range(repeats)]
                # Other work on the machine can only slow a run, so the fastest is the least disturbed.
                small.append(min((turn[0] for turn in turns), key=lambda cost: cost.seconds))
                large.append(min((turn[1] for turn in turns), key=lambda cost: cost.seconds))
            say(f"{kind}\n  one million: {_described(small)}\n  ten million: {_described(large)}")
            if _has_grown(small, large):
                grown.append(kind)
    if grown:
        say(f"These have grown: {'; '.join(grown)}")
    target(f"no slice or page costs over {MOST_RATIO} times as much with ten times the rounds", met=not grown)


@cache
def _samples() -> dict[str, list[Work]]:
    return bounded_work.samples(PLACES)


def _count_samples() -> dict[str, int]:
    return {kind: len(places) for kind, places in _samples().items()}


def _cost(kind: str, place: int) -> Cost:
    return bounded_work.cost_of(_samples()[kind][place])


def _described(costs: Sequence[Cost]) -> str:
    milliseconds = [1000 * cost.seconds for cost in costs]
    rows, buffers = max(cost.rows for cost in costs), max(cost.buffers for cost in costs)
    return (
        f"median {median(milliseconds):.1f} ms, slowest {max(milliseconds):.1f} ms; "
        f"at most {rows:,} rows and {buffers:,} buffers"
    )


def _has_grown(small: Sequence[Cost], large: Sequence[Cost]) -> bool:
    slowest_small, slowest_large = (max(cost.seconds for cost in costs) for costs in (small, large))
    rows_small, rows_large = (max(cost.rows for cost in costs) for costs in (small, large))
    is_slower = slowest_large > MOST_RATIO * slowest_small + NOISE_SECONDS
    return is_slower or rows_large > MOST_RATIO * rows_small + NOISE_ROWS
