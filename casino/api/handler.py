"""Answering a request to the API, on the event loop. It has no cookies or sessions, and skips Django's middleware."""

from collections.abc import Awaitable, Callable

from django.core.handlers.exception import response_for_exception
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import Resolver404, resolve

from casino.api import problems
from casino.api.admission import API, Overloaded
from casino.api.cors import Cors
from casino.api.request_log import Observation
from casino.api.request_parsing import MAX_BODY_BYTES
from casino.core import timings
from casino.core.refusals import NotFound, Refusal

PREFIX = "/api/v1"

ReadBody = Callable[[int], Awaitable[bytes]]
"""It may stop once it has passed that many bytes."""

_cors = Cors()


def is_for_api(request: HttpRequest) -> bool:
    return request.path_info == PREFIX or request.path_info.startswith(f"{PREFIX}/")


async def respond(request: HttpRequest, read_body: ReadBody) -> HttpResponseBase:
    observation, is_from_browser = Observation(request), "HTTP_ORIGIN" in request.META
    try:
        if is_from_browser and request.META.get("HTTP_SEC_FETCH_SITE") != "same-origin":
            await _cors.refresh()
        response = (is_from_browser and _cors.check_preflight(request)) or await _route(request, read_body)
    except Overloaded as refusal:
        response = shed(refusal, problems.respond)
    except Exception as error:
        response = problems.respond(error) if isinstance(error, Refusal) else response_for_exception(request, error)
        observation.record(response.status_code)
    else:
        observation.record(response.status_code)
    response["Cache-Control"], response["X-Content-Type-Options"] = "no-store", "nosniff"
    if is_from_browser:  # nothing is cached, so other answers need no `Vary`
        _cors.add_response_headers(request, response)
    return observation.end(response)


def shed(refusal: Refusal, show: Callable[[Refusal], HttpResponse]) -> HttpResponse:
    """Answer a request that is refused before any view runs. It is counted, but a log line would double its cost."""
    timings.observe("request", f"other shed {refusal.status}", 0)
    return show(refusal)


async def _route(request: HttpRequest, read_body: ReadBody) -> HttpResponseBase:
    if request.method != "OPTIONS":
        API.shed_if_overloaded()  # routing it and reading its body would more than double what a refusal costs
    request.get_host()  # refuses a name that is not ours
    try:
        match = request.resolver_match = resolve(request.path_info.removeprefix(PREFIX) or "/", "casino.api.urls")
    except Resolver404:
        raise NotFound("There is no such route. /api/docs/ lists them all.") from None
    body = await read_body(MAX_BODY_BYTES)
    response: HttpResponseBase = await match.func(request, body, **match.kwargs)
    return response
