"""Telling the workers that there is work. A lost, late or doubled message does no harm: the sweep follows.

A Celery message puts a worker on a shift of a few seconds. While on it, the worker listens for a bell, which is a Redis
list and takes a fraction of a message's time.
"""

import threading
from contextlib import suppress
from functools import cache

from kombu import Connection
from kombu.exceptions import KombuError
from redis import RedisError

from casino.celery import PLAY_TASK, QUEUES, app
from casino.core import redis

BELL = "casino:bell"

_sending = threading.Lock()


def wake_workers() -> None:
    """Ring, and see that a message is waiting too, in case nobody is on shift."""
    with suppress(RedisError):
        together = redis.client().pipeline(transaction=False)
        together.lpush(BELL, 1)
        together.ltrim(BELL, 0, 0)
        together.llen(QUEUES[PLAY_TASK])
        if not together.execute()[-1]:
            send_unless_queued()


def has_spare_messages() -> bool:
    """As after messages were doubled. They are not worth a whole shift each."""
    with suppress(RedisError):
        return bool(redis.client().llen(QUEUES[PLAY_TASK]) > 1)
    return False


def listen(seconds: float) -> bool:
    """Wait for the bell, or that long. False if Redis is away."""
    try:
        redis.client(blocking_for=seconds).blpop([BELL], seconds)
    except RedisError:
        return False
    return True


def send_unless_queued(task: str = PLAY_TASK) -> bool:
    """One waiting message is as good as many. Returns whether there now is one, or a worker has taken it."""
    if not _sending.acquire(timeout=redis.TIMEOUT_SECONDS):
        return False
    try:
        if not redis.client().llen(QUEUES[task]):
            app.send_task(task, connection=_fail_fast_connection(), retry=False, ignore_result=True)
    except (KombuError, RedisError, OSError):
        _fail_fast_connection.cache_clear()
        return False
    finally:
        _sending.release()
    return True


@cache
def _fail_fast_connection() -> Connection:
    """Celery's own would hold a bet's answer for as long as Redis is paused."""
    timeouts = {"socket_timeout": redis.TIMEOUT_SECONDS, "socket_connect_timeout": redis.TIMEOUT_SECONDS}
    return app.connection_for_write(transport_options={**timeouts, "max_retries": 0})
