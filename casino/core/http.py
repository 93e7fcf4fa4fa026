"""Calling other people's servers: with no redirect followed, and bounds on the time and on the answer's size.

A URL's path and query are sent as they were written. HTTP_PROXY, HTTPS_PROXY and NO_PROXY are obeyed.
"""

import asyncio
import os
import ssl
import string
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib import parse
from urllib.request import getproxies

from django.conf import settings
from django.utils.http import parse_http_date_safe

from casino.core import clock, networks
from casino.core.documents import quote

if TYPE_CHECKING:
    import aiohttp
    import yarl

MOST_ANSWER_BYTES = 16 * 1024

_sessions: "dict[asyncio.AbstractEventLoop, aiohttp.ClientSession]" = {}


@dataclass(frozen=True, slots=True)
class Reply:
    status: int = 0  # 0 if there was no answer
    body: bytes = b""  # empty if it did not all come, or was too long
    silence: str = ""  # why there was none
    retry_after_seconds: float = 0  # how long its Retry-After header asks us to wait

    @property
    def in_words(self) -> str:
        ending = ", and redirects are not followed." if 300 <= self.status < 400 else "."
        return self.silence or f"It answered {self.status}{ending}"


def post(url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> Awaitable[Reply]:
    return _call("POST", url, body, {"Content-Type": "application/json", **headers}, seconds, MOST_ANSWER_BYTES)


def get_and_wait(url: str, seconds: float, most_bytes: int = MOST_ANSWER_BYTES) -> Reply:
    """For a thread with no event loop."""

    async def once() -> Reply:
        try:
            return await _call("GET", url, None, {}, seconds, most_bytes)
        finally:
            await close()

    return asyncio.run(once())


def url_problem(text: str, *, is_a_base: bool = False) -> str:
    """Why it cannot be called, if so. A base has paths added to it."""
    try:
        parts = parse.urlsplit(text)
        is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not (is_sound and text.isprintable() and " " not in text):
        return f"Must be an http or https URL, not {quote(text)}."
    if is_a_base and {"?", "#"} & set(text):
        return "Must have no query, since paths are added to it."
    return "Must not hold a name or password, which staff could read." if "@" in parts.netloc else ""


async def _call(
    method: str, url: str, body: bytes | None, headers: Mapping[str, str], seconds: float, most_bytes: int
) -> Reply:
    import aiohttp  # megabytes, and a tenth of a second, which a process that calls nobody is spared

    head = None
    try:
        async with (
            asyncio.timeout(seconds),
            _session().request(method, _as_written(url), data=body, headers=headers, allow_redirects=False) as answer,
        ):
            head = Reply(answer.status, retry_after_seconds=_seconds_to_wait(answer.headers.get("Retry-After", "")))
            content = b""
            while len(content) <= most_bytes and (part := await answer.content.read(most_bytes)):
                content += part
            return replace(head, body=content) if len(content) <= most_bytes else head
    except TimeoutError:
        silence = f"No answer within {seconds:g} seconds."
    except (ssl.SSLError, ssl.CertificateError):
        silence = "Its certificate was not accepted, or TLS failed."
    except aiohttp.ClientHttpProxyError as error:
        silence = f"The proxy answered {error.status}."
    except aiohttp.ClientConnectorDNSError:
        silence = "Its host was not found."
    except (aiohttp.ClientError, OSError, ValueError) as error:
        silence = _failure_in_words(error)
    return head or Reply(silence=silence)


def _failure_in_words(error: Exception) -> str:
    """Describe a failed connection in our own words, since the error's can quote the URL or the answer."""
    import aiohttp

    if isinstance(error, aiohttp.ClientConnectorError) and networks.REFUSED in str(error.os_error):
        return networks.REFUSED
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return "The proxy could not be reached."
    number = getattr(error, "errno", None)
    return f"{os.strerror(number)}." if number else "The connection was cut, or the answer was not HTTP."


@lru_cache(maxsize=1024)
def _as_written(url: str) -> "yarl.URL":
    """Escape only what is not ASCII. aiohttp would also normalise escapes, and so break a signature in the query."""
    import yarl

    parts = parse.urlsplit(url)
    path, query = (parse.quote(each, safe=string.punctuation) for each in (parts.path, parts.query))
    return yarl.URL(f"{yarl.URL(url).origin()}{path}?{query}", encoded=True)


def _seconds_to_wait(retry_after: str) -> float:
    """Read a Retry-After header, which holds either seconds or a date. Return 0 if it holds neither."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    return max((parse_http_date_safe(retry_after) or 0) - clock.timestamp(), 0)


async def _without_credentials(
    request: "aiohttp.ClientRequest", send: "aiohttp.ClientHandlerType"
) -> "aiohttp.ClientResponse":
    """Remove the password that aiohttp takes from ~/.netrc when it obeys the proxy variables. It is not theirs."""
    request.headers.popall("Authorization", None)
    return await send(request)


async def close() -> None:
    """This event loop's connections."""
    with suppress(KeyError):
        await _sessions.pop(asyncio.get_running_loop()).close()


def _session() -> "aiohttp.ClientSession":
    import aiohttp

    if (loop := asyncio.get_running_loop()) not in _sessions:
        _sessions[loop] = aiohttp.ClientSession(
            # Many servers close an idle connection after five seconds.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, socket_factory=networks.open_socket),
            headers={"User-Agent": settings.PRODUCT},
            cookie_jar=aiohttp.DummyCookieJar(),
            # Reading the environment costs each request two trips to a thread, so it is done only if it matters.
            trust_env=not getproxies().keys().isdisjoint({"http", "https"}),
            middlewares=[_without_credentials],
        )
    return _sessions[loop]
