"""Heartbeats of workers and beat: a file for a health check, and an entry in Redis for the admin and the metrics."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from redis import RedisError

from casino.core import clock, redis

ROLES = ("play", "audit", "beat")
SILENT_AFTER_SECONDS = 15
HUNG_AFTER_SECONDS = 15

KEY = "casino:heartbeats"

_next_beat_at: dict[str, float] = {}
_work_started_at: dict[tuple[int, object], float] = {}


@contextmanager
def watch_for_hang() -> Iterator[None]:
    """Withhold this process's heartbeats from when the block has run for `HUNG_AFTER_SECONDS` until it ends.

    A worker's sweep sends the heartbeats, and would otherwise vouch for a task or a loop that hangs in another thread.
    """
    _work_started_at[work := (threading.get_ident(), object())] = time.monotonic()
    try:
        yield
    finally:
        del _work_started_at[work]


def note_progress() -> None:
    """Say that this thread's work is long, but has not hung."""
    for work in list(_work_started_at):
        if work[0] == threading.get_ident():
            _work_started_at[work] = time.monotonic()


def beat(role: str) -> None:
    """Record that this process is working in a role, at most once a second, unless some of its work hangs."""
    if (started := time.monotonic()) < _next_beat_at.get(role, 0):
        return
    if any(started - since > HUNG_AFTER_SECONDS for since in _work_started_at.copy().values()):
        return
    _next_beat_at[role], now = started + 1, clock.timestamp()
    if settings.HEARTBEAT_FILE:
        Path(settings.HEARTBEAT_FILE).touch()
    try:
        notes = redis.client().pipeline(transaction=False)
        notes.zadd(KEY, {f"{role} {socket.gethostname()} {os.getpid()}": now})
        notes.zremrangebyscore(KEY, 0, now - 3600)
        notes.zremrangebyscore(KEY, now + clock.JUMP.total_seconds(), "+inf")  # A clock that ran fast dated these.
        notes.execute()
    except RedisError as error:
        redis.report_failure(redis.cause_of(error))


def alive(roles: tuple[str, ...] = ROLES, within_seconds: float = SILENT_AFTER_SECONDS) -> dict[str, int] | None:
    """Return how many processes in each role have been heard from lately, or None if Redis does not answer."""
    try:
        names: list[Any] = redis.client().zrangebyscore(KEY, clock.timestamp() - within_seconds, "+inf")
    except RedisError:
        return None
    return {role: sum(name.startswith(f"{role} ".encode()) for name in names) for role in roles}
