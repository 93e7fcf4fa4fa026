"""Rate limits. They are counted in Redis, or in each process while that is away, so its absence refuses nobody."""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from ipaddress import IPv6Address, IPv6Network, ip_address
from math import ceil

from django.conf import settings
from django.http import HttpRequest
from limits import RateLimitItem
from limits.storage import MemoryStorage
from redis import RedisError

from casino.core import redis
from casino.core.refusals import RateLimited

AWAY_SECONDS = 2  # after a failure, so that a paused Redis does not cost every request its timeout

# For each key: its count in this window, and the milliseconds until the window ends.
_COUNT = """
    local counts = {}
    for place, key in ipairs(KEYS) do
        local count = redis.call('incr', key)
        if count == 1 then redis.call('expire', key, ARGV[1]) end
        counts[place] = {count, redis.call('pttl', key)}
    end
    return counts
"""


class _Counters:
    def __init__(self) -> None:
        self._shared, self._local = redis.client().register_script(_COUNT), MemoryStorage()
        self._away_until = 0.0

    def add(self, keys: Sequence[str], seconds: int) -> list[tuple[int, float]]:
        if time.monotonic() >= self._away_until:
            with suppress(RedisError):
                return [(count, left / 1000) for count, left in self._shared(keys, [seconds])]
            self._away_until = time.monotonic() + AWAY_SECONDS
        return [(self._local.incr(key, seconds), self._local.get_expiry(key) - time.time()) for key in keys]

    def clear(self, key: str) -> None:
        self._local.clear(key)
        with suppress(RedisError):
            redis.client().delete(key)


_counters = cache(_Counters)


def count(what: str, who: object) -> None:
    """`what` is a key of `settings.RATES`. It refuses once `who` has had too many."""
    if refusal := count_each(what, [who])[0]:
        raise refusal


def count_each(what: str, callers: Sequence[object]) -> list[RateLimited | None]:
    if not (settings.RATE_LIMITS and callers):
        return [None] * len(callers)
    rate: RateLimitItem = settings.RATES[what]

    def refusal(seconds: int) -> RateLimited:
        return RateLimited(f"Too many {what}: the limit is {rate}. Try again in {seconds} seconds.", seconds)

    counts = _counters().add([_key(what, who) for who in callers], rate.get_expiry())
    return [refusal(max(ceil(left), 1)) if counted > rate.amount else None for counted, left in counts]


def count_public(request: HttpRequest) -> None:
    count("requests to public routes", address_of(request))


def forget(what: str, who: object) -> None:
    if settings.RATE_LIMITS:
        _counters().clear(_key(what, who))


@contextmanager
def signing_in(request: HttpRequest, account: object) -> Iterator[None]:
    """Every try counts against the address. Only those that fail go on counting against the account.

    It has a limit for each address, so that a guesser does not lock its owner out, and a far higher one for all.
    """
    count("sign-ins", address := address_of(request))
    failures = {"failed sign-ins": (account, address), "failed sign-ins from anywhere": account}
    for what, who in failures.items():
        count(what, who)
    yield
    for what, who in failures.items():
        forget(what, who)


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
    return "casino:rate:" + hashlib.sha256(f"{what} {who!r}".encode()).hexdigest()[:32]
