"""The connection to Redis. Redis carries only hints, so nothing waits long for it, and nothing is lost without it."""

import logging
import sys
import time
from dataclasses import dataclass
from functools import cache, lru_cache

from django.conf import settings
from redis import Redis, RedisError, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 0.2
AWAY_SECONDS = 1  # for which a process does without Celery's messages after Redis has failed it


@dataclass
class _Outage:
    until: float = 0


_outage = _Outage()


@cache
def client() -> Redis:
    """Return this process's client, which never retries and gives up after `TIMEOUT_SECONDS`."""
    pool = settings.REDIS.pool(
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
        max_connections=sys.maxsize,  # a thread holds one at a time, and there can be more than the default 100
        protocol=2,
    )
    return Redis.from_pool(pool)


def channel(name: str) -> str:
    """Return the full name of one of this installation's pub/sub channels.

    Redis keeps keys apart by database number, but all its databases share one set of channels.
    """
    return f"casino:{settings.REDIS.database}:{name}"


def report_failure(cause: str) -> None:
    """Treat Redis as away for a moment, and log the cause at most once a minute."""
    _outage.until = time.monotonic() + AWAY_SECONDS
    _warn(cause, minute=time.monotonic() // 60)


@lru_cache(4)
def _warn(cause: str, minute: float) -> None:
    log.warning("%s Workers go on by polling PostgreSQL.", cause)


def is_away() -> bool:
    """Return whether this process has just reported a failure of Redis. This makes no call to Redis."""
    return time.monotonic() < _outage.until


def problem() -> str | None:
    """Return why Redis cannot be used now, or None.

    It tries each kind of command that we rely on, because PING is also answered by a Redis that is full, a replica or
    a cluster, and for a user who may do nothing else.
    """
    for ability, probe in (("write keys", _write_key), ("use channels", _use_channel), ("run scripts", _run_script)):
        try:
            probe()
        except RedisError as error:
            # A command that has been renamed away is refused with a plain error, as an unknown one.
            is_withheld = type(error) in (exceptions.NoPermissionError, exceptions.ResponseError)
            return f"Redis does not let our user {ability}." if is_withheld else cause_of(error)
    return None


def _write_key() -> None:
    client().exists("casino:probe", "casino:other-probe")
    client().set("casino:probe", 1, ex=10)


def _use_channel() -> None:
    client().publish(channel("probe"), b"")
    with client().pubsub() as subscription:
        subscription.subscribe(channel("probe"))
        subscription.get_message(timeout=TIMEOUT_SECONDS)  # which raises the error if it was refused


def _run_script() -> None:
    """Run a script in both ways: notifications send a script's text, and rate limits its hash."""
    client().eval("return 1", 0)
    client().evalsha(str(client().script_load("return 1")), 0)


def cause_of(error: BaseException) -> str:
    """Describe a failure of Redis in a sentence for the operator. The error may be one that wraps Redis's own."""
    while not isinstance(error, RedisError) and (wrapped := error.__cause__):
        error = wrapped
    match error:
        case MasterNotFoundError():
            return (
                f"No Sentinel gives a leader for the name {settings.REDIS.leader_name!r}. Unless the Sentinels are "
                "away or are electing one, check that name and sentinel_password in REDIS_URL."
            )
        case exceptions.OutOfMemoryError():
            return "Redis is full."
        case exceptions.ReadOnlyError():
            return "Redis is a read-only replica."
        case exceptions.ClusterCrossSlotError() | exceptions.ClusterDownError() | exceptions.AskError():
            return "Redis is in cluster mode, which is not supported."
        case exceptions.AuthenticationError() | exceptions.NoPermissionError():
            return "Redis refuses our password or our commands."
    return "Redis is not answering."
