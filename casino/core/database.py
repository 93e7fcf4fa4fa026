"""Snapshots, the connection pool, and what PostgreSQL's passing failures mean to a caller."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import psycopg.errors
import psycopg_pool
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Model, QuerySet

from casino.core.refusals import Busy, Refusal, Unavailable

M = TypeVar("M", bound=Model)

_CONTENTION = (
    psycopg.errors.LockNotAvailable,
    psycopg.errors.DeadlockDetected,
    psycopg.errors.SerializationFailure,
    psycopg_pool.TooManyRequests,
)
_LIMIT_EXCEEDED = "54"  # the one class of operational errors that blames the statement, not the server


@contextmanager
def snapshot(*, writes: bool = False) -> Iterator[None]:
    """Read the database as it stood at one moment, while play goes on."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        if not writes:  # so it locks no row, and may take its time
            cursor.execute("SET TRANSACTION READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0")
        yield


def release_connection() -> None:
    """Hand this thread's connection back to the pool before a wait."""
    if not connection.in_atomic_block:
        connection.close()


def close_pool() -> None:
    """Before forking or exiting. The next query opens a new one."""
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def passing_failure(error: BaseException) -> Busy | Unavailable | None:
    """The refusal for an error that trying again can cure, or None for any other."""
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    if isinstance(error.__cause__, _CONTENTION) or _pool_was_full(error):
        return Busy("Other requests are using the same wallet or round, or the server is full. Try again.")
    if (getattr(error.__cause__, "sqlstate", None) or "").startswith(_LIMIT_EXCEEDED):
        return None
    return Unavailable("The database is not answering. Try again.")


def refusal_for(error: Exception) -> Refusal | None:
    """What to answer when a request or a task ends in this error, or None if it is a fault."""
    refusal = error if isinstance(error, Refusal) else passing_failure(error)
    if isinstance(refusal, Unavailable) and not isinstance(error.__cause__, psycopg_pool.PoolTimeout):
        # One connection has died, so spare later requests from finding the others dead one by one.
        release_connection()
        connection.pool.drain()  # type: ignore[attr-defined]
    return refusal


def _pool_was_full(error: BaseException) -> bool:
    """A pool that times out is either full, or unable to connect."""
    if not isinstance(error.__cause__, psycopg_pool.PoolTimeout):
        return False
    stats = connection.pool.get_stats()  # type: ignore[attr-defined]
    return bool(stats["pool_size"] >= stats["pool_max"])


def in_pages(rows: QuerySet[M], size: int, *, newest_first: bool = False) -> Iterator[list[M]]:
    """In order of key, for an answer that is streamed: a slow reader holds no cursor open."""
    rows, beyond = (rows.order_by("-pk"), "pk__lt") if newest_first else (rows.order_by("pk"), "pk__gt")
    page = list(rows[:size])
    while page:
        yield page
        page = list(rows.filter(**{beyond: page[-1].pk})[:size])
