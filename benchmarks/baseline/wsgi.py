"""Served as the product is."""

import gc
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from casino.local.scheduling import let_threads_take_turns

_django = get_wsgi_application()
_ = get_resolver().url_patterns
gc.freeze()
let_threads_take_turns()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    response = _django(environ, start_response)
    response.close()
    return list(response)
