"""A kept-alive connection to the API. Clients share the server's cores, so it is as light as it can be."""

import asyncio
import re
from dataclasses import dataclass
from functools import cached_property
from random import getrandbits
from typing import Any, Self

import msgspec

from casino.runtime.ports import LOOPBACK

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_REQUEST = (
    "%s /api/v1/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nIdempotency-Key: %s\r\n"
    "Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
)


@dataclass
class Reply:
    status: int
    content: bytes

    @cached_property
    def body(self) -> Any:
        return msgspec.json.decode(self.content)


class Connection(asyncio.Protocol):
    """One request at a time. If it is cut, the request raises ConnectionError."""

    def __init__(self) -> None:
        self._received = b""
        self._reply: asyncio.Future[Reply] | None = None

    @classmethod
    async def to(cls, port: int) -> Self:
        return (await asyncio.get_running_loop().create_connection(cls, LOOPBACK, port))[1]

    def send(self, method: str, path: str, token: str, body: object = None, key: str = "") -> "asyncio.Future[Reply]":
        if self._transport.is_closing():
            raise ConnectionError("The connection is closed.")
        content = b"" if body is None else msgspec.json.encode(body)
        head = _REQUEST % (method, path, token, key or getrandbits(96), len(content))
        self._transport.write(head.encode() + content)
        self._reply = asyncio.Future()
        return self._reply

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport
        self.port: int = transport.get_extra_info("peername")[1]

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, is_whole, content = self._received.partition(b"\r\n\r\n")
        if is_whole and len(content) >= int(_LENGTH.findall(head)[0]):
            self._received = b""
            if self._reply and not self._reply.done():
                self._reply.set_result(Reply(int(head[9:12]), content))

    def connection_lost(self, error: Exception | None) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(ConnectionError("The connection was cut."))
