"""The HTTP server: uvicorn, with limits on what one connection can make it wait for or keep."""

import asyncio
import socket
import sys
from typing import Any

import httptools
import uvicorn
from django.conf import settings
from django.utils.module_loading import import_string
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from casino.runtime.scheduling import allow_open_files, collect_garbage_less_often

MOST_CONNECTIONS = 50_000  # in each process
MOST_HEADER_BYTES = 400_000
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, or it could send a request as the connection closes
SHUTDOWN_SECONDS = 3  # for a request that has no answer yet, which a proxy or its client can send again
DOWNLOAD_SHUTDOWN_SECONDS = 25  # for an answer that has begun, which they cannot
STREAM_PATH = "/api/v1/stream"


def serve(host: str, port: int) -> None:
    allow_open_files(MOST_CONNECTIONS)
    uvicorn.run(
        "casino.runtime.serving:load",
        factory=True,
        host=host,
        port=port,
        workers=settings.WEB_PROCESSES,
        loop="uvloop",
        http=LimitedHttp,
        ws="none",
        lifespan="on",
        backlog=4096,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DOWNLOAD_SHUTDOWN_SECONDS + 1,
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,  # CASINO_PROXIES says which to trust
        server_header=False,
    )


def load() -> Any:
    collect_garbage_less_often()
    return import_string("casino.asgi.application")


class LimitedHttp(HttpToolsProtocol):
    """Uvicorn's HTTP/1.1, with limits on a request's headers and on a client that does not read.

    It also ignores an `Upgrade` header, as RFC 9110 allows. Uvicorn's parser takes whatever follows the headers of
    such a request to be in the new protocol, and so drops the body. Java's HttpClient and `curl --http2` both send
    `Upgrade: h2c` on plain HTTP.
    """

    _header_bytes = 0
    _request_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._request_timer = self._drop_after(settings.CLIENT_TIMEOUT)
        if sys.platform == "linux":  # which then drops a client that has stopped reading, or has gone without a word
            option = socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT
            transport.get_extra_info("socket").setsockopt(*option, 1000 * settings.CLIENT_TIMEOUT)

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        self._unset_keepalive_if_required()
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
            return
        if self._header_bytes > MOST_HEADER_BYTES:
            self.send_400_response(f"A request's headers may have at most {MOST_HEADER_BYTES:,} bytes.")
        elif self.cycle is None or self.cycle.response_complete:
            self._request_timer = self._request_timer or self._drop_after(settings.CLIENT_TIMEOUT)

    def on_headers_complete(self) -> None:
        if self._request_timer:
            self._request_timer.cancel()
        self._request_timer, self._header_bytes = None, 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def shutdown(self) -> None:
        """Shut the connection down, and drop a stream at once, since it would never end. Its client reconnects."""
        super().shutdown()
        if not (self.cycle and self.cycle.response_started):
            self._drop_after(SHUTDOWN_SECONDS)
        else:
            self._drop_after(0 if self.scope["path"].removesuffix("/") == STREAM_PATH else DOWNLOAD_SHUTDOWN_SECONDS)

    def _parse(self, data: bytes) -> None:
        """Feed the parser. A request that asks for an upgrade is not started, but is parsed again without asking."""
        while data:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                if self.parser.get_method() == b"CONNECT":  # the parser takes it for an upgrade whatever its headers
                    raise httptools.HttpParserError from None
                [body_offset] = upgrade.args
                data = self._head_without_upgrade() + data[body_offset:]
                # The old parser reads nothing more if the request also asked to close the connection.
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn sets up its own
            else:
                return

    def _head_without_upgrade(self) -> bytes:
        """Return the request line and the headers that have just been parsed, except for `Upgrade`."""
        line = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%s: %s" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([line, *headers, b"", b""])

    def _drop_after(self, seconds: float) -> asyncio.TimerHandle:
        return self.loop.call_later(seconds, self.transport.abort)
