"""The WSGI application."""

import gc
import os
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, reset_queries
from django.urls import resolve

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

_django = get_wsgi_application()
_MEDIA_TYPE = re.compile(r"[^;]*(; *boundary=[^;]*)?")

from casino.api.shedding import Door, shedding  # noqa: E402 (it needs Django set up)


def _serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    # All text here is UTF-8. Django would obey any `charset`, and crash on an odd one before any middleware runs.
    if media_type := _MEDIA_TYPE.match(environ.get("CONTENT_TYPE", "")):
        environ["CONTENT_TYPE"] = media_type[0]
    response = _django(environ, start_response)
    if response.streaming:
        return response
    response.close()
    return list(response)  # which the server sends in one piece


application = shedding(_serve, Door(settings.WEB_THREADS))

# Each request hands its connection back as it ends, and nothing uses Django's caches.
request_started.disconnect(close_old_connections)
request_finished.disconnect(close_caches)
if not settings.DEBUG:
    request_started.disconnect(reset_queries)

resolve("/")  # imports every view now, rather than during the first request
gc.freeze()  # what is loaded by now stays for good, so the collector need not keep walking it
