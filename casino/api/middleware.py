"""The first of Django's middleware: the probes, a page's log line, and the API's way in from a WSGI server."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from casino.api import from_wsgi, handler, health, metrics
from casino.api.observing import Observation

Handler = Callable[[HttpRequest], HttpResponseBase]

# Load balancers and Prometheus ask by address, so these answer under any host name.
PROBES = {"/healthz": health.alive, "/readyz": health.ready, "/metrics": metrics.scrape}


def route(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if handler.is_for_api(request):  # `casino.asgi` sends none this way
            return from_wsgi.respond(request)
        observation = Observation(request)
        if probe := PROBES.get(request.path_info):
            return observation.end(probe(request))
        response = get_response(request)
        observation.record(response.status_code)
        return observation.end(response)

    return middleware
