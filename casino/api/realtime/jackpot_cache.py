"""The amounts of each brand's jackpots, which a process reads once for each change, however many streams ask."""

import asyncio
import time

import msgspec

from casino.core.notifications import jackpots_channel
from casino.core.subscriptions import Subscription
from casino.core.threads import in_thread
from games.jackpots import queries

RECHECK_SECONDS = 2  # in case a notification was lost


class JackpotCache:
    def __init__(self, brand: str, currency: str) -> None:
        self._book, self._changes = (brand, currency), Subscription(jackpots_channel(brand))
        self._read: asyncio.Future[dict[str, bytes]] | None = None
        self._expires_at = 0.0

    async def amounts(self) -> dict[str, bytes]:
        """Return the data of a `jackpot` event for each of the jackpots, by its slug."""
        if self._changes.take() or self._read is None or (self._read.done() and time.monotonic() >= self._expires_at):
            self._read, self._expires_at = in_thread(_read_amounts, *self._book), time.monotonic() + RECHECK_SECONDS
        return self._read.result() if self._read.done() else await asyncio.shield(self._read)


def _read_amounts(brand: str, currency: str) -> dict[str, bytes]:
    jackpots = queries.offered(brand, currency)
    return {each.slug: msgspec.json.encode({"slug": each.slug, "amount": each.amount}) for each in jackpots}


_caches: dict[tuple[str, str], JackpotCache] = {}


def cache_of(brand: str, currency: str) -> JackpotCache:
    if (brand, currency) not in _caches:
        _caches[brand, currency] = JackpotCache(brand, currency)
    return _caches[brand, currency]
