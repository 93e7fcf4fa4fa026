"""Keeping the tables that grow with play partitioned by month.

Such a table is partitioned by range on a time-ordered id (`casino.core.ids`). It has one partition for each UTC month,
named TABLE_YYYY_MM. The first partition also takes every earlier id, and a last one, TABLE_tail, takes every later id.
So every row has a partition, and a month that was not made in time never refuses a bet. A DEFAULT partition would do
the same, but would stop PostgreSQL from reading the partitions in order.

The application's role cannot change the schema, so the work is done by `make_next_partition`, an SQL function that runs
with the owner's rights. It splits one month off one table's tail. If rows of that month have already landed in the
tail, the tail itself becomes a partition that runs to the end of its latest row's month. If the tail began over a year
ago, as it can after a wrong clock, all of its past months share one partition.

A partitioned table has no foreign keys, since splitting its tail would then have to lock other tables too.
"""

import logging

from django.db import OperationalError, transaction
from psycopg.errors import QueryCanceled

from casino.core.database import query

log = logging.getLogger(__name__)

# Closing a tail that holds rows reads all of them while the table is locked. Play waits 1.5 seconds for a lock.
LONGEST_PAUSE = "1s"

_ESTIMATED_ROWS = """
    SELECT coalesce(sum(greatest(reltuples, 0)), 0)::bigint FROM pg_class
    WHERE relkind = 'r' AND (oid = %(table)s::regclass OR oid IN (SELECT relid FROM pg_partition_tree(%(table)s)))
"""


def make_ahead(*, longest_pause: str = LONGEST_PAUSE) -> list[str]:
    """Make every table's partitions for this month and the next, and return the names of those that were made.

    No more are made, because every look-up that does not name an id has to probe each partition, even an empty one.
    A table that is in use for longer than a moment, as it is during a backup, is left until the next call.
    `longest_pause` is how long one table may stay locked, as PostgreSQL writes a time. "0" sets no limit.
    """
    made = []
    try:
        while name := _make_next(longest_pause):
            made.append(name)
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        log.warning("A partition could not be made without holding up play. Run `casino setup` at a quiet time.")
    return made


def estimated_rows(table: str) -> int:
    """Return PostgreSQL's estimate of how many rows a table has, in all of its partitions if it has any."""
    return int(query(_ESTIMATED_ROWS, {"table": table})[0][0])


def _make_next(longest_pause: str) -> str | None:
    with transaction.atomic():
        query("SELECT set_config('statement_timeout', %s, true)", [longest_pause])
        name: str | None = query("SELECT make_next_partition()")[0][0]
        return name
