"""Helpers for database work off the path of a bet: snapshots, bounded transactions, locks, pages, and the pool."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar
from uuid import UUID

import msgspec
import psycopg
from django.db import connection, transaction
from django.db.models import Lookup, Model, QuerySet, TextField, UUIDField

from casino.core import clock

M = TypeVar("M", bound=Model)

STATEMENT_SECONDS = 8

_READ_CLOCK = "SELECT date_part('epoch', clock_timestamp())"
# Django's loader of times is written in Python, and takes a twentieth of the audit's CPU. Connections are in UTC.
_TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
_COMPILED_TIME_LOADER = psycopg.adapters.get_loader(_TIMESTAMPTZ, psycopg.pq.Format.TEXT)

_BOUND_STATEMENTS = f"""
    {_READ_CLOCK}, set_config('statement_timeout', %s, true),
        set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)
"""


def query(sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
    """Run a statement that the ORM cannot express on an ordinary cursor, and return its rows, if it has any."""
    with connection.cursor() as cursor:
        cursor.adapters.register_loader(_TIMESTAMPTZ, _COMPILED_TIME_LOADER)
        cursor.execute(sql, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def insert_rows(model: type[Model], rows: Sequence[Mapping[str, object]]) -> None:
    """Insert rows that all have the same columns, as one JSON parameter.

    This takes a tenth of the CPU time of `bulk_create`, which matters when players are imported beside play. Only the
    database's defaults fill a column that is left out, and a binary value must be given in PostgreSQL's hex form.
    """
    if rows:
        table, columns = model._meta.db_table, ", ".join(f'"{column}"' for column in rows[0])
        source = f"json_populate_recordset(NULL::{table}, %s)"
        query(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {source}", [msgspec.json.encode(rows).decode()])


def read_clock() -> None:
    """Set this process's clock by PostgreSQL's. Every bounded transaction, and the hot path, also does this."""
    _follow_clock(_READ_CLOCK)


def _follow_clock(sql: str, parameters: Sequence[Any] | None = None) -> None:
    """Run a statement whose first column is PostgreSQL's time, and set this process's clock by it."""
    connection.ensure_connection()
    asked_at = clock.steady_seconds()
    [(database_timestamp, *_)] = query(sql, parameters)
    clock.follow(database_timestamp, asked_at=asked_at, answered_at=clock.steady_seconds())


def id_array(ids: Iterable[UUID]) -> str:
    """Return ids as one parameter, for use as `= ANY(%s)`. psycopg and the ORM take a list too, but write it slowly."""
    return f"{{{','.join([each.hex for each in ids])}}}"


@UUIDField.register_lookup
class AnyId(Lookup):
    """The look-up `__any`, which matches what `__in` does, but passes thousands of ids as one parameter."""

    lookup_name, prepare_rhs = "any", False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::uuid[])", (*parameters, id_array(self.rhs))


@TextField.register_lookup
class AnyText(Lookup):
    """The same look-up for texts."""

    lookup_name, prepare_rhs = "any", False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        texts = msgspec.json.encode(list(self.rhs)).decode()
        return f"{column} = ANY(ARRAY(SELECT json_array_elements_text(%s)))", (*parameters, texts)


def advisory_lock(name: str) -> None:
    """Take the lock with this name until the transaction ends, waiting for any other transaction that holds it."""
    query("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


def try_advisory_lock(name: str) -> bool:
    """Take the lock with this name until the transaction ends. Return False at once if another transaction holds it."""
    return bool(query("SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))", [name])[0][0])


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it stood at one moment, while play goes on. It locks no row, so it may take its time."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield


@contextmanager
def bounded_transaction() -> Iterator[None]:
    """Open a transaction in which each statement has a time limit, and reads no whole table where an index would do.

    Use it for work that must not slow down as history grows. A planner that expects an early match, or whose
    statistics are stale, can otherwise choose to scan all of history. Inside another transaction, both settings last
    until that one ends.
    """
    with transaction.atomic():
        _follow_clock(_BOUND_STATEMENTS, [f"{STATEMENT_SECONDS}s"])
        yield


@contextmanager
def bounded_snapshot(partitioned: type[Model] | None = None) -> Iterator[None]:
    """Open a snapshot whose statements are bounded as those of `bounded_transaction` are.

    A partition that is dropped vanishes even from a snapshot. Name a partitioned model to make the archiver wait.
    """
    with snapshot():
        if partitioned:  # The snapshot itself is taken by the first query, and so after this.
            query(f"LOCK TABLE ONLY {partitioned._meta.db_table} IN ACCESS SHARE MODE")
        _follow_clock(_BOUND_STATEMENTS, [f"{STATEMENT_SECONDS}s"])
        yield


def release_connection() -> None:
    """Hand this thread's connection back to the pool before a wait."""
    if not connection.in_atomic_block:
        connection.close()


def close_pool() -> None:
    """Close this process's connections, as it must before forking or exiting. The next query opens a new pool."""
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def in_pages(rows: QuerySet[M], size: int, *, newest_first: bool = False) -> Iterator[list[M]]:
    """Yield the rows a page at a time, in order of key. A slow reader of a streamed answer holds no cursor open."""
    rows, beyond = (rows.order_by("-pk"), "pk__lt") if newest_first else (rows.order_by("pk"), "pk__gt")
    page = list(rows[:size])
    while page:
        yield page
        page = list(rows.filter(**{beyond: page[-1].pk})[:size])


def in_ranges(rows: QuerySet[M], size: int) -> Iterator[QuerySet[M]]:
    """Split rows into ranges of at most `size` consecutive keys, newest first.

    `rows` must be a range of one index. The caller can then filter or add up each part in any way, and no statement
    reads more than `size` rows, however few of them match.
    """
    remaining = rows = rows.order_by("-pk")
    while oldest := list(remaining.values_list("pk", flat=True)[size - 1 : size]):
        yield remaining.filter(pk__gte=oldest[0])
        remaining = rows.filter(pk__lt=oldest[0])
    yield remaining
