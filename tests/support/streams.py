"""Reading server-sent events from a real server."""

import json
import queue
import socket
import ssl
import threading
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

ENDED = ("ended", None)


class Events:
    def __init__(self, server, token=None, table=None, certificate=None):
        tls = {"context": ssl.create_default_context(cafile=certificate)} if certificate else {}
        self._connection = (HTTPSConnection if tls else HTTPConnection)(urlsplit(server).netloc, timeout=60, **tls)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._connection.request("GET", "/api/v1/stream" + (f"?table={table}" if table else ""), headers=headers)
        self._socket, self.response = self._connection.sock, self._connection.getresponse()
        self._events = queue.Queue()
        if self.response.status == 200:
            threading.Thread(target=self._read, daemon=True).start()

    @property
    def refusal(self):
        return self.response.status, json.load(self.response)["code"]

    def next(self, seconds=10):
        return self._events.get(timeout=seconds)

    def until(self, name, **fields):
        """The first such event. Any before it are skipped."""
        while True:
            kind, data = self.next()
            assert kind != "ended"
            if kind == name and all(data[field] == value for field, value in fields.items()):
                return data

    def close(self):
        self._socket.shutdown(socket.SHUT_RDWR)

    def _read(self):
        with suppress(OSError, HTTPException):
            for line in self.response:
                field, _, value = line.decode().rstrip("\n").partition(": ")
                if field == "event":
                    name = value
                elif value:
                    self._events.put((name, json.loads(value)) if field == "data" else ("comment", value))
        self._events.put(ENDED)
