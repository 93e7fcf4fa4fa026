"""The current spin of each live table, which a process reads once for each change, however many clients ask."""

import asyncio
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from casino.api.views.tables import spin_response
from casino.core import clock
from casino.core.notifications import table_channel
from casino.core.subscriptions import Subscription
from casino.core.threads import in_thread
from casino.players.credentials import Identity
from games.tables.models import Spin
from games.tables.queries import latest_spin, require_table

QUICKEST_RECHECK = timedelta(seconds=1)
SLOWEST_RECHECK = timedelta(seconds=10)
FRESH_FOR = timedelta(milliseconds=10)  # how old a response's `server_time` may be


class TableNews(NamedTuple):
    """A spin as JSON, at one moment."""

    spin: Spin
    at: datetime
    timeless: bytes  # without the present time, to tell whether anything else has changed
    response: bytes


class TableCache:
    def __init__(self, slug: str) -> None:
        self.slug, self.changes = slug, Subscription(table_channel(slug))
        self._read: asyncio.Future[Spin] | None = None
        self._read_at = clock.now()
        self._news: dict[tuple[str, str] | None, TableNews] = {}  # for each brand and currency, if the game has pots

    async def spin(self, now: datetime) -> Spin:
        if self.changes.take() or self._read is None or self._has_expired(self._read, now):
            self._read, self._read_at = in_thread(latest_spin, self.slug), now
        return self._read.result() if self._read.done() else await asyncio.shield(self._read)

    async def news(self, now: datetime, viewer: Identity | None) -> TableNews:
        """Return the current spin for a stream. Thousands of streams ask at once, so they share one encoding of it."""
        spin = await self.spin(now)
        book = (viewer.brand, viewer.currency) if viewer and spin.shown_pots is not None else None
        if not ((news := self._news.get(book)) and news.spin is spin and news.at <= now < news.at + FRESH_FOR):
            timeless, response = (msgspec.json.encode(spin_response(spin, at, viewer)) for at in (spin.opened_at, now))
            news = self._news[book] = TableNews(spin, now, timeless, response)
        return news

    def _has_expired(self, read: asyncio.Future[Spin], now: datetime) -> bool:
        """Return whether to read again, in case a notification was lost, or for a tick that is not announced.

        The longer a phase has overrun, as on a closed table, the less often the spin is read.
        """
        if not read.done():
            return False
        if read.exception():
            return True
        if running := read.result().running_clock:
            return not self._read_at <= now < self._read_at + min(running.tick_length, QUICKEST_RECHECK)
        ends_at = read.result().ends_at
        pause = min(max(self._read_at - ends_at, QUICKEST_RECHECK), SLOWEST_RECHECK)
        return now >= max(ends_at, self._read_at) + pause


_caches: dict[str, TableCache] = {}


async def cache_of(slug: str) -> TableCache:
    """Return the table's cache, once it has been told of every change that was made before this call."""
    if slug not in _caches:
        await in_thread(require_table, slug)
    cache = _caches[slug] = _caches.get(slug) or TableCache(slug)
    await cache.changes.catch_up()
    return cache


async def current_spin(slug: str) -> Spin:
    return await (await cache_of(slug)).spin(clock.now())
