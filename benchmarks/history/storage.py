"""Measures the bytes that a round of bingo leaves in PostgreSQL, by table, beside another commit.

A run plays rounds at full load, waits until they are audited, signs a checkpoint over them and vacuums. Its figure is
the growth of every table and index in the database. Nothing here names a table, so it works on any commit's layout.
"""

from argparse import Namespace
from collections import Counter
from statistics import median

from benchmarks.harness import crowd, load
from benchmarks.harness.report import say, target
from benchmarks.harness.system import System, running_commit

ROUNDS = 10_000
MOST_BYTES = 1600

# A partition counts towards its parent. `pg_table_size` includes a table's TOAST data and its maps.
_SIZES = """
    SELECT coalesce(pg_partition_root(oid), oid::regclass)::text,
        sum(pg_table_size(oid))::bigint, sum(pg_indexes_size(oid))::bigint
    FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace GROUP BY 1
"""

Sizes = Counter[tuple[str, str]]
"""Bytes, by table and by "rows" or "indexes"."""


def measure(system: System, options: Namespace) -> None:
    rounds = options.rounds or ROUNDS
    ours = _bytes_a_round("the checkout", system, rounds, options.runs)
    with running_commit(options.beside) as other:
        theirs = _bytes_a_round(options.beside, other, rounds, options.runs)
    say(f"Bytes stored for a round of bingo: {ours:,.0f}, which is {ours / theirs:.2f} of {options.beside}'s")
    target(f"a round of bingo in {MOST_BYTES:,} bytes", met=ours <= MOST_BYTES)


def _bytes_a_round(name: str, system: System, rounds: int, runs: int) -> float:
    """Print the median run by table, and return the median of the runs' bytes for one round."""
    tokens = crowd.signed_in_over_http(system)
    # The first rounds are not counted. They fill the queues and the open rounds' table to their working sizes.
    sizes, growths = _sizes_after(system, tokens, rounds), list[Sizes]()
    for _ in range(runs):
        before, sizes = sizes, _sizes_after(system, tokens, rounds)
        growths.append(Counter({key: size - before[key] for key, size in sizes.items()}))
    totals = [each.total() / rounds for each in growths]
    say(f"{name}: {median(totals):,.0f} bytes a round (runs: {', '.join(f'{each:,.0f}' for each in totals)})")
    _print_by_table(sorted(growths, key=Counter.total)[runs // 2], rounds)
    return median(totals)


def _sizes_after(system: System, tokens: list[str], rounds: int) -> Sizes:
    """Play this many rounds, let the system finish all its work on them, and return the size of every table."""
    load.play_rounds(system.port, tokens, rounds, bets=load.GAMES["bingo"], place=load.bet_alone)
    system.wait_until_quiet()
    system.run("checkpoint")
    system.vacuum()
    sizes: Sizes = Counter()
    with system.sql() as database:
        for table, in_rows, in_indexes in database.execute(_SIZES):
            sizes[table, "rows"], sizes[table, "indexes"] = in_rows, in_indexes
    return sizes


def _print_by_table(growth: Sizes, rounds: int) -> None:
    by_table = {table: (growth[table, "rows"] / rounds, growth[table, "indexes"] / rounds) for table, _ in growth}
    say(f"  {'table':<32}{'rows':>8}{'indexes':>8}{'both':>8}")
    for table, (in_rows, in_indexes) in sorted(by_table.items(), key=lambda item: -sum(item[1])):
        if in_rows or in_indexes:
            say(f"  {table:<32}{in_rows:>8,.0f}{in_indexes:>8,.0f}{in_rows + in_indexes:>8,.0f}")
