"""How a waiting request learns that a worker has moved its round: one Redis subscription for each process."""

import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import msgspec
from redis import RedisError
from redis.client import PubSub

from casino.core import redis
from games.rounds.events import Record
from games.rounds.queries import Shown
from games.rounds.state import BareRound, Round
from games.rules.faults import OutOfOrder, calling_engine

CHANNEL = "casino:rounds"
REMEMBERED = 2000
PING_SECONDS = 1
DISCONNECTED_POLL_SECONDS = 0.2  # between a request's own reads, while there is no subscription


class News(msgspec.Struct, frozen=True, array_like=True):
    """What a worker has just committed. With it, most answers need no read of their own."""

    round: UUID
    seq: int
    balance: int
    records: msgspec.Raw  # every process hears it, and only the one that waits reads these

    def told_to(self, round_: BareRound) -> Shown | None:
        """None unless they are exactly the events that follow those that the waiter has, and it can read them."""
        with suppress(OutOfOrder), calling_engine(round_.summary.game):
            for record in _read_records(self.records):
                if not (isinstance(round_, Round) and record.follows(round_.summary.head)):
                    return None
                round_ = round_.read(record)
        return Shown(round_, self.balance, server_seed=None) if round_.summary.seq == self.seq else None


_write = msgspec.msgpack.Encoder().encode
_read_records, _read_news = msgspec.msgpack.Decoder(list[Record]).decode, msgspec.msgpack.Decoder(list[News]).decode


def announce(rounds: Sequence[Round], balances: Mapping[UUID, int]) -> None:
    news = [
        News(each.summary.id, each.summary.seq, balances[each.summary.player_id], msgspec.Raw(_write(each.unsaved)))
        for each in rounds
    ]
    if news:
        with suppress(RedisError):
            redis.client().publish(CHANNEL, _write(news))


class Listener:
    """It remembers the latest announcements, so one made between a read and the wait after it is not missed."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._thread: threading.Thread | None = None
        self._subscribed_at: float | None = None
        self._heard: OrderedDict[UUID, News] = OrderedDict()
        self._waiters: defaultdict[UUID, list[threading.Event]] = defaultdict(list)

    def wait(self, round_id: UUID, *, seq: int, read_at: float, until: float) -> News | None:
        """Return when the round may have passed `seq`, or at `until`. Both times are `time.monotonic()`."""
        moved = threading.Event()
        with self._guard:
            if self._thread is None:
                self._thread = threading.Thread(target=self._listen, name="answers", daemon=True)
                self._thread.start()
            if self._subscribed_at is None:
                until = min(until, read_at + DISCONNECTED_POLL_SECONDS)
            if (news := self._news_after(round_id, seq)) or (self._subscribed_at or 0) > read_at:
                return news
            self._waiters[round_id].append(moved)
        moved.wait(until - time.monotonic())
        with self._guard:
            self._waiters[round_id].remove(moved)
            if not self._waiters[round_id]:
                del self._waiters[round_id]
            return self._news_after(round_id, seq)

    def _news_after(self, round_id: UUID, seq: int) -> News | None:
        news = self._heard.get(round_id)
        return news if news and news.seq > seq else None

    def _listen(self) -> None:
        while True:
            with suppress(RedisError, OSError, msgspec.DecodeError), redis.client().pubsub() as subscription:
                subscription.subscribe(CHANNEL)
                while message := subscription.get_message(timeout=PING_SECONDS) or _pong(subscription):
                    if message["type"] == "subscribe":
                        self._wake_all(subscribed_at=time.monotonic())
                    elif message["type"] == "message":
                        self._wake(_read_news(message["data"]))
            self._wake_all(subscribed_at=None)
            time.sleep(redis.TIMEOUT_SECONDS)

    def _wake(self, announcement: list[News]) -> None:
        with self._guard:
            for news in announcement:
                self._heard[news.round] = news
                for moved in self._waiters.get(news.round, ()):
                    moved.set()
            while len(self._heard) > REMEMBERED:
                self._heard.popitem(last=False)

    def _wake_all(self, subscribed_at: float | None) -> None:
        """Anything may have been announced while there was no subscription."""
        with self._guard:
            self._subscribed_at = subscribed_at
            for waiters in self._waiters.values():
                for moved in waiters:
                    moved.set()


def _pong(subscription: PubSub) -> dict[str, Any] | None:
    """None if the connection has died without a word."""
    subscription.ping()
    pong: dict[str, Any] | None = subscription.get_message(timeout=PING_SECONDS)
    return pong


listener = Listener()
