"""The first of Django's middleware. It answers the probes, and logs each request for a page."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from casino.api import health, metrics
from casino.api.request_log import RequestLog

Handler = Callable[[HttpRequest], HttpResponseBase]

# Load balancers and Prometheus ask by address, so these answer under any host name.
PROBES = {"/healthz": health.alive, "/readyz": health.ready, "/metrics": metrics.scrape}


def route(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        log = RequestLog(request)
        if probe := PROBES.get(request.path_info):
            return log.end(probe(request))
        response = get_response(request)
        log.record(response.status_code)
        return log.end(response)

    return middleware
