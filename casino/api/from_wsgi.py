"""Serving the API under a WSGI server, by handing each request to an event loop in a thread of its own.

The server's thread waits meanwhile, also for a slow client and for as long as a stream lasts.
"""

import asyncio
import atexit
import threading
from collections.abc import AsyncIterator, Coroutine, Iterator
from functools import cache
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse

from casino.api import handler
from casino.api.reading import MAX_BODY_BYTES
from casino.core import http
from casino.core.refusals import Invalid

T = TypeVar("T")

_starting = threading.Lock()


def respond(request: HttpRequest) -> HttpResponseBase:
    body = _read_body(request)

    async def read_body(_most: int) -> bytes:
        if body is None:
            raise Invalid({"body": ["It ended early."]})
        return body

    response = run_on_event_loop(handler.respond(request, read_body))
    if isinstance(response, StreamingHttpResponse):
        response.streaming_content = _blocking(aiter(response.streaming_content))  # type: ignore[arg-type]
    return response


def run_on_event_loop(work: Coroutine[Any, Any, T]) -> T:
    with _starting:
        loop = _event_loop()
    return asyncio.run_coroutine_threadsafe(work, loop).result()


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """Started on first use, since a thread would not survive a server's fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="event loop", daemon=True).start()
    atexit.register(lambda: asyncio.run_coroutine_threadsafe(http.close(), loop).result(timeout=1))
    return loop


def _read_body(request: HttpRequest) -> bytes | None:
    # Django takes a body of unstated length for an empty one, but the server knows where it ends.
    unstated = not request.META.get("CONTENT_LENGTH") and request.META.get("wsgi.input_terminated")
    stream, body = request.META["wsgi.input"] if unstated else request, b""
    try:
        while len(body) <= MAX_BODY_BYTES and (part := stream.read(MAX_BODY_BYTES + 1 - len(body))):
            body += part
    except OSError:
        return None
    return body


def _blocking(parts: AsyncIterator[bytes]) -> Iterator[bytes]:
    async def next_part() -> bytes | None:
        return await anext(parts, None)

    while (part := run_on_event_loop(next_part())) is not None:
        yield part
