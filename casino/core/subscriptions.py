"""Receiving notifications in a web process, over one connection to Redis.

The process subscribes only to channels that something waits on. It keeps them for a few seconds longer, so that a
player's next bet need not wait for Redis before it is placed.
"""

import asyncio
import math
import time
from collections import OrderedDict
from contextlib import suppress
from contextvars import Context
from typing import Any, NoReturn

import hiredis
from django.conf import settings
from redis import RedisError
from redis.asyncio.connection import AbstractConnection

from casino.core import redis

PING_SECONDS = 1
PONG_TIMEOUT_SECONDS = 1.5
MOST_UNREAD = 100
UNSUBSCRIBE_EVERY_SECONDS = 5
WOKEN_AT_ONCE = 100


class Subscription:
    """Receives pairs of channel and message. An empty message says only that something may have changed.

    Thousands of streams can share one channel. So subscriptions that `take_turns` are given an empty message a few at a
    time, and after all others, which lets the event loop serve requests in between.
    """

    def __init__(self, *channels: str, take_turns: bool = False) -> None:
        self.channels, self.takes_turns = channels, take_turns
        self._unread: list[tuple[str, bytes]] = []
        self._arrival: asyncio.Future[None] | None = None
        _subscriber.add(self)

    async def start(self) -> None:
        """Wait until no message that is published from now on will be missed."""
        if not _subscriber.confirmed.issuperset(self.channels):
            await self.catch_up()

    async def catch_up(self) -> None:
        """Do as `start` does, and also wait for every message that was published before this call."""
        if _subscriber.is_connected:
            await _subscriber.ping(self).wait()

    async def receive(self, timeout: float, *, poll: float) -> list[tuple[str, bytes]]:
        """Return the unread messages, waiting up to `timeout` seconds for one.

        While Redis is away, return an empty message on each channel after `poll` seconds.
        """
        if not self._unread:
            loop = asyncio.get_running_loop()
            is_polling = not _subscriber.is_connected and poll < timeout
            timer = loop.call_later(poll, self.assume_missed) if is_polling else loop.call_later(timeout, self._wake)
            self._arrival = loop.create_future()
            try:
                await self._arrival
            finally:
                timer.cancel()
        return self.take()

    def take(self) -> list[tuple[str, bytes]]:
        messages, self._unread = self._unread, []
        return messages

    def put(self, channel: str, message: bytes) -> None:
        if len(self._unread) >= MOST_UNREAD:
            self.assume_missed()
        self._unread.append((channel, message))
        self._wake()

    def assume_missed(self) -> None:
        self._unread = [(channel, b"") for channel in self.channels]
        self._wake()

    def close(self) -> None:
        _subscriber.remove(self)

    def _wake(self) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)


class _Ping:
    """The subscriptions that wait for one PING's answer. If it is late they go on, and are woken when it comes."""

    def __init__(self) -> None:
        self.waiting: list[Subscription] = []
        self.released = asyncio.Event()
        self._timer = asyncio.get_running_loop().call_later(redis.TIMEOUT_SECONDS, self.released.set)

    def end(self) -> None:
        self._timer.cancel()
        if self.released.is_set():
            for subscription in self.waiting:
                subscription.assume_missed()
        self.released.set()


