"""ASGI: reading a request and sending its response, with no thread held while the client is slow.

The API is answered on the event loop. Django's own ASGI handler costs more than all the rest of a bet, so pages go
through its synchronous one, in a thread.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import FileResponse, HttpResponse, HttpResponseBase, StreamingHttpResponse

from casino.api import admission, handler, problems
from casino.api.middleware import PROBES
from casino.api.request_parsing import plain_media_type
from casino.core import http, rates, sql
from casino.core.downloads import log_cut_short
from casino.core.files import MOST_UPLOAD_MEBIBYTES
from casino.core.refusal_pages import refusal_page
from casino.core.refusals import Invalid, Refusal, RequestTimeout, TooLarge
from casino.core.threads import in_thread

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
        else:
            request.close()  # which deletes an upload's temporary file


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    with suppress(Refusal):  # then the first round trip that succeeds sets the clock
        await in_thread(sql.send)  # which sets this process's clock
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
        body.write(await _read_form(request, read_body))
        body.seek(0)
        async with admission.Slot(*share) as slot:
            response = await slot.run(partial(_django.get_response, request))
    except Refusal as refusal:
        is_for_program = request.path_info in PROBES or request.path_info == "/api/schema/"
        return handler.shed(refusal, problems.respond if is_for_program else refusal_page)
    if isinstance(response, FileResponse):
        response.block_size = FILE_PART_BYTES
        response.streaming_content = admission.in_slots(iter(response), *share)
    elif isinstance(response, StreamingHttpResponse):
        response.streaming_content = admission.download_parts(iter(response), address)
    return response


async def _read_form(request: ASGIRequest, read_body: handler.ReadBody) -> bytes:
    """Read the body of a request for a page. A form of the admin's that carries a file may be larger than others."""
    if request.path_info.startswith("/admin/") and request.content_type == "multipart/form-data":
        most_bytes = (MOST_UPLOAD_MEBIBYTES + 1) * 2**20  # with room for the form's other fields
        limit = f"That file is too large. A file may have at most {MOST_UPLOAD_MEBIBYTES} MiB."
    else:
        most_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        limit = f"That form is too large. A form may have at most {most_bytes:,} bytes."
    body = await read_body(most_bytes)
    if len(body) > most_bytes:
        raise TooLarge(f"{limit} Go back and send a smaller one.")
    return body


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
