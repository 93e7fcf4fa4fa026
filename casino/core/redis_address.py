"""Where Redis is: at one address, or wherever some Sentinels say that their leader is."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import redis
import redis.asyncio
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from casino.core.usage import UsageError

SENTINEL_PORT = 26379
SENTINEL_SECONDS = 0.2  # for which a Sentinel is waited for, before the next is asked

_THROUGH_SENTINEL = re.compile(r"(rediss?)\+sentinel://(.*@)?([^/?@]+)/([^/?]+)(/[0-9]*)?(\?.*)?")
_FORMS = (
    "redis://:PASSWORD@HOST:6379/0, or redis+sentinel://:PASSWORD@HOST:26379,HOST:26379/NAME/0 for Sentinel. "
    "For TLS, write rediss in place of redis"
)


@dataclass(frozen=True, slots=True)
class RedisAddress:
    """A parsed `REDIS_URL`. It makes the connections of all three users of Redis: commands, pub/sub and Celery."""

    options: dict[str, Any] = field(repr=False)  # redis-py's, for a connection to the server that holds the data
    uses_tls: bool
    sentinels: list[tuple[str, int]]
    leader_name: str
    sentinel_options: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "RedisAddress":
        """Read a URL, without connecting. Raise `UsageError` if it cannot be used."""
        hosts, leader_name = list[str](), ""
        if match := _THROUGH_SENTINEL.fullmatch(url):
            scheme, user_part, listed, leader_name, database, query = match.groups("")
            url, hosts = f"{scheme}://{user_part}leader{database}{query}", listed.split(",")
        try:
            parts, sentinels = urlsplit(url), [_sentinel_at(host) for host in hosts]
            is_usable = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
        except ValueError:
            is_usable = False
        if not is_usable or not re.fullmatch(r"/?[0-9]*", parts.path):
            raise UsageError(f"REDIS_URL must look like {_FORMS}.")
        try:
            options: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
            sign_in = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password") if hosts}
            redis.ConnectionPool(**options).make_connection()
        except (TypeError, ValueError, redis.RedisError) as error:
            raise UsageError(f"REDIS_URL has an option that cannot be used: {error}") from None
        uses_tls = bool(options.pop("connection_class", None))
        timeouts = {"socket_timeout": SENTINEL_SECONDS, "socket_connect_timeout": SENTINEL_SECONDS}
        sentinel_options = {**sign_in, **timeouts, **_tls_options(options), "ssl": uses_tls, "protocol": 2}
        return cls(options, uses_tls, sentinels, unquote(leader_name), sentinel_options)

    @property
    def database(self) -> int:
        return int(self.options.get("db", 0))

    @property
    def passwords(self) -> list[str]:
        return [each["password"] for each in (self.options, self.sentinel_options) if each.get("password")]

    def pool(self, **defaults: Any) -> redis.ConnectionPool:
        """Return a new pool of connections. Through Sentinel, each new connection goes to the leader of the moment."""
        pool: redis.ConnectionPool = self._pool(redis, Retry, defaults)
        return pool

    def async_pool(self, **defaults: Any) -> redis.asyncio.ConnectionPool:
        """Return the same for an event loop."""
        pool: redis.asyncio.ConnectionPool = self._pool(redis.asyncio, redis.asyncio.retry.Retry, defaults)
        return pool

    def _pool(self, library: Any, retry: Any, defaults: dict[str, Any]) -> Any:
        options = defaults | self.options
        if not self.sentinels:
            connection_class = library.SSLConnection if self.uses_tls else library.Connection
            return library.ConnectionPool(connection_class=connection_class, **options)
        del options["host"]
        asking = self.sentinel_options | {"retry": retry(NoBackoff(), 0)}
        sentinel = library.Sentinel(self.sentinels, sentinel_kwargs=asking)
        return library.SentinelConnectionPool(self.leader_name, sentinel, ssl=self.uses_tls, **options)

    @property
    def celery_url(self) -> str:
        """The address as Celery writes it. Through Sentinel, it goes with `celery_transport_options`."""
        sign_in = ":".join(quote(self.options.get(part, ""), safe="") for part in ("username", "password"))
        scheme = "sentinel" if self.sentinels else "redis"
        servers = self.sentinels or [(self.options["host"], self.options.get("port", 6379))]
        addresses = (f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in servers)
        return ";".join(f"{scheme}://{sign_in}@{address}/{self.database}" for address in addresses)

    @property
    def celery_tls(self) -> dict[str, Any] | None:
        """Celery's options for TLS. Left to itself, Celery would not check a certificate."""
        checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
        return checks | _tls_options(self.options) if self.uses_tls else None

    @property
    def celery_transport_options(self) -> dict[str, Any]:
        asking = self.sentinel_options | {"retry": Retry(NoBackoff(), 0)}
        return {"master_name": self.leader_name, "sentinel_kwargs": asking} if self.sentinels else {}


def _sentinel_at(address: str) -> tuple[str, int]:
    parts = urlsplit(f"//{address}")
    if not parts.hostname:
        raise ValueError(address)
    return parts.hostname, parts.port or SENTINEL_PORT


def _tls_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name.startswith("ssl_")}
