"""The front page, and the pages that tell a visitor why an address cannot be shown, in the visitor's language."""

from functools import wraps
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext
from django.views.decorators.http import require_safe

from casino.client.languages import View, translated
from casino.core.failures import refusal_for


@require_safe
@translated
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "home.html", {"query": _language_query(request)})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponseBase:
    return failure(request, HTTPStatus.NOT_FOUND)


def server_error(request: HttpRequest) -> HttpResponseBase:
    return failure(request, HTTPStatus.INTERNAL_SERVER_ERROR)


def for_players(view: View) -> View:
    """Wrap a page's view so that a refusal is explained in a player's words, and not by its English `detail`."""

    @wraps(view)
    def explaining(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, *args, **kwargs)
        except Exception as error:
            if not (refusal := refusal_for(error)):
                raise
            response = failure(request, refusal.status)
            if refusal.retry_after:
                response["Retry-After"] = refusal.retry_after
            return response

    return explaining


@translated
def failure(request: HttpRequest, status: int) -> HttpResponse:
    """Explain an HTTP error in a player's words. It reads nothing from the database, which may be what has failed."""
    if status == HTTPStatus.NOT_FOUND:
        heading, explanation = gettext("Not found"), gettext("There is no such page.")
    elif status == HTTPStatus.TOO_MANY_REQUESTS:
        heading, explanation = gettext("Too many requests"), gettext("Wait a minute, and then reload this page.")
    else:
        heading = gettext("This page cannot be shown")
        explanation = gettext("Something is wrong on our side. Try again later.")
    context = {
        "heading": heading,
        "explanation": explanation,
        "is_in_admin": request.path.startswith("/admin/"),
        "query": _language_query(request),
    }
    return HttpResponse(render_to_string("failure.html", context), status=status)


def _language_query(request: HttpRequest) -> str:
    """Return the query that makes a link keep the language that this page's address asks for."""
    language = request.GET.get("lang")
    return f"?{urlencode({'lang': language})}" if language else ""
