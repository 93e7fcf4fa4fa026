"""What PostgreSQL's transient errors mean to a caller."""

from contextlib import suppress

import psycopg.errors
import psycopg_pool
from django.db import InterfaceError, OperationalError, connection
from redis import RedisError

from casino.core import redis
from casino.core.connections import StatementUnanswered
from casino.core.database import release_connection
from casino.core.refusals import Busy, Refusal, Unavailable

READ_ONLY = "The database is read-only. Try again."
DISK_FULL = "The database's disk is full. Try again."
TIMED_OUT = "A database statement timed out. Try again."

_DISK_FULL_KEY, _DISK_FULL_SECONDS = "casino:disk-full", 3
_CONTENTION = (
    psycopg.errors.LockNotAvailable,
    psycopg.errors.DeadlockDetected,
    psycopg.errors.SerializationFailure,
    psycopg_pool.TooManyRequests,
)
_LEAVES_CONNECTIONS_USABLE = (psycopg_pool.PoolTimeout, psycopg.errors.QueryCanceled)
_LIMIT_EXCEEDED = "54"  # the one class of operational errors that blames the statement, not the server


def transient_error(error: BaseException) -> Busy | Unavailable | None:
    """The refusal for an error that trying again can cure, or None for any other."""
    if isinstance(error.__cause__, psycopg.errors.ReadOnlySqlTransaction):
        return Unavailable(READ_ONLY)
    if not (isinstance(error, OperationalError | InterfaceError) or _ends_the_connection(error.__cause__)):
        return None
    if isinstance(error.__cause__, psycopg.errors.DiskFull):
        return Unavailable(DISK_FULL)
    if isinstance(error.__cause__, psycopg.errors.QueryCanceled | StatementUnanswered):
        return Unavailable(TIMED_OUT)
    if isinstance(error.__cause__, _CONTENTION) or _pool_was_full(error):
        return Busy("Other requests are using the same wallet or round, or the server is full. Try again.")
    if (getattr(error.__cause__, "sqlstate", None) or "").startswith(_LIMIT_EXCEEDED):
        return None
    return Unavailable("The database is not answering. Try again.")


def refusal_for(error: Exception) -> Refusal | None:
    """What to answer when a request or a task ends in this error, or None if it is a fault."""
    if isinstance(error, Refusal):
        return error
    refusal = transient_error(error)
    if isinstance(error.__cause__, psycopg.errors.DiskFull):
        with suppress(RedisError):
            redis.client().set(_DISK_FULL_KEY, 1, ex=_DISK_FULL_SECONDS)
    elif isinstance(refusal, Unavailable) and not isinstance(error.__cause__, _LEAVES_CONNECTIONS_USABLE):
        reconnect()
    return refusal


def reconnect() -> None:
    """One connection has died, or leads to a server that is no longer the primary. So, most likely, do the others."""
    release_connection()
    connection.pool.drain()  # type: ignore[attr-defined]


def disk_was_full_lately() -> bool:
    """For any process. A probe cannot find out for itself: small writes go on fitting into space already taken."""
    with suppress(RedisError):
        return bool(redis.client().exists(_DISK_FULL_KEY))
    return False


def _ends_the_connection(error: BaseException | None) -> bool:
    """Under whatever class psycopg reports it: the server's last words, or answers that made no sense as it went."""
    if not isinstance(error, psycopg.Error):
        return False
    is_garbled = error.sqlstate is None and type(error) in (psycopg.DatabaseError, psycopg.InternalError)
    return is_garbled or error.diag.severity_nonlocalized in ("FATAL", "PANIC")


def _pool_was_full(error: BaseException) -> bool:
    """A pool that times out is either full, or unable to connect."""
    if not isinstance(error.__cause__, psycopg_pool.PoolTimeout):
        return False
    stats = connection.pool.get_stats()  # type: ignore[attr-defined]
    return bool(stats["pool_size"] >= stats["pool_max"])