class _Subscriber:
    """Sends changes of channels to Redis together, followed by a PING, whose answer confirms them."""

    def __init__(self) -> None:
        self.is_connected = False
        self._subscriptions: dict[str, set[Subscription]] = {}
        self.confirmed: set[str] = set()  # the channels that Redis is known to be sending
        self._added: set[str] = set()
        self._in_line: OrderedDict[tuple[Subscription, str], None] = OrderedDict()  # for an empty message on a channel
        self._has_request, self._has_pong = asyncio.Event(), asyncio.Event()
        self._next_ping: _Ping | None = None
        self._task: asyncio.Task[NoReturn] | None = None

    def add(self, subscription: Subscription) -> None:
        self._task = self._task or asyncio.create_task(self._stay_connected(), context=Context())
        for channel in subscription.channels:
            if channel not in self._subscriptions:
                self._subscriptions[channel] = set()
                self._added.add(channel)
            self._subscriptions[channel].add(subscription)

    def remove(self, subscription: Subscription) -> None:
        for channel in subscription.channels:
            self._subscriptions[channel].remove(subscription)

    def ping(self, *waiting: Subscription) -> asyncio.Event:
        self._next_ping = self._next_ping or _Ping()
        self._next_ping.waiting += waiting
        self._has_request.set()
        return self._next_ping.released

    async def _stay_connected(self) -> NoReturn:
        pool = settings.REDIS.async_pool(protocol=2)
        while True:
            # In a task of its own: a TaskGroup that fails leaves its task marked as cancelled, and in Python 3.11.2
            # the next timeout in that task then cancels it for good.
            await asyncio.create_task(self._use_until_lost(pool.make_connection()))  # type: ignore[no-untyped-call]
            self.confirmed.clear()
            self._drop_unused_channels()
            if self.is_connected:
                self.is_connected = False
                self.ping(*self._everyone()).set()
            if self._next_ping:
                self._next_ping.end()
                self._next_ping = None
            await asyncio.sleep(redis.TIMEOUT_SECONDS)

    async def _use_until_lost(self, connection: AbstractConnection) -> None:
        try:
            async with asyncio.timeout(PONG_TIMEOUT_SECONDS):
                await connection.connect()  # type: ignore[no-untyped-call]
            async with asyncio.TaskGroup() as both:
                both.create_task(self._read(connection))
                both.create_task(self._write(connection))
        except* (RedisError, OSError):
            await connection.disconnect(nowait=True)

    async def _read(self, connection: AbstractConnection) -> NoReturn:
        while True:
            match await connection.read_response(timeout=math.inf):
                case [b"message", name, message]:
                    self._deliver(name.decode(), message)
                case [b"pong", _] | b"PONG":
                    self._has_pong.set()

    def _deliver(self, channel: str, message: bytes) -> None:
        had_line = bool(self._in_line)
        for subscription in self._subscriptions.get(channel, ()):
            if subscription.takes_turns and not message:
                self._in_line[subscription, channel] = None
            else:
                subscription.put(channel, message)
        if not had_line:
            self._wake_next_in_line()

    def _wake_next_in_line(self) -> None:
        for _ in range(min(len(self._in_line), WOKEN_AT_ONCE)):
            (subscription, channel), _ = self._in_line.popitem(last=False)
            subscription.put(channel, b"")
        if self._in_line:
            asyncio.get_running_loop().call_soon(self._wake_next_in_line)

    async def _write(self, connection: AbstractConnection) -> NoReturn:
        self._added, unsubscribe_at = set(self._subscriptions), time.monotonic() + UNSUBSCRIBE_EVERY_SECONDS
        while True:
            added, ping, self._added, self._next_ping = self._added, self._next_ping, set(), None
            unused = set[str]()
            if time.monotonic() >= unsubscribe_at:
                unused, unsubscribe_at = self._drop_unused_channels(), time.monotonic() + UNSUBSCRIBE_EVERY_SECONDS
            changes = [("SUBSCRIBE", *(added - unused)), ("UNSUBSCRIBE", *unused)]
            commands: list[tuple[Any, ...]] = [*(change for change in changes if len(change) > 1), ("PING",)]
            self._has_request.clear()
            self._has_pong.clear()
            try:
                async with asyncio.timeout(PONG_TIMEOUT_SECONDS):
                    await connection.send_packed_command(b"".join(map(hiredis.pack_command, commands)))
                    await self._has_pong.wait()
                self.confirmed |= added - unused
            finally:
                if ping:
                    ping.end()
            if not self.is_connected:
                self.is_connected = True
                self.ping(*self._everyone()).set()  # they may have missed anything, and not all are subscribed yet
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    await self._has_request.wait()

    def _drop_unused_channels(self) -> set[str]:
        """Forget the channels that no subscription is on, and return them."""
        unused = {channel for channel, subscriptions in self._subscriptions.items() if not subscriptions}
        for channel in unused:
            del self._subscriptions[channel]
        self.confirmed -= unused
        return unused

    def _everyone(self) -> set[Subscription]:
        return set().union(*self._subscriptions.values())


_subscriber = _Subscriber()
