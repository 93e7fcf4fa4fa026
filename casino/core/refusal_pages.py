"""Showing a refusal to a person, as a plain page."""

from django.http import HttpResponse
from django.template.loader import render_to_string

from casino.core.refusals import Refusal


def refusal_page(refusal: Refusal) -> HttpResponse:
    """Return a page with the refusal's message and status. It makes no query, so the event loop may call it."""
    response = HttpResponse(render_to_string("refused.html", {"detail": refusal.detail}), status=refusal.status)
    # The web server can refuse a request before the middleware that adds the usual policy has run.
    response["Content-Security-Policy"] = "default-src 'self'"
    if refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    return response
