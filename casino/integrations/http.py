"""Calling a brand's own systems: with no redirect followed, and bounds on the time and on the answer's size."""

import asyncio
import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.conf import settings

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


async def post(url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> Reply:
    import aiohttp  # megabytes, and a tenth of a second, which a casino with no endpoint is spared

    status = 0
    try:
        async with (
            asyncio.timeout(seconds),
            _session().post(url, data=body, headers=headers, allow_redirects=False) as answer,
        ):
            status, content = answer.status, b""
            while len(content) <= MOST_ANSWER_BYTES and (part := await answer.content.read(MOST_ANSWER_BYTES)):
                content += part
            return Reply(status, content if len(content) <= MOST_ANSWER_BYTES else b"")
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
            headers={"Content-Type": "application/json", "User-Agent": settings.PRODUCT},
            skip_auto_headers=["Accept-Encoding"],
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        )
    return _sessions[loop]
