"""What a system costs while nobody plays and every live table is open: its CPU time, and what it writes in a day."""

import time
from argparse import Namespace
from collections import Counter

from benchmarks.harness.report import say, target
from benchmarks.harness.system import System
from games.tables.models import Spin, Table

SECONDS = 300
MOST_OF_A_CORE = 0.05
DAY_SECONDS = 86_400

# Sizes are of the rows themselves, since a few minutes of growth is lost in the size of a file's pages.
_ROW_BYTES = "SELECT coalesce(sum(pg_column_size(each.*)), 0) FROM ONLY {} AS each"
_TABLES = "SELECT relid::regclass::text FROM pg_stat_user_tables"
_LOG_BYTES = "SELECT pg_current_wal_lsn() - '0/0'"


def measure(system: System, options: Namespace) -> None:
    system.vacuum()
    time.sleep(20)  # for the work that each process does once, after it has started
    spins, (rows, log), cpu = Spin.objects.count(), _written(system), Counter(system.cpu_seconds())
    time.sleep(SECONDS)
    cpu, (rows_after, log_after) = Counter(system.cpu_seconds()) - cpu, _written(system)
    in_a_day, share = DAY_SECONDS / SECONDS, cpu.total() / SECONDS
    by_role = ", ".join(f"{role} {seconds / SECONDS:.1%}" for role, seconds in cpu.most_common())
    say(f"With {Table.objects.filter(is_open=True).count()} tables open: {share:.1%} of a core ({by_role})")
    say(
        f"In a day: {(Spin.objects.count() - spins) * in_a_day:,.0f} spins, "
        f"{(rows_after - rows) * in_a_day / 1e6:.0f} MB of rows that stay, without their indexes, and "
        f"{(log_after - log) * in_a_day / 1e6:.0f} MB of write-ahead log"
    )
    target("an idle system under 5% of a core", met=share < MOST_OF_A_CORE)


def _written(system: System) -> tuple[int, int]:
    """Return the bytes in all of the database's rows, and the bytes that have been written to its log."""
    with system.sql() as database:
        [(log,)] = database.execute(_LOG_BYTES)
        tables = database.execute(_TABLES).fetchall()
        return sum(size for (table,) in tables for (size,) in database.execute(_ROW_BYTES.format(table))), int(log)
