"""Histograms of how long things take. Each process adds its own to Redis every second, so any can report them all."""

import threading
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any

from redis import RedisError

from casino.core import redis

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

_KEY = "casino:timings"
_unsent: defaultdict[str, float] = defaultdict(float)
_guard = threading.Lock()


def age(moment: datetime | None, now: datetime) -> float:
    """In seconds: 0 if there is no such moment, or another host's clock puts it ahead."""
    return max((now - (moment or now)).total_seconds(), 0)


def observe(name: str, labels: str, seconds: float) -> None:
    """`labels` are their values, separated by spaces."""
    with _guard:
        if not _unsent:
            (timer := threading.Timer(1, send)).daemon = True
            timer.start()
        _unsent[f"{name}|{labels}|{bisect_left(BUCKETS, seconds)}"] += 1
        _unsent[f"{name}|{labels}|sum"] += seconds


def send() -> None:
    with _guard:
        amounts = dict(_unsent)
        _unsent.clear()
    with suppress(RedisError):
        additions = redis.client().pipeline()
        for field, amount in amounts.items():
            additions.hincrbyfloat(_KEY, field, amount)
        additions.execute()


def read(name: str) -> dict[str, dict[str, float]]:
    """By labels: each bucket's own count under its index, and the `sum`. Empty while Redis is away."""
    found: defaultdict[str, dict[str, float]] = defaultdict(dict)
    with suppress(RedisError):
        stored: dict[Any, Any] = redis.client().hgetall(_KEY)
        for field, amount in stored.items():
            histogram, labels, part = field.decode().split("|")
            if histogram == name:
                found[labels][part] = float(amount)
    return found
