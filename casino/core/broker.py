"""Redis as Celery's broker: a connection for sending that fails fast, and a view of the messages that are waiting."""

import base64
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any

import msgspec
from celery import Celery
from kombu import Producer
from kombu.exceptions import KombuError
from kombu.transport import redis as kombu_redis
from redis import RedisError

from casino.core import redis

Call = tuple[str, list[Any], dict[str, Any]]  # a task's name, and its positional and keyword arguments

_sending = threading.Lock()


class _Channel(kombu_redis.Channel):
    @cached_property
    def subclient(self) -> Any:
        """Subscribe to channels by name, because a Redis user who is allowed `casino:*` is refused other patterns."""
        subscriber = self._create_client(asynchronous=True).pubsub()  # type: ignore[attr-defined]
        subscriber.psubscribe, subscriber.punsubscribe = subscriber.subscribe, subscriber.unsubscribe
        return subscriber


class Transport(kombu_redis.Transport):
    """Kombu's Redis transport, changed so that it needs no more rights than the rest of the server does."""

    Channel = _Channel


class _SentinelChannel(_Channel, kombu_redis.SentinelChannel):
    pass


class SentinelTransport(kombu_redis.SentinelTransport):
    """The same change to Kombu's transport for Sentinel."""

    Channel = _SentinelChannel


@contextmanager
def fail_fast_producer(app: Celery) -> Iterator[Producer]:
    """Lend this process's producer. If Redis fails inside the block, report that and suppress the error.

    Celery's own producers wait for seconds and then retry, which would hold up bets for as long as Redis is paused.
    """
    with _sending:
        try:
            yield _producer(app)
        except (KombuError, RedisError, OSError) as error:
            _producer.cache_clear()
            redis.report_failure(redis.cause_of(error))


@cache
def _producer(app: Celery) -> Producer:
    timeouts = {"socket_timeout": redis.TIMEOUT_SECONDS, "socket_connect_timeout": redis.TIMEOUT_SECONDS}
    return Producer(app.connection_for_write(transport_options={**timeouts, "max_retries": 0}), auto_declare=False)


def is_waiting(queue: str, call: Call) -> bool:
    """Return whether a message for this very call is in the queue."""
    messages: Any = redis.client().lrange(queue, 0, -1)
    return call in map(_decode, messages)


def take_waiting(queue: str, task_name: str, *, most: int) -> list[list[Any]]:
    """Remove one task's messages from the front of a queue, and return the arguments of each."""
    taken: list[list[Any]] = []
    with suppress(RedisError):
        while len(taken) < most and isinstance(message := redis.client().rpop(queue), bytes):
            name, arguments, _ = _decode(message)
            if name != task_name:
                redis.client().rpush(queue, message)
                break
            taken.append(arguments)
    return taken


def _decode(message: bytes) -> Call:
    """Read a message in version 2 of Celery's protocol. Anything else is returned as a call of no task."""
    with suppress(ValueError, LookupError, TypeError):
        envelope = msgspec.json.decode(message)
        arguments, keywords, _ = msgspec.json.decode(base64.b64decode(envelope["body"]))
        return envelope["headers"]["task"], arguments, keywords
    return "", [], {}
