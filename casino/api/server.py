"""ASGI: reading a request and sending its response, with no thread held while the client is slow.

The API is answered on the event loop. Django's own ASGI handler costs more than all the rest of a bet, so pages go
through its synchronous one, in a thread.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import FileResponse, HttpResponse, HttpResponseBase, StreamingHttpResponse

from casino.api import admission, handler
from casino.api.middleware import PROBES
from casino.api.reading import plain_media_type
from casino.core import http, rates
from casino.core.downloads import log_cut_short
from casino.core.refusals import Invalid, Refusal, RequestTimeout, TooLarge

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

FILE_PART_BYTES = 256 * 1024
COSTLY_PAGES = ("/rules/", "/api/schema/")

_django = BaseHandler()
_django.load_middleware()


async def application(scope: Message, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await _lifespan(receive, send)
    if scope["type"] != "http":
        return
    scope = scope | {  # a copy, since the server may read its own again
        "query_string": scope["query_string"].decode(errors="replace"),
        "headers": [
            (name, plain_media_type(value.decode("latin-1")).encode("latin-1") if name == b"content-type" else value)
            for name, value in scope["headers"]
        ],
    }
    request, read_body = ASGIRequest(scope, body := BytesIO()), partial(_read_body, receive)
    response = await (
        handler.respond(request, read_body) if handler.is_for_api(request) else _page(request, body, read_body)
    )
    if isinstance(response, HttpResponse) and response.status_code not in (204, 304):
        response.headers.setdefault("Content-Length", len(response.content))
    if response.status_code == RequestTimeout.status:
        response["Connection"] = "close"
    headers = [*response.items(), *(("Set-Cookie", each.OutputString()) for each in response.cookies.values())]
    encoded = [(name.lower().encode(), value.encode("latin-1")) for name, value in headers]
    try:
        await send({"type": "http.response.start", "status": response.status_code, "headers": encoded})
        if isinstance(response, StreamingHttpResponse) and request.method != "HEAD":
            await _stream(response, receive, send)
        else:
            await send({"type": "http.response.body", "body": getattr(response, "content", b"")})
    finally:
        if response.streaming:
            response.close()


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await http.close()
    await send({"type": "lifespan.shutdown.complete"})


async def _read_body(receive: Receive, most: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(settings.CLIENT_TIMEOUT):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > most or not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        raise RequestTimeout(f"The request's body did not arrive within {settings.CLIENT_TIMEOUT} seconds.") from None
    raise Invalid({"body": ["It ended early."]})


async def _page(request: ASGIRequest, body: BytesIO, read_body: handler.ReadBody) -> HttpResponseBase:
    if request.path_info == "/healthz":  # it blocks on nothing, and must never queue behind what does
        return _django.get_response(request)
    address = rates.address_of(request)
    share = admission.PAGES, address, admission.ADDRESS_SHARE
    if request.path_info in PROBES:
        share = admission.PROBES, address, 1
    elif request.path_info.startswith(COSTLY_PAGES):
        share = admission.COSTLY, address, 1
    try:
        if body.write(await read_body(most := settings.DATA_UPLOAD_MAX_MEMORY_SIZE)) > most:
            raise TooLarge(f"A form may have at most {most:,} bytes.")
        body.seek(0)
        async with admission.Slot(*share) as slot:
            response = await slot.run(partial(_django.get_response, request))
    except Refusal as refusal:
        return handler.shed(refusal)
    if isinstance(response, FileResponse):
        response.block_size = FILE_PART_BYTES
        response.streaming_content = admission.in_slots(iter(response), *share)
    elif isinstance(response, StreamingHttpResponse):
        response.streaming_content = admission.download_parts(iter(response), address)
    return response


async def _stream(response: StreamingHttpResponse, receive: Receive, send: Send) -> None:
    """Until it ends, or the client has gone."""

    async def send_parts() -> None:
        async for part in response:
            await send({"type": "http.response.body", "body": part, "more_body": True})
        await send({"type": "http.response.body", "body": b""})

    async def wait_for_disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    tasks = sending, _ = asyncio.create_task(send_parts()), asyncio.create_task(wait_for_disconnect())
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    if sending.done() and (error := sending.exception()):
        log_cut_short(error)
