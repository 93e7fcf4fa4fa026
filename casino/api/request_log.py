"""A request's id, its log line and its timing."""

import logging
import random
import re
import time

from django.http import HttpRequest, HttpResponseBase

from casino.core import logs, timings

log = logging.getLogger("casino.requests")

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


class RequestLog:
    """Gives a request an id, which every log line carries until `end` is called."""

    def __init__(self, request: HttpRequest) -> None:
        given = _REQUEST_ID.fullmatch(request.META.get("HTTP_X_REQUEST_ID", ""))
        self._id = given[0] if given else f"{random.getrandbits(64):016x}"
        self._request, self._started = request, time.monotonic()
        self._outside = logs.facts.set({"request_id": self._id})

    def record(self, status: int) -> None:
        """Log and time the request by its route. The path and query are left out: they can hold what a user typed."""
        request, match, seconds = self._request, self._request.resolver_match, time.monotonic() - self._started
        method = request.method if request.method in ("GET", "POST", "PUT", "DELETE") else "other"
        route = (match.route.rstrip("/") if match and not match.namespace else match and match.namespace) or "other"
        timings.observe("request", f"{method} {route} {status}", seconds)
        log.info("%s %s %s", method, route, status, extra={"facts": {"status": status, "ms": round(1000 * seconds, 1)}})

    def end(self, response: HttpResponseBase) -> HttpResponseBase:
        response["X-Request-ID"] = self._id
        logs.facts.reset(self._outside)
        return response


def count_shed_request(status: int) -> None:
    """Count a request that was refused before any view ran. It is not logged, because that would double its cost."""
    timings.observe("request", f"other shed {status}", 0)
