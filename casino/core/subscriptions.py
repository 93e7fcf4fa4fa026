"""Receiving notifications in a web process: one connection to Redis, subscribed only to what is being waited for."""

import asyncio
import math
from contextlib import suppress
from contextvars import Context
from typing import Any, NoReturn

import hiredis
from django.conf import settings
from redis import RedisError
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection

from casino.core import redis

PING_SECONDS = 1
PONG_TIMEOUT_SECONDS = 1.5
MOST_UNREAD = 100


class Subscription:
    """It receives (channel, message). An empty message says only that something may have changed."""

    def __init__(self, *channels: str) -> None:
        self.channels = channels
        self._unread: list[tuple[str, bytes]] = []
        self._arrival: asyncio.Future[None] | None = None
        _subscriber.add(self)

    async def catch_up(self) -> None:
        """Afterwards it has all that was published before this call, and will miss nothing later."""
        if _subscriber.is_connected:
            await _subscriber.ping(self).wait()

    async def receive(self, timeout: float, *, poll: float) -> list[tuple[str, bytes]]:
        """Nothing once the time is up. While Redis is away, an empty message on each channel after `poll` seconds."""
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
    """Those who wait for one PING's answer. If it is late they go on, and are woken when it does come."""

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
    """Changes to its channels go to Redis together, followed by a PING, whose answer shows that they have been made."""

    def __init__(self) -> None:
        self.is_connected = False
        self._subscriptions: dict[str, set[Subscription]] = {}
        self._changed: set[str] = set()
        self._has_request, self._has_pong = asyncio.Event(), asyncio.Event()
        self._next_ping: _Ping | None = None
        self._task: asyncio.Task[NoReturn] | None = None

    def add(self, subscription: Subscription) -> None:
        self._task = self._task or asyncio.create_task(self._stay_connected(), context=Context())
        for channel in subscription.channels:
            if channel not in self._subscriptions:
                self._subscriptions[channel] = set()
                self._changed.add(channel)
            self._subscriptions[channel].add(subscription)

    def remove(self, subscription: Subscription) -> None:
        for channel in subscription.channels:
            self._subscriptions[channel].remove(subscription)
            if not self._subscriptions[channel]:
                del self._subscriptions[channel]
                self._changed.add(channel)

    def ping(self, *waiting: Subscription) -> asyncio.Event:
        self._next_ping = self._next_ping or _Ping()
        self._next_ping.waiting += waiting
        self._has_request.set()
        return self._next_ping.released

    async def _stay_connected(self) -> NoReturn:
        pool = ConnectionPool.from_url(settings.REDIS_URL, protocol=2)
        while True:
            # In a task of its own: a TaskGroup that fails leaves its task marked as cancelled, and in Python 3.11.2
            # the next timeout in that task then cancels it for good.
            await asyncio.create_task(self._use_until_lost(pool.make_connection()))  # type: ignore[no-untyped-call]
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
                    for subscription in self._subscriptions.get(channel := name.decode(), ()):
                        subscription.put(channel, message)
                case [b"pong", _] | b"PONG":
                    self._has_pong.set()

    async def _write(self, connection: AbstractConnection) -> NoReturn:
        self._changed = set(self._subscriptions)
        while True:
            changed, ping, self._changed, self._next_ping = self._changed, self._next_ping, set(), None
            wanted = {channel for channel in changed if channel in self._subscriptions}
            changes = [("SUBSCRIBE", *wanted), ("UNSUBSCRIBE", *(changed - wanted))]
            commands: list[tuple[Any, ...]] = [*(change for change in changes if len(change) > 1), ("PING",)]
            self._has_request.clear()
            self._has_pong.clear()
            try:
                async with asyncio.timeout(PONG_TIMEOUT_SECONDS):
                    await connection.send_packed_command(b"".join(map(hiredis.pack_command, commands)))
                    await self._has_pong.wait()
            finally:
                if ping:
                    ping.end()
            if not self.is_connected:
                self.is_connected = True
                self.ping(*self._everyone()).set()  # they may have missed anything, and not all are subscribed yet
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    await self._has_request.wait()

    def _everyone(self) -> set[Subscription]:
        return set().union(*self._subscriptions.values())


_subscriber = _Subscriber()
