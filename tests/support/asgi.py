"""Serving the requests of Django's test client with `casino.asgi`, the application that production serves.

`conftest.py` puts `AsgiHandler` in the place of the test client's own handler, which would skip the API and
admission control. As in production, a request is then answered in another thread than the test's, on another
database connection.
"""

import asyncio
import atexit
import threading
from functools import cache

import uvloop
from django.conf import settings
from django.http import HttpResponse, parse_cookie
from django.http.request import HttpHeaders

CSRF_SECRET = "0" * 32

_starting = threading.Lock()


class Response(HttpResponse):
    """What the application sent, with the attributes that Django's test client reads."""

    wsgi_request = None

    @property
    def url(self):
        return self["Location"]


class AsgiHandler:
    def __init__(self, enforce_csrf_checks):
        self._sends_csrf_token = not enforce_csrf_checks

    def __call__(self, environ):
        from casino.asgi import application

        headers = {name.lower(): value for name, value in HttpHeaders(environ).items() if value}
        if self._sends_csrf_token and environ["REQUEST_METHOD"] == "POST":
            _add_csrf_token(headers)
        scope = {
            "type": "http",
            "method": environ["REQUEST_METHOD"],
            "scheme": environ["wsgi.url_scheme"],
            "path": environ["PATH_INFO"].encode("latin-1").decode(errors="replace"),
            "query_string": environ.get("QUERY_STRING", "").encode("latin-1"),
            "headers": [(name.encode(), str(value).encode("latin-1")) for name, value in headers.items()],
            "client": (environ["REMOTE_ADDR"], 0),
            "server": (environ["SERVER_NAME"], int(environ["SERVER_PORT"])),
        }
        start, *parts = run_on_event_loop(_exchange(application, scope, environ["wsgi.input"].read()))
        if not parts or parts[-1].get("more_body"):
            raise ConnectionAbortedError("The application cut its answer short.")
        return _response(start, [] if scope["method"] == "HEAD" else [part["body"] for part in parts])


def run_on_event_loop(coroutine):
    """Run a coroutine on the loop that serves the tests' requests, and return its result."""
    with _starting:
        loop = _event_loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


@cache
def _event_loop():
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="event loop", daemon=True).start()
    atexit.register(_close_outgoing_connections)
    return loop


def _close_outgoing_connections():
    from casino.core import http

    run_on_event_loop(http.close())


async def _exchange(application, scope, body):
    """Send the application a request, as a client that stays connected, and return the messages of its answer."""
    incoming, sent = asyncio.Queue(), []
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message):
        sent.append(message)

    await application(scope, incoming.get, send)
    return sent


def _add_csrf_token(headers):
    """Send the token as a page's script would, so that a test need not read it from a form first."""
    cookies = headers.get("cookie", "")
    secret = parse_cookie(cookies).get(settings.CSRF_COOKIE_NAME, CSRF_SECRET)
    headers["cookie"] = f"{cookies}; {settings.CSRF_COOKIE_NAME}={secret}"
    headers["x-csrftoken"] = secret


def _response(start, parts):
    response = Response(parts, status=start["status"])
    response.streaming = len(parts) > 1
    del response["Content-Type"]
    for name, value in start["headers"]:
        if name == b"set-cookie":
            response.cookies.load(value.decode("latin-1"))
        else:
            response[name.decode()] = value.decode("latin-1")
    return response
