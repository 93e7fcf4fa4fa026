"""Refusing what the server has no room for, ahead of Django, where a refusal costs a small part of a bet.

A burst is queued and served. Once a process has had no thread to spare for half a second, the queue is a backlog, so
from then on whatever finds it full is answered `busy`, until none has for a while.
"""

import threading
import time
from collections.abc import Iterable
from functools import lru_cache
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from corsheaders.middleware import CorsMiddleware
from django.http import HttpRequest

from casino.api import problems
from casino.api.middleware import PREFIX, request_id
from casino.core import timings
from casino.core.refusals import Busy

BURST_SECONDS = 0.5
CALM_SECONDS = 0.5


class Door:
    def __init__(self, threads: int) -> None:
        self._room = threads - threads // 8  # the other threads are for refusing, probes and the admin
        self._guard = threading.Lock()
        self._inside = 0
        self._full_since = self._last_full = float("-inf")

    def enter(self, now: float) -> bool:
        with self._guard:
            if self._inside >= self._room:
                if now - self._last_full > CALM_SECONDS:
                    self._full_since = now
                self._last_full = now
                if now - self._full_since > BURST_SECONDS:
                    return False
            self._inside += 1
            return True

    def leave(self) -> None:
        with self._guard:
            self._inside -= 1


def shedding(application: WSGIApplication, door: Door) -> WSGIApplication:
    def behind_the_door(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A browser whose preflight was refused could not read why.
        if not environ["PATH_INFO"].startswith(PREFIX) or environ["REQUEST_METHOD"] == "OPTIONS":
            return application(environ, start_response)
        if not door.enter(time.monotonic()):
            headers, body = _refusal(environ.get("HTTP_ORIGIN"))
            timings.observe("request", f"other shed {Busy.status}", 0)
            start_response(_STATUS, [*headers, ("X-Request-ID", request_id(environ))])
            return [body]
        try:
            return application(environ, start_response)
        finally:
            door.leave()

    return behind_the_door


_STATUS = f"{Busy.status} {HTTPStatus(Busy.status).phrase}"


@lru_cache(maxsize=64)
def _refusal(origin: str | None) -> tuple[list[tuple[str, str]], bytes]:
    request, response = HttpRequest(), problems.respond(Busy("The server is overloaded. Try again."))
    request.path_info, request.META = f"{PREFIX}/", {"HTTP_ORIGIN": origin} if origin else {}
    CorsMiddleware(lambda _: response)(request)
    return [*response.items(), ("Cache-Control", "no-store")], response.content
