"""The ASGI application. It reads requests and sends responses on the event loop, so a slow client holds no thread.

API requests go to `casino.api.handler`, and those of Stake Engine's front ends go to `casino.api.rgs`. Pages go through
Django's synchronous handler in a thread. Django's ASGI handler is not used, because it costs more than all the rest
of a bet's request.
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
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from casino.api import admission, handler, problems
from casino.api.middleware import PROBES
from casino.api.request_log import count_shed_request
from casino.api.rgs import handler as rgs_handler
from casino.core import http, rates
from casino.core.database import read_clock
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
    headers = scope["headers"]
    scope = scope | {  # a copy, since the server may read its own again
        "query_string": scope["query_string"].decode(errors="replace"),
        "headers": [(name, _without_charset(value) if name == b"content-type" else value) for name, value in headers],
    }
    request = ASGIRequest(scope, body := BytesIO())
    response = await _responder_for(f"{request.path_info}/")(request, partial(_read_body, receive, request, body))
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
            request.close()  # deletes an upload's temporary file


def _responder_for(path: str) -> Callable[[HttpRequest, handler.ReadBody], Awaitable[HttpResponseBase]]:
    if path.startswith(handler.PREFIX):
        return handler.respond
    return rgs_handler.respond if path.startswith(rgs_handler.PREFIX) else _respond_with_page


def _without_charset(content_type: bytes) -> bytes:
    """Drop every parameter but a form's boundary. All text here is UTF-8, and Django crashes on an odd charset."""
    media_type, *parameters = content_type.split(b";")
    return b";".join([media_type, *(each for each in parameters if each.lstrip().startswith(b"boundary="))])


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    with suppress(Refusal):  # if the database is away, a later round trip sets the clock
        await in_thread(read_clock)
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await http.close()
    await send({"type": "lifespan.shutdown.complete"})


async def _read_body(receive: Receive, request: ASGIRequest, body: BytesIO, most_bytes: int) -> int:
    try:
        async with asyncio.timeout(settings.CLIENT_TIMEOUT):
            while (message := await receive())["type"] == "http.request":
                body.write(message.get("body", b"")[: most_bytes + 1 - body.tell()])
                if (size := body.tell()) > most_bytes or not message.get("more_body"):
                    request.META["CONTENT_LENGTH"] = str(size)  # a chunked request has none, and DRF goes by it
                    body.seek(0)
                    return size
    except TimeoutError:
        raise RequestTimeout(f"The request's body did not arrive within {settings.CLIENT_TIMEOUT} seconds.") from None
    raise Invalid({"body": ["It ended early."]})


async def _respond_with_page(request: HttpRequest, read_body: handler.ReadBody) -> HttpResponseBase:
    if request.path_info == "/healthz":  # it blocks on nothing, and must never queue behind what does
        return _django.get_response(request)
    address = rates.address_of(request)
    share = admission.PAGES, address, admission.ADDRESS_SHARE
    if request.path_info in PROBES:
        share = admission.PROBES, address, 1
    elif request.path_info.startswith(COSTLY_PAGES):
        share = admission.COSTLY, address, 1
    try:
        await _read_form(request, read_body)
        async with admission.Slot(*share) as slot:
            response = await slot.run(partial(_django.get_response, request))
    except Refusal as refusal:
        is_for_program = request.path_info in PROBES or request.path_info == "/api/schema/"
        count_shed_request(refusal.status)
        return problems.respond(refusal) if is_for_program else refusal_page(refusal)
    if isinstance(response, FileResponse):
        response.block_size = FILE_PART_BYTES
        response.streaming_content = admission.in_slots(iter(response), *share)
    elif isinstance(response, StreamingHttpResponse):
        response.streaming_content = admission.download_parts(iter(response), address)
    return response


async def _read_form(request: HttpRequest, read_body: handler.ReadBody) -> None:
    """Read the body of a request for a page. A form of the admin's that carries a file may be larger than others."""
    if request.path_info.startswith("/admin/") and request.content_type == "multipart/form-data":
        most_bytes = (MOST_UPLOAD_MEBIBYTES + 1) * 2**20  # with room for the form's other fields
        limit = f"That file is too large. A file may have at most {MOST_UPLOAD_MEBIBYTES} MiB."
    else:
        most_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        limit = f"That form is too large. A form may have at most {most_bytes:,} bytes."
    if await read_body(most_bytes) > most_bytes:
        raise TooLarge(f"{limit} Go back and send a smaller one.")


async def _stream(response: StreamingHttpResponse, receive: Receive, send: Send) -> None:
    """Send a streaming response until it ends or the client disconnects."""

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
