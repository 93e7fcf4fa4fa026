"""Telling other processes that something has changed, by Redis pub/sub.

PostgreSQL holds the truth. A notification only saves its reader from waiting for the next poll, so one that is lost,
late or doubled does no harm. Workers receive them through `Listener`, and web processes through `subscriptions`.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from uuid import UUID

from django.db import transaction
from redis import RedisError

from casino.core import redis

WORK = redis.channel("work")  # a round has become due
DISCONNECTED_POLL_SECONDS = 0.05

_PUBLISH_ALL = "for at = 1, #ARGV, 2 do redis.call('publish', ARGV[at], ARGV[at + 1]) end"


def player_channel(player_id: UUID) -> str:
    """For any change to their rounds, balance or sessions, but for those on `results_channel`.

    A transfer that belongs to no round is announced under its wallet's id.
    """
    return redis.channel(f"player:{player_id.hex}")


def results_channel(player_id: UUID) -> str:
    """For their solo rounds as workers play them, which is all that a waiting request needs to hear."""
    return redis.channel(f"results:{player_id.hex}")


def table_channel(slug: str) -> str:
    return redis.channel(f"table:{slug}")


def notify(*channels: str) -> None:
    publish((channel, b"") for channel in channels)


def publish(messages: Iterable[tuple[str, bytes]]) -> None:
    """In one round trip, once any transaction under way has committed."""
    if arguments := [part for message in messages for part in message]:
        transaction.on_commit(partial(_publish, arguments))


def _publish(arguments: list[str | bytes]) -> None:
    with suppress(RedisError):
        redis.client().eval(_PUBLISH_ALL, 0, *arguments)


class Listener:
    """A blocking subscription to one channel."""

    def __init__(self, channel: str) -> None:
        self._channel, self._subscription = channel, redis.client().pubsub()

    def wait(self, seconds: float) -> None:
        """Until there has been a notification since the last wait. Subscribing counts as one."""
        try:
            if not self._subscription.subscribed:
                self._subscription.subscribe(self._channel)
            while self._subscription.get_message(timeout=seconds):
                seconds = 0
        except RedisError:
            self.close()
            time.sleep(DISCONNECTED_POLL_SECONDS)

    def close(self) -> None:
        self._subscription.close()
