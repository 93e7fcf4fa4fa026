"""The WSGI application."""

import gc
import os
import re
from collections.abc import Iterable
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.urls import resolve

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

_django = get_wsgi_application()
_MEDIA_TYPE = re.compile(r"[^;]*(; *boundary=[^;]*)?")


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    # All text here is UTF-8. Django would obey any `charset`, and crash on an odd one before any middleware runs.
    if media_type := _MEDIA_TYPE.match(environ.get("CONTENT_TYPE", "")):
        environ["CONTENT_TYPE"] = media_type[0]
    return _django(environ, start_response)


resolve("/")  # imports every view now, rather than during the first request
gc.freeze()  # what is loaded by now stays for good, so the collector need not keep walking it
