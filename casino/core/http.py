"""Calling other people's servers: with no redirect followed, and bounds on the time and on the answer's size."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.conf import settings

from casino.core.documents import quote

if TYPE_CHECKING:
    import aiohttp

MOST_ANSWER_BYTES = 16 * 1024

_sessions: "dict[asyncio.AbstractEventLoop, aiohttp.ClientSession]" = {}


@dataclass(frozen=True, slots=True)
class Reply:
    status: int = 0  # 0 if there was no answer
    body: bytes = b""  # empty if it did not all come, or was too long
    silence: str = ""  # why there was none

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
        parts = urlsplit(text)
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

    status = 0
    try:
        async with (
            asyncio.timeout(seconds),
            _session().request(method, url, data=body, headers=headers, allow_redirects=False) as answer,
        ):
            status, content = answer.status, b""
            while len(content) <= most_bytes and (part := await answer.content.read(most_bytes)):
                content += part
            return Reply(status, content if len(content) <= most_bytes else b"")
    except TimeoutError:
        silence = f"No answer within {seconds:g} seconds."
    except (ssl.SSLError, ssl.CertificateError):
        silence = "Its certificate was not accepted, or TLS failed."
    except aiohttp.ClientConnectorDNSError:
        silence = "Its host was not found."
    except (aiohttp.ClientError, OSError, ValueError) as error:  # whose own words can quote the URL or the answer
        number = getattr(error, "errno", None)
        silence = f"{os.strerror(number)}." if number else "The connection was cut, or the answer was not HTTP."
    return Reply(status) if status else Reply(silence=silence)


async def close() -> None:
    """This event loop's connections."""
    with suppress(KeyError):
        await _sessions.pop(asyncio.get_running_loop()).close()


def _session() -> "aiohttp.ClientSession":
    import aiohttp

    if (loop := asyncio.get_running_loop()) not in _sessions:
        _sessions[loop] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),  # under the five of many servers
            headers={"User-Agent": settings.PRODUCT},
            skip_auto_headers=["Accept-Encoding"],
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        )
    return _sessions[loop]
