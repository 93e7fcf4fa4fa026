"""A table's current spin, for any number of pollers: each process reads it once for each change.

A token in Redis, replaced after every change, tells when. Without Redis, the end of the phase does.
"""

import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from redis import RedisError

from casino.core import redis
from games.tables.models import Spin
from games.tables.queries import latest_spin

QUICKEST_RECHECK = timedelta(seconds=1)
SLOWEST_RECHECK = timedelta(seconds=10)


@dataclass(frozen=True, slots=True)
class _Seen:
    spin: Spin
    token: object
    read_at: datetime

    def holds(self, token: object, now: datetime) -> bool:
        """The longer a phase has overrun, as on a closed table, the less often it is read again."""
        pause = min(max(self.read_at - self.spin.ends_at, QUICKEST_RECHECK), SLOWEST_RECHECK)
        return token == self.token and now < max(self.spin.ends_at, self.read_at) + pause


_seen: dict[str, _Seen] = {}
_reading = threading.Lock()


def current_spin(slug: str, now: datetime) -> Spin:
    token = None
    with suppress(RedisError):
        token = redis.client().get(_key(slug))  # before the read, so that a change after that shows next time
    if (seen := _seen.get(slug)) and seen.holds(token, now):
        return seen.spin
    # One thread reads while the others wait for its answer, though not for as long as a stuck database would.
    is_reader = _reading.acquire(timeout=QUICKEST_RECHECK.total_seconds())
    try:
        if not ((seen := _seen.get(slug)) and seen.holds(token, now)):
            _seen[slug] = seen = _Seen(latest_spin(slug), token, now)
    finally:
        if is_reader:
            _reading.release()
    return seen.spin


def announce_change(slug: str) -> None:
    """It takes effect when any transaction under way commits."""

    def replace_token() -> None:
        with suppress(RedisError):
            redis.client().set(_key(slug), secrets.token_hex(8))

    transaction.on_commit(replace_token)


def _key(slug: str) -> str:
    return f"casino:table:{slug[:100]}"
