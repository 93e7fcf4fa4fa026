"""Taking a request to the API from the event loop to its view, through admission control.

The API has no cookies or sessions, so it skips Django's middleware.
"""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any, cast

from django.core.handlers.exception import response_for_exception
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import ResolverMatch, URLPattern
from django.views import View
from rest_framework.response import Response

from casino.api import admission, problems, urls
from casino.api.authentication import BearerAuthentication
from casino.api.cors import Cors
from casino.api.realtime.base import AsyncView
from casino.api.request_log import RequestLog, count_shed_request
from casino.api.request_parsing import MAX_BODY_BYTES
from casino.core import logs, rates
from casino.core.refusals import MethodNotAllowed, NotFound

PREFIX = "/api/v1/"

ReadBody = Callable[[int], Awaitable[int]]
"""Reads the body into the request, up to one byte more than the given limit, and returns how many bytes it read."""

_cors = Cors()


async def respond(request: HttpRequest, read_body: ReadBody) -> HttpResponseBase:
    """Return the response to a request under `PREFIX`, with the headers that let a listed origin read it."""
    is_from_browser = "HTTP_ORIGIN" in request.META

    async def serve() -> HttpResponseBase:
        if is_from_browser and request.META.get("HTTP_SEC_FETCH_SITE") != "same-origin":
            await _cors.refresh()
        preflight = is_from_browser and _cors.check_preflight(request)
        return preflight or await route(request, read_body, PREFIX, urls.urlpatterns)

    response = await answer(request, serve())
    if is_from_browser:  # nothing is cached, so other responses need no `Vary`
        _cors.add_response_headers(request, response)
    return response


async def answer(request: HttpRequest, serving: Awaitable[HttpResponseBase]) -> HttpResponseBase:
    """Return the response that `serving` gives, or its error as a problem document, and log the request."""
    log = RequestLog(request)
    try:
        response = await serving
    except admission.Overloaded as refusal:
        count_shed_request(refusal.status)
        response = problems.respond(refusal)
    except Exception as error:
        response = problems.exception_handler(error, {}) or response_for_exception(request, error)
        log.record(response.status_code)
    else:
        log.record(response.status_code)
    response["Cache-Control"], response["X-Content-Type-Options"] = "no-store", "nosniff"
    return log.end(response)


async def route(
    request: HttpRequest, read_body: ReadBody, prefix: str, patterns: Sequence[URLPattern]
) -> HttpResponseBase:
    """Call the view that serves the request's path and method. Two views may share a path, as those of `rounds` do."""
    if request.method != "OPTIONS":
        admission.API.shed_if_overloaded()  # routing and reading the body would more than double what a refusal costs
    request.get_host()  # refuses a host name that is not ours
    path, allowed = request.path_info.removeprefix(prefix).removesuffix("/"), list[str]()
    for pattern in patterns:
        if match := pattern.resolve(path):
            request.resolver_match = match
            view_class = cast(Any, match.func).view_class
            allowed += _methods_of(view_class)
            if request.method in allowed:
                await read_body(MAX_BODY_BYTES)
                return await _call_view(request, match, view_class)
    if not allowed:
        raise NotFound("There is no such route." + " /api/docs/ lists them all." * (prefix == PREFIX))
    allow = ", ".join(each for each in map(str.upper, View.http_method_names) if each in (*allowed, "OPTIONS"))
    refusal = MethodNotAllowed(f"This route takes {allow}.")
    response = HttpResponse(status=204) if request.method == "OPTIONS" else problems.respond(refusal)
    response["Allow"] = allow
    return response


@cache
def _methods_of(view_class: Any) -> list[str]:
    methods = [name.upper() for name in ("get", "post", "put", "patch", "delete") if hasattr(view_class, name)]
    return [*methods, "HEAD"] if "GET" in methods else methods


def _slot_for(request: HttpRequest, view_class: Any) -> admission.Slot:
    if len(request.body) > admission.COSTLY_BODY_BYTES or getattr(view_class, "is_costly", False):
        return admission.Slot(admission.COSTLY, rates.address_of(request), 1)
    ours = (each for each in view_class.authentication_classes if issubclass(each, BearerAuthentication))
    authentication = next(ours, BearerAuthentication)
    return admission.Slot(admission.API, authentication.caller(request), authentication.share)


async def _call_view(request: HttpRequest, match: ResolverMatch, view_class: type[View]) -> HttpResponseBase:
    if "round_id" in match.kwargs:
        logs.note(round_id=match.kwargs["round_id"])
    async with _slot_for(request, view_class) as slot:
        if issubclass(view_class, AsyncView):
            response: HttpResponseBase = await match.func(request, slot, **match.kwargs)
        else:
            response = await slot.run(lambda: _call_drf_view(request, match))
    del response["Allow"]  # DRF lists one view's methods, and the path may have others
    if isinstance(response, StreamingHttpResponse) and not response.is_async:
        response.streaming_content = admission.download_parts(iter(response), rates.address_of(request))
    return response


def _call_drf_view(request: HttpRequest, match: ResolverMatch) -> HttpResponseBase:
    response: HttpResponseBase = match.func(request, **match.kwargs)
    return response.render() if isinstance(response, Response) else response
