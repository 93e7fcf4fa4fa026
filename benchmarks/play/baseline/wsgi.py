"""Served with as little overhead as WSGI allows."""

import gc
import os
import sys
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

_django = get_wsgi_application()
_ = get_resolver().url_patterns
gc.freeze()
if sys.platform == "linux":  # or a waking thread preempts the one that holds the GIL, only to wait for it
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def application(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    response = _django(environ, start_response)
    response.close()
    return list(response)
