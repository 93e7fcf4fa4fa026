"""Gives a new database the partitions of a casino that began some months ago, and lets play happen back then."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from unittest.mock import patch

import psycopg

from casino.core import clock

TABLES = ("rounds_commit", "rounds_settledround", "ledger_transfer")


def month_start(offset: int) -> datetime:
    """Return when the month began, or will begin, that is so many months from this one."""
    now = datetime.now(UTC)
    year, index = divmod(12 * now.year + now.month - 1 + offset, 12)
    return datetime(year, index + 1, 1, tzinfo=UTC)


def begin_months_ago(owner: psycopg.Connection[Any], months: int) -> None:
    """Replace the partitions with one for each month since then. Any rows in them are lost."""

    def first_id(offset: int) -> str:
        return f"'{int(month_start(offset).timestamp() * 1000):012x}{'0' * 20}'"

    for table in TABLES:
        tree = owner.execute("SELECT relid::text FROM pg_partition_tree(%s) WHERE isleaf", [table]).fetchall()
        owner.execute(f"DROP TABLE {', '.join(name for (name,) in tree if name != f'{table}_tail')}")
        owner.execute(f"ALTER TABLE {table} DETACH PARTITION {table}_tail")
        owner.execute(
            f"ALTER TABLE {table} ATTACH PARTITION {table}_tail FOR VALUES FROM ({first_id(2)}) TO (MAXVALUE)"
        )
        for offset in range(-months, 2):
            bounds = f"FROM ({first_id(offset) if offset > -months else 'MINVALUE'}) TO ({first_id(offset + 1)})"
            names = [f"{table}_tail", table, f"{table}_{month_start(offset):%Y_%m}"]
            owner.execute("SELECT add_partition_like(%s, %s, %s, %s)", [*names, bounds])


@contextmanager
def back_at(moment: datetime) -> Iterator[None]:
    """Have this process's clock run on from that moment during the block."""
    offset = moment.timestamp() - clock.steady_seconds()
    with patch.object(clock, "timestamp", lambda: clock.steady_seconds() + offset):
        yield
