"""The API's way past the middleware that only the admin needs."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from casino.api import health

PREFIX = "/api/v1"
# Load balancers ask by address, so these answer under any host name.
PROBES = {"/healthz": health.alive, "/readyz": health.ready}


def straight_to_api(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """The API has no cookies, sessions, static files or redirects, and a bet should not pay for them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if path in PROBES:
            return PROBES[path](request)
        if path != PREFIX and not path.startswith(f"{PREFIX}/"):
            return get_response(request)
        request.get_host()  # refuses a name that is not ours
        match = resolve(path.removeprefix(PREFIX) or "/", "casino.api.urls")
        response: HttpResponse = match.func(request, **match.kwargs)
        if not response.streaming:
            response["Content-Length"] = len(response.content)
        return response

    return middleware
