"""What happens around every request: its id, log line and timing, and the API's way past the admin's middleware."""

import logging
import random
import re
import time
from collections.abc import Callable
from typing import Any

from corsheaders.middleware import CorsMiddleware
from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from casino.api import health, metrics
from casino.core import logs, timings

log = logging.getLogger("casino.requests")

Handler = Callable[[HttpRequest], HttpResponse]

PREFIX = "/api/v1"
# Load balancers and Prometheus ask by address, so these answer under any host name.
PROBES = {"/healthz": health.alive, "/readyz": health.ready, "/metrics": metrics.scrape}

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


def request_id(environ: dict[str, Any]) -> str:
    given = _REQUEST_ID.fullmatch(environ.get("HTTP_X_REQUEST_ID", ""))
    return given[0] if given else f"{random.getrandbits(64):016x}"


def observed(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        its_id, started = request_id(request.META), time.monotonic()
        outside = logs.facts.set({"request_id": its_id})
        try:
            response = get_response(request)
            response["X-Request-ID"] = its_id
            if request.path_info not in PROBES:
                _record(request, response, time.monotonic() - started)
        finally:
            logs.facts.reset(outside)
        return response

    return middleware


def cors_for_browsers(get_response: Handler) -> Handler:
    """No answer of the API is ever cached, so one to a request with no origin needs none of these headers."""
    with_cors: Handler = CorsMiddleware(get_response)  # type: ignore[assignment]
    return lambda request: (with_cors if "HTTP_ORIGIN" in request.META else get_response)(request)


def straight_to_api(get_response: Handler) -> Handler:
    """The API has no cookies, sessions, static files or redirects, and a bet should not pay for them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if path in PROBES:
            return PROBES[path](request)
        if path != PREFIX and not path.startswith(f"{PREFIX}/"):
            return get_response(request)
        request.get_host()  # refuses a name that is not ours
        match = request.resolver_match = resolve(path.removeprefix(PREFIX) or "/", "casino.api.urls")
        response: HttpResponse = match.func(request, **match.kwargs)
        response["X-Content-Type-Options"] = "nosniff"
        if not response.streaming:
            response["Content-Length"] = len(response.content)
        return response

    return middleware


def _record(request: HttpRequest, response: HttpResponse, seconds: float) -> None:
    """By route, never by address or query, which can hold what a user typed."""
    match, status = request.resolver_match, response.status_code
    method = request.method if request.method in ("GET", "POST", "PUT", "DELETE") else "other"
    route = (match.route.rstrip("/") if match and not match.namespace else match and match.namespace) or "other"
    timings.observe("request", f"{method} {route} {status}", seconds)
    if log.isEnabledFor(logging.INFO):
        log.info("%s %s %s", method, route, status, extra={"facts": {"status": status, "ms": round(1000 * seconds, 1)}})
