"""Telling the workers that there is work. A lost, late or doubled message does no harm: the sweep follows."""

import threading
from contextlib import suppress
from functools import cache

from kombu import Connection
from kombu.exceptions import KombuError
from redis import RedisError

from casino.celery import PLAY_TASK, QUEUES, app
from casino.core import redis

FLAG = "casino:wake"
FLAG_SECONDS = 2

_sending = threading.Lock()


def wake_workers() -> None:
    """Send a message, unless the flag shows that one is on its way."""
    with suppress(RedisError):
        if redis.client().set(FLAG, 1, nx=True, ex=FLAG_SECONDS):
            send_unless_queued()


def clear_flag() -> None:
    with suppress(RedisError):
        redis.client().delete(FLAG)


def send_unless_queued(task: str = PLAY_TASK) -> bool:
    """One waiting message is as good as many. Returns whether there now is one, or a worker has taken it."""
    if not _sending.acquire(timeout=redis.TIMEOUT_SECONDS):
        return False
    try:
        if not redis.client().llen(QUEUES[task]):
            app.send_task(task, connection=_impatient_connection(), retry=False, ignore_result=True)
    except (KombuError, RedisError, OSError):
        _impatient_connection.cache_clear()
        return False
    finally:
        _sending.release()
    return True


@cache
def _impatient_connection() -> Connection:
    """Celery's own would hold a bet's answer for as long as Redis is paused."""
    timeouts = {"socket_timeout": redis.TIMEOUT_SECONDS, "socket_connect_timeout": redis.TIMEOUT_SECONDS}
    return app.connection_for_write(transport_options={**timeouts, "max_retries": 0})
