"""Heartbeats of workers and beat: a file for a health check, and an entry in Redis for the admin."""

import os
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from redis import RedisError

from casino.core import clock, redis

ROLES = ("play", "audit", "beat")
SILENT_AFTER_SECONDS = 15

KEY = "casino:heartbeats"


@dataclass
class _Process:
    role: str = ""
    noted_at: float = 0


_this = _Process()


def become(role: str) -> None:
    _this.role = role


def beat() -> None:
    if time.monotonic() - _this.noted_at < 1:
        return
    _this.noted_at, now = time.monotonic(), clock.timestamp()
    if settings.HEARTBEAT_FILE:
        Path(settings.HEARTBEAT_FILE).touch()
    with suppress(RedisError):
        notes = redis.client().pipeline(transaction=False)
        notes.zadd(KEY, {f"{_this.role} {socket.gethostname()} {os.getpid()}": now})
        notes.zremrangebyscore(KEY, 0, now - 3600)
        notes.zremrangebyscore(KEY, now + clock.JUMP.total_seconds(), "+inf")  # dated by a clock that ran fast
        notes.execute()


def alive(roles: tuple[str, ...] = ROLES) -> dict[str, int] | None:
    """How many of each role have been heard from lately. None if Redis does not answer."""
    try:
        names: list[Any] = redis.client().zrangebyscore(KEY, clock.timestamp() - SILENT_AFTER_SECONDS, "+inf")
    except RedisError:
        return None
    return {role: sum(name.startswith(f"{role} ".encode()) for name in names) for role in roles}
