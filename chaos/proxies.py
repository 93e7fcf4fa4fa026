"""A TCP proxy in front of a server, by which its connections can be cut in ways that killing a process never does."""

import asyncio
import socket
from functools import partial
from typing import Any

from casino.runtime import ports
from casino.runtime.ports import LOOPBACK


class _End(asyncio.Protocol):
    def __init__(self, other: "_End | None" = None) -> None:
        self.other = other
        self.drops_data = False

    def connection_made(self, transport: Any) -> None:
        self.transport: asyncio.Transport = transport

    def data_received(self, data: bytes) -> None:
        if self.other and not self.drops_data and not self.other.transport.is_closing():
            self.other.transport.write(data)

    def connection_lost(self, error: Exception | None) -> None:
        if self.other and not self.other.drops_data:
            self.other.transport.close()


class Proxy:
    """Any thread may damage it. New connections work, unless it `is_partitioned`."""

    def __init__(self, server_port: int) -> None:
        self.port, self.server_port = ports.any_free(), server_port
        self.is_partitioned = False
        self._pairs: list[tuple[_End, _End]] = []

    async def open(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._listener = socket.create_server((LOOPBACK, self.port))
        self._listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept())

    async def _accept(self) -> None:
        while True:
            accepted, _ = await self._loop.sock_accept(self._listener)
            try:
                _, server = await self._loop.create_connection(_End, LOOPBACK, self.server_port)
            except OSError:
                accepted.close()
                continue
            _, client = await self._loop.connect_accepted_socket(partial(_End, server), accepted)
            client.drops_data = server.drops_data = self.is_partitioned
            server.other = client  # in time, since neither server speaks first
            if server.transport.is_closing():
                client.transport.close()
            self._pairs = [*(pair for pair in self._pairs if not pair[0].transport.is_closing()), (client, server)]

    def lose_replies(self) -> None:
        """The server goes on acting, and nobody hears that it has."""
        for _, server in list(self._pairs):
            server.drops_data = True

    def cut(self) -> None:
        for pair in list(self._pairs):
            for end in pair:
                self._loop.call_soon_threadsafe(end.transport.abort)

    def strand(self) -> None:
        """As when a host vanishes and another takes its address: the clients are never told."""
        for client, server in list(self._pairs):
            client.drops_data = server.drops_data = True
            self._loop.call_soon_threadsafe(server.transport.abort)

    def partition(self) -> None:
        """Let nothing through in either direction, on old connections or new ones, and tell neither side."""
        self.is_partitioned = True
        for client, server in list(self._pairs):
            client.drops_data = server.drops_data = True

    def heal(self) -> None:
        self.is_partitioned = False
        self.cut()
