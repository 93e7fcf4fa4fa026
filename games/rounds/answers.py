"""How a waiting request learns that a worker has moved its round: one Redis subscription for each process."""

import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from redis import RedisError

from casino.core import redis
from games.rounds.state import Summary

CHANNEL = "casino:rounds"
REMEMBERED = 10_000
PING_SECONDS = 5


def announce(summaries: Sequence[Summary]) -> None:
    if summaries:
        with suppress(RedisError):
            redis.client().publish(CHANNEL, " ".join(f"{each.id.hex}:{each.seq}" for each in summaries))


class Listener:
    """It remembers the latest announcements, so one made between a read and the wait after it is not missed."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._thread: threading.Thread | None = None
        self._subscribed_at = 0.0
        self._heard: OrderedDict[str, int] = OrderedDict()
        self._waiters: defaultdict[str, list[threading.Event]] = defaultdict(list)

    def wait(self, round_id: UUID, *, seq: int, read_at: float, until: float) -> None:
        """Return when the round may have passed `seq`, or at `until`. Both times are `time.monotonic()`."""
        key, moved = round_id.hex, threading.Event()
        with self._guard:
            if self._thread is None:
                self._thread = threading.Thread(target=self._listen, name="answers", daemon=True)
                self._thread.start()
            if self._heard.get(key, 0) > seq or self._subscribed_at > read_at:
                return
            self._waiters[key].append(moved)
        moved.wait(until - time.monotonic())
        with self._guard:
            self._waiters[key].remove(moved)
            if not self._waiters[key]:
                del self._waiters[key]

    def _listen(self) -> None:
        while True:
            with suppress(RedisError, OSError), redis.client().pubsub() as subscription:
                subscription.subscribe(CHANNEL)
                while True:
                    message = subscription.get_message(timeout=PING_SECONDS)
                    if message is None:
                        subscription.ping()  # a dead connection shows only when written to
                    elif message["type"] == "subscribe":
                        self._wake_all()
                    elif message["type"] == "message":
                        self._wake(message["data"].decode())
            time.sleep(redis.TIMEOUT_SECONDS)

    def _wake(self, announcement: str) -> None:
        with self._guard:
            for key, _, seq in (item.partition(":") for item in announcement.split()):
                self._heard[key] = int(seq)
                for moved in self._waiters.get(key, ()):
                    moved.set()
            while len(self._heard) > REMEMBERED:
                self._heard.popitem(last=False)

    def _wake_all(self) -> None:
        """Anything may have been announced while there was no subscription."""
        with self._guard:
            self._subscribed_at = time.monotonic()
            for waiters in self._waiters.values():
                for moved in waiters:
                    moved.set()


listener = Listener()
