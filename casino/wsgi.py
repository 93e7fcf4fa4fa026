"""The WSGI application. It serves all that `casino.asgi` does, but each request holds one of the server's threads."""

import os
from collections.abc import Iterable, Iterator
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

from casino.core.connections import bound_waits

bound_waits()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

_django = get_wsgi_application()

from casino.api.reading import plain_media_type  # noqa: E402 (they need Django set up)
from casino.core.downloads import log_cut_short  # noqa: E402


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    environ["CONTENT_TYPE"] = plain_media_type(environ.get("CONTENT_TYPE", ""))
    response: Any = _django(environ, start_response)
    if getattr(response, "streaming", False):
        response.streaming_content = _hiding_errors(response.streaming_content)
    parts: Iterable[bytes] = response
    return parts


def _hiding_errors(parts: Iterable[bytes]) -> Iterator[bytes]:
    """The server must cut the connection, but it would log the error's message too."""
    try:
        yield from parts
    except Exception as error:
        log_cut_short(error)
        raise ConnectionAbortedError from None
