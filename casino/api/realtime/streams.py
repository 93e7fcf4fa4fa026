"""Server-sent events. A notification only makes a stream read its subject again, and send what has changed.

A stream therefore queues nothing for a slow reader, and a lost notification only delays an event.
"""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from datetime import datetime

import msgspec
from django.conf import settings

from casino.api.realtime import acting, jackpot_cache
from casino.api.realtime.table_cache import TableCache
from casino.core import clock
from casino.core.batches import Batches
from casino.core.ids import first_id
from casino.core.notifications import jackpots_channel, player_channel, results_channel, table_channel
from casino.core.refusals import Busy, NotFound, RateLimited, Unauthenticated, Unavailable
from casino.core.subscriptions import Subscription
from casino.players.credentials import Identity, players_of
from games.rounds import updates
from games.rounds.stream_updates import Changes, Cursor, changes_since

HEARTBEAT_SECONDS = 15
POLL_SECONDS = 2  # while Redis or the database is away
MOST_PER_TOKEN = 10
SECONDS_BETWEEN_JACKPOT_EVENTS = 1

_open: Counter[str] = Counter()  # how many streams each token and each address has open


class JackpotEvents:
    """Sends the amounts that have changed. A change that comes too soon after the last is held until `due_at`."""

    def __init__(self, identity: Identity) -> None:
        self.channels = (jackpots_channel(identity.brand),)
        self.due_at = math.inf
        self._cache = jackpot_cache.cache_of(identity.brand, identity.currency)
        self._sent: dict[str, bytes] = {}
        self._quiet_until = 0.0

    async def events_after(self, _messages: Sequence[bytes]) -> bytes:
        if time.monotonic() < self._quiet_until:
            self.due_at = self._quiet_until
            return b""
        self.due_at = math.inf
        before, self._sent = self._sent, await self._cache.amounts()
        if changed := [data for slug, data in self._sent.items() if data != before.get(slug)]:
            self._quiet_until = time.monotonic() + SECONDS_BETWEEN_JACKPOT_EVENTS
        return b"".join(_event("jackpot", data) for data in changed)


class PlayerEvents:
    def __init__(self, token: str, identity: Identity) -> None:
        player_id, wallet_id = identity.player_id, identity.wallet_id
        self.token, self._currency = token, identity.currency
        self.channels = (*map(player_channel, {player_id, wallet_id}), results_channel(player_id))
        self.jackpots = JackpotEvents(identity)
        self._cursor = Cursor(player_id, wallet_id, newest=first_id(clock.now()))

    async def events_after(self, messages: Sequence[bytes]) -> bytes:
        cursor = self._cursor
        named = [updates.decode(message) for message in messages if message]
        if not (unseen := {each.id for each in named if cursor.is_behind(each.id, each.seq)}) and all(messages):
            return b""
        cursor.watched |= unseen
        if (changes := await _reads.ask((self.token, cursor))) is None:
            raise Unauthenticated("The session has ended.")
        events = [_event("round", each.response) for each in changes.rounds]
        if changes.balance != cursor.balance:
            balance = _event("balance", msgspec.json.encode({"balance": changes.balance, "currency": self._currency}))
            events.insert(0 if cursor.balance is None else len(events), balance)
        if changes.free_rounds != cursor.free_rounds:
            events.append(_event("free_rounds", msgspec.json.encode({"free_rounds": changes.free_rounds})))
        cursor.advance(changes)
        return b"".join(events)


class TableEvents:
    def __init__(self, table: TableCache, viewer: Identity | None) -> None:
        self.channels, self._table, self._viewer = (table_channel(table.slug),), table, viewer
        self._sent = b""

    async def events_after(self, _messages: Sequence[bytes]) -> bytes:
        news = await self._table.news(clock.now(), self._viewer)
        before, self._sent = self._sent, news.timeless
        return b"" if self._sent == before else _event("table", news.response)


class EventStream:
    """The body of a stream's response. It counts against its address and its token until it is closed."""

    def __init__(self, address: str, player: PlayerEvents | None, table: TableEvents | None) -> None:
        if player and _open[player.token] >= MOST_PER_TOKEN:
            raise RateLimited(f"A token may have {MOST_PER_TOKEN} streams open. Close one.", HEARTBEAT_SECONDS)
        if settings.RATE_LIMITS and _open[address] >= (most := settings.STREAMS_PER_ADDRESS):
            raise RateLimited(f"An address may have {most} streams open. Close one.", HEARTBEAT_SECONDS)
        self._owners = [address, player.token] if player else [address]
        _open.update(self._owners)
        self._jackpots = player.jackpots if player else None
        self._sources = [source for source in (table, player, self._jackpots) if source]
        channels = [channel for source in self._sources for channel in source.channels]
        self._subscription = Subscription(*channels, take_turns=True)
        self._loop = asyncio.get_running_loop()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        await self._subscription.start()
        self._subscription.assume_missed()
        heartbeat_at = time.monotonic() + HEARTBEAT_SECONDS
        while True:
            if time.monotonic() >= heartbeat_at:
                yield b": heartbeat\n\n"
                heartbeat_at = time.monotonic() + HEARTBEAT_SECONDS
                self._subscription.assume_missed()
            received = await self._receive(heartbeat_at)
            try:
                for source in self._sources:
                    messages = [message for channel, message in received if channel in source.channels]
                    if messages and (events := await source.events_after(messages)):
                        yield events
            except (Busy, Unavailable):
                await asyncio.sleep(POLL_SECONDS)
                self._subscription.assume_missed()
            except (Unauthenticated, NotFound):  # The session has ended, or a restore has taken the table away.
                return

    async def _receive(self, until: float) -> list[tuple[str, bytes]]:
        """Wait for messages. A change to a jackpot that was held back counts as one when it falls due."""
        held_until = self._jackpots.due_at if self._jackpots else math.inf
        received = await self._subscription.receive(min(until, held_until) - time.monotonic(), poll=POLL_SECONDS)
        if self._jackpots and time.monotonic() >= held_until:
            received.append((self._jackpots.channels[0], b""))
        return received

    def close(self) -> None:
        """Release the stream. Django calls this when the response ends, and may do so from any thread."""
        self._loop.call_soon_threadsafe(self._close)

    def _close(self) -> None:
        self._subscription.close()
        for owner in self._owners:
            _open[owner] -= 1
            if not _open[owner]:
                del _open[owner]


def _event(name: str, data: bytes) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), data)


def _read_changes(asked: Sequence[tuple[str, Cursor]], now: datetime) -> list[Changes | None]:
    """Return each stream's changes, or None if its session has ended. A stream does not keep its session alive."""
    players = players_of([token for token, _ in asked], now, is_use=False)
    changes = changes_since([cursor for _, cursor in asked], now)
    return [each if player else None for player, each in zip(players, changes, strict=True)]


_reads = Batches(_read_changes, gives_way=acting.has_rush)
