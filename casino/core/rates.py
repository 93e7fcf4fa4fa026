"""Rate limits. They are counted in Redis, or in each process while that is away, so its absence refuses nobody."""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from ipaddress import IPv6Address, IPv6Network, ip_address
from math import ceil
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest
from limits import RateLimitItem
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter, RateLimiter
from redis import RedisError

from casino.core import redis
from casino.core.refusals import RateLimited

T = TypeVar("T")

AWAY_SECONDS = 2  # after a failure, so that a paused Redis does not cost every request its timeout


class _Counters:
    def __init__(self) -> None:
        pool = redis.client().connection_pool
        self._shared = FixedWindowRateLimiter(RedisStorage(settings.REDIS_URL, pool, key_prefix="casino:rate"))
        self._local = FixedWindowRateLimiter(MemoryStorage())
        self._away_until = 0.0

    def use(self, action: Callable[[RateLimiter], T]) -> T:
        if time.monotonic() >= self._away_until:
            with suppress(RedisError):
                return action(self._shared)
            self._away_until = time.monotonic() + AWAY_SECONDS
        return action(self._local)


_counters = cache(_Counters)


def count(what: str, who: object) -> None:
    """`what` is a key of `settings.RATES`. It refuses once `who` has had too many."""
    if not settings.RATE_LIMITS:
        return
    rate: RateLimitItem = settings.RATES[what]
    key = _key(what, who)

    def seconds_to_wait(limiter: RateLimiter) -> int:
        return (
            0 if limiter.hit(rate, key) else max(ceil(limiter.get_window_stats(rate, key).reset_time - time.time()), 1)
        )

    if seconds := _counters().use(seconds_to_wait):
        raise RateLimited(f"Too many {what}: the limit is {rate}. Try again in {seconds} seconds.", seconds)


def count_public(request: HttpRequest) -> None:
    count("requests to public routes", address_of(request))


def forget(what: str, who: object) -> None:
    if settings.RATE_LIMITS:
        _counters().use(lambda limiter: limiter.clear(settings.RATES[what], _key(what, who)))


@contextmanager
def signing_in(request: HttpRequest, account: object) -> Iterator[None]:
    """Every try counts against the address. Only those that fail go on counting against the account."""
    count("sign-ins", address_of(request))
    count("failed sign-ins", account)
    yield
    forget("failed sign-ins", account)


def address_of(request: HttpRequest) -> str:
    """Each trusted proxy adds one entry to X-Forwarded-For. Whatever comes before those, the client wrote."""
    hops = [*filter(None, request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")), request.META.get("REMOTE_ADDR", "")]
    text: str = hops[max(len(hops) - 1 - settings.PROXIES, 0)].strip()
    if with_port := re.fullmatch(r"\[(.*)\](?::[0-9]+)?|([0-9.]+):[0-9]+", text):
        text = with_port[1] or with_port[2] or ""
    with suppress(ValueError):
        if isinstance(address := ip_address(text), IPv6Address):  # one customer has a whole /64
            return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return text


def _key(what: str, who: object) -> str:
    return hashlib.sha256(f"{what} {who!r}".encode()).hexdigest()[:32]
