"""Telling other processes that something has changed, by Redis pub/sub.

PostgreSQL holds the truth. A notification only saves its reader from waiting for the next poll, so one that is lost,
late or doubled does no harm. Web processes receive notifications through `subscriptions`.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from uuid import UUID

from django.db import transaction
from redis import RedisError

from casino.core import redis

_PUBLISH_ALL = "for at = 1, #ARGV, 2 do redis.call('publish', ARGV[at], ARGV[at + 1]) end"


def player_channel(player_id: UUID) -> str:
    """Return the channel for changes to a player's rounds, balance or sessions, except those on `results_channel`.

    A transfer that belongs to no round is announced under its wallet's id.
    """
    return redis.channel(f"player:{player_id.hex}")


def results_channel(player_id: UUID) -> str:
    """Return the channel for a player's solo rounds as workers play them. A waiting request needs no other."""
    return redis.channel(f"results:{player_id.hex}")


def table_channel(slug: str) -> str:
    """Return the channel for changes to a live table's spin."""
    return redis.channel(f"table:{slug}")


def jackpots_channel(brand: str) -> str:
    """Return the channel for changes to the amounts or the terms of a brand's jackpots."""
    return redis.channel(f"jackpots:{brand}")


def notify(*channels: str) -> None:
    """Publish an empty message on each channel, after the commit."""
    publish((channel, b"") for channel in channels)


def publish(messages: Iterable[tuple[str, bytes]]) -> None:
    """Publish messages in one round trip, after any transaction that is under way has committed."""
    if arguments := [part for message in messages for part in message]:
        transaction.on_commit(partial(_publish, arguments))


def _publish(arguments: list[str | bytes]) -> None:
    with suppress(RedisError):
        redis.client().eval(_PUBLISH_ALL, 0, *arguments)
