"""Holding a connection for as long as is needed and no longer: snapshots, pages, and the pool."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, transaction
from django.db.models import Model, QuerySet

from casino.core.sql import PLANNER_SETTINGS

M = TypeVar("M", bound=Model)


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it stood at one moment, while play goes on. It locks no row, so it may take its time."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield


def prefer_indexes() -> None:
    """Keep the planner from reading a whole table where an index would do, until the transaction ends.

    A planner that expects an early match, or whose statistics are stale, can otherwise choose to scan all of history.
    """
    with connection.cursor() as cursor:
        cursor.execute(PLANNER_SETTINGS)


def advisory_lock(name: str) -> None:
    """Take a lock with this name until the transaction ends. Whoever else asks for the name waits."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


def release_connection() -> None:
    """Hand this thread's connection back to the pool before a wait."""
    if not connection.in_atomic_block:
        connection.close()


def close_pool() -> None:
    """Before forking or exiting. The next query opens a new one."""
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def in_pages(rows: QuerySet[M], size: int, *, newest_first: bool = False) -> Iterator[list[M]]:
    """In order of key, for an answer that is streamed: a slow reader holds no cursor open."""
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
