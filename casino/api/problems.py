"""Turning refusals and DRF's exceptions into problem documents (RFC 9457)."""

from http import HTTPStatus
from typing import Any

import msgspec
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from rest_framework import views
from rest_framework.exceptions import ValidationError
from rest_framework.serializers import as_serializer_error

from casino.core import logs
from casino.core.refusals import Invalid, Refusal

MEDIA_TYPE = "application/problem+json"

# The codes for DRF's own exceptions, by status.
_CODES = {401: "unauthenticated", 403: "forbidden", 404: "not_found", 429: "rate_limited"}


def respond(refusal: Refusal) -> HttpResponse:
    response = _problem(refusal.status, refusal.code, refusal.detail, refusal.facts)
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    return response


def exception_handler(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """Return the problem document for an exception that a view raised, or None if it is a fault in the server."""
    if isinstance(error, ValidationError):
        error = Invalid({name: _messages(found) for name, found in as_serializer_error(error).items()})
    if isinstance(error, Refusal):
        return respond(error)
    if (standard := views.exception_handler(error, context)) is None:
        return None
    code = _CODES.get(standard.status_code, getattr(error, "default_code", Invalid.code))
    response = _problem(standard.status_code, code, str(standard.data["detail"]), {})
    for name in standard.headers.keys() & {"WWW-Authenticate", "Retry-After"}:
        response[name] = standard[name]
    return response


def _messages(errors: Any) -> list[str]:
    """Flatten a field's errors. Those of a nested object name the inner field."""
    if isinstance(errors, dict):
        return [f"At {name}: {message}" for name, inner in errors.items() for message in _messages(inner)]
    return list(map(str, errors))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return respond(Invalid({"Host": ["This server does not go by that name. See CASINO_ALLOWED_HOSTS."]}))
    return respond(Invalid({"request": ["It is malformed or too large."]}))


def fault() -> HttpResponse:
    return _problem(500, "server_error", "The server has a fault, which it has logged.", {})


def _problem(status: int, code: str, detail: str, facts: dict[str, object]) -> HttpResponse:
    logs.note(code=code)
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    body |= {"code": code, "detail": detail, **facts}
    return HttpResponse(msgspec.json.encode(body), status=status, content_type=MEDIA_TYPE)
