"""The one place where a refusal becomes a problem document (RFC 9457)."""

from http import HTTPStatus

import msgspec
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse

from casino.core import logs
from casino.core.failures import refusal_for
from casino.core.refusals import Invalid, Refusal

MEDIA_TYPE = "application/problem+json"


def respond(refusal: Refusal) -> HttpResponse:
    response = _problem(refusal.status, refusal.code, refusal.detail, refusal.facts)
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    return response


def respond_or_raise(error: Exception) -> HttpResponse:
    if refusal := refusal_for(error):
        return respond(refusal)
    raise error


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
