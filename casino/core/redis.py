"""Redis carries only hints. Nothing waits long for it, and nothing is lost without it."""

import sys
from functools import cache

from django.conf import settings
from redis import Redis, RedisError, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

TIMEOUT_SECONDS = 0.2


@cache
def client() -> Redis:
    return Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
        max_connections=sys.maxsize,  # a thread holds one at a time, and there can be more than the default 100
        protocol=2,
    )


def problem() -> str | None:
    """Why it cannot be used now. One that is full, a replica or a cluster still answers PING."""
    try:
        client().exists("casino:probe", "casino:other-probe")
        client().set("casino:probe", 1, ex=10)
    except RedisError as error:
        return cause_of(error)
    return None


def cause_of(error: BaseException) -> str:
    while not isinstance(error, RedisError) and (wrapped := error.__cause__):
        error = wrapped
    match error:
        case exceptions.OutOfMemoryError():
            return "Redis is full."
        case exceptions.ReadOnlyError():
            return "Redis is a read-only replica."
        case exceptions.ClusterCrossSlotError() | exceptions.ClusterDownError() | exceptions.AskError():
            return "Redis is in cluster mode, which is not supported."
        case exceptions.AuthenticationError() | exceptions.NoPermissionError():
            return "Redis refuses our password or our commands."
    return "Redis is not answering."
