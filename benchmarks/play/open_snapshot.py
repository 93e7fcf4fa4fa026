"""Measures PostgreSQL's CPU time for a round while a snapshot is open, as one is during a backup or a long report.

PostgreSQL cannot remove a row that an open snapshot might still see. So every table whose rows are updated or deleted
fills with dead rows, and a statement that has to step over them gets slower with every round.
"""

from argparse import Namespace
from statistics import mean

from benchmarks.harness import crowd, load
from benchmarks.harness.costs import CpuCost
from benchmarks.harness.report import ratio, say
from benchmarks.harness.system import System

ROUNDS = 30_000
MOST_RATIO = 1.3


def measure(system: System, options: Namespace) -> None:
    rounds, tokens = options.rounds or ROUNDS, crowd.signed_in(system)
    sample = rounds // 10
    without, under = [_milliseconds_without_a_snapshot(system, tokens, sample)], []
    for run in range(1, options.runs + 1):
        with system.sql() as reader, reader.transaction():
            reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            reader.execute("SELECT count(*) FROM players_player")  # The first query takes the snapshot.
            say(f"Run {run}\n  {rounds:,} rounds under a snapshot: {_play(system, tokens, rounds)}")
            under.append(_milliseconds_a_round("after those", system, tokens, sample))
        without.append(_milliseconds_without_a_snapshot(system, tokens, sample))
    # Each run is compared with the mean of the samples before and after it, so that a drift in speed cancels out.
    around = [mean(without[run : run + 2]) for run in range(options.runs)]
    ratio("PostgreSQL's CPU time for a round under a snapshot, to none", under, around, most=MOST_RATIO)


def _milliseconds_without_a_snapshot(system: System, tokens: list[str], rounds: int) -> float:
    system.vacuum()
    # These rounds are not counted. Just after a vacuum, PostgreSQL plans every statement again and logs whole pages.
    _play(system, tokens, rounds)
    return _milliseconds_a_round("with no snapshot", system, tokens, rounds)


def _milliseconds_a_round(label: str, system: System, tokens: list[str], rounds: int) -> float:
    """Play some rounds, and return PostgreSQL's CPU time for each, including its share of their audit."""
    system.wait_until_quiet()
    with (cost := CpuCost(rounds)).counting(system):
        tally = _play(system, tokens, rounds)
    say(f"  {label}: {tally}; CPU in ms: {cost.by_role()}")
    return cost.milliseconds("postgresql")


def _play(system: System, tokens: list[str], rounds: int) -> load.Tally:
    return load.play_rounds(system.port, tokens, rounds, bets=load.GAMES["bingo"], place=load.bet_alone)
