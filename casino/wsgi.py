"""The WSGI application. It serves all that `casino.asgi` does, but each request holds one of the server's threads."""

import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

_django = get_wsgi_application()

from casino.api.reading import plain_media_type  # noqa: E402 (it needs Django set up)


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    environ["CONTENT_TYPE"] = plain_media_type(environ.get("CONTENT_TYPE", ""))
    return _django(environ, start_response)
