"""The system's one clock, which is PostgreSQL's.

Hosts' clocks differ and can jump, and a time that is stored wrongly outlasts the mistake. So a process tells the time
by adding an offset to a counter that cannot be set, and corrects that offset whenever it begins a transaction of play
or of background work. Until it first reads PostgreSQL's clock, and in commands that have no database, a process goes by
its host's clock.
"""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

JUMP = timedelta(minutes=1)
"""Two readings of the time that differ by more than this cannot be explained by drift or by delay."""


def steady_seconds() -> float:
    """Return a count of seconds that no change to the host's clock affects, and that runs on while it sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass
class _Setting:
    offset_seconds: float
    follows_database: bool = False
    followed_at: float = 0  # in `steady_seconds`
    unreported_jump: timedelta | None = None


_setting = _Setting(time.time() - steady_seconds())


def now() -> datetime:
    """Return the current time in UTC. This never blocks, so it is safe on the event loop."""
    return datetime.fromtimestamp(timestamp(), UTC)


def timestamp() -> float:
    """Return the current time in seconds since 1970."""
    return steady_seconds() + _setting.offset_seconds


def follow(database_timestamp: float, *, asked_at: float, answered_at: float) -> None:
    """Agree with a reading of PostgreSQL's clock that was taken between two values of `steady_seconds`.

    The offset moves only as far as it must, so a slow round trip does not disturb a good setting.
    """
    before = _setting.offset_seconds
    _setting.offset_seconds = min(max(before, database_timestamp - answered_at), database_timestamp - asked_at)
    if _setting.follows_database and abs(correction := _setting.offset_seconds - before) > JUMP.total_seconds():
        _setting.unreported_jump = timedelta(seconds=correction)
    _setting.follows_database, _setting.followed_at = True, answered_at


def is_stale() -> bool:
    """Return whether this process has gone for over a second without reading PostgreSQL's clock."""
    return steady_seconds() > _setting.followed_at + 1


def take_jump() -> timedelta | None:
    """Return how far PostgreSQL's clock has jumped since the last call, or None if it has not."""
    jump, _setting.unreported_jump = _setting.unreported_jump, None
    return jump


def host_lead() -> timedelta:
    """Return how far this host's own clock is ahead of PostgreSQL's. It is negative if the host is behind."""
    return timedelta(seconds=time.time() - timestamp())
