"""What every route shares: who is calling, reading the request, and writing the answer."""

import re
from contextlib import ExitStack
from typing import Any, ClassVar
from uuid import UUID

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseBase, UnreadablePostError
from django.utils import timezone
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from casino.api import problems
from casino.api.turns import turn_of
from casino.core import documents, logs, rates
from casino.core.refusals import IdempotencyKeyRequired, Invalid, MethodNotAllowed, TooLarge, Unauthenticated
from casino.players import credentials

MAX_BODY_BYTES = 64 * 1024
MAX_KEY_LENGTH = 255


def answer(body: object, status: int = 200) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(body), status=status, content_type="application/json")


def bearer_token(request: HttpRequest) -> str:
    match = re.fullmatch(r"(?i:bearer) +([!-~]+) *", request.META.get("HTTP_AUTHORIZATION", ""))
    if not match:
        raise Unauthenticated("Send the header Authorization: Bearer <token>.")
    return match[1]


def not_a_player() -> Unauthenticated:
    return Unauthenticated("This is not a player's token, or its session has ended. Sign in again.")


class PublicView(APIView):
    security_scheme: ClassVar[str | None] = None

    def dispatch(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        """In place of DRF's, which negotiates and wraps. Here every answer is JSON, whatever was asked for."""
        try:
            with ExitStack() as self._held:
                response = self._handle(request, **kwargs)
        except Exception as error:
            response = problems.respond_or_raise(error)
        response["Cache-Control"] = "no-store"
        if response.status_code == MethodNotAllowed.status or request.method == "OPTIONS":
            response["Allow"] = ", ".join(self.allowed_methods)
        return response

    def _handle(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        method = (request.method or "").lower()
        if not (method in self.http_method_names and hasattr(self, method)):
            raise MethodNotAllowed(f"This route takes {', '.join(self.allowed_methods)}.")
        if "round_id" in kwargs:
            logs.note(round_id=kwargs["round_id"])
        self.authenticate()
        response: HttpResponseBase = getattr(self, method)(request, **kwargs)
        return response

    def authenticate(self) -> None:
        """Refuse a caller who may not use this route."""
        rates.count_public(self.request)

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return HttpResponse(status=204)

    def body(self, form: type[Serializer[Any]]) -> dict[str, Any]:
        """The body is JSON whatever its Content-Type says. No cookie is ever trusted, so that is safe."""
        return read_body(form, self.raw_body())

    def query(self, form: type[Serializer[Any]]) -> dict[str, Any]:
        return _validated(form, self.request.GET.dict())

    def idempotency_key(self) -> str:
        key: str = self.request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip(" \t")
        if not key:
            raise IdempotencyKeyRequired("Send an Idempotency-Key header: any text that you use only once.")
        key = _header_text(key)
        if len(key) > MAX_KEY_LENGTH or not documents.is_text(key):
            raise Invalid({"Idempotency-Key": [f"Must be text of 1 to {MAX_KEY_LENGTH} characters."]})
        return key

    def bearer_token(self) -> str:
        return bearer_token(self.request)

    def raw_body(self) -> bytes:
        request = self.request
        # Django takes a body of unstated length for an empty one, but the server knows where it ends.
        unstated = not request.META.get("CONTENT_LENGTH") and request.META.get("wsgi.input_terminated")
        stream = request.META["wsgi.input"] if unstated else request
        raw = b""
        try:
            while len(raw) <= MAX_BODY_BYTES and (part := stream.read(MAX_BODY_BYTES + 1 - len(raw))):
                raw += part
        except UnreadablePostError:
            raise Invalid({"body": ["It ended early."]}) from None
        if len(raw) > MAX_BODY_BYTES:
            raise TooLarge("A request's body may have at most 64 KiB.")
        return raw


class PlayerView(PublicView):
    security_scheme = "playerToken"
    player_id: UUID

    def authenticate(self) -> None:
        self.take_turn()
        self.identify()

    def take_turn(self) -> None:
        """Reads have a line of their own, so that a locked wallet can still be looked at."""
        self._held.enter_context(turn_of((self.bearer_token(), self.request.method == "GET")))

    def end_turn(self) -> None:
        """Before a wait. Otherwise it ends with the request."""
        self._held.close()

    def identify(self) -> None:
        [player_id] = credentials.players_of([self.bearer_token()], timezone.now())
        if player_id is None:
            raise not_a_player()
        self.player_id = player_id
        logs.note(player_id=player_id)


class OperatorView(PublicView):
    security_scheme = "operatorKey"

    def authenticate(self) -> None:
        if not credentials.is_operator_key(self.bearer_token()):
            raise Unauthenticated("This is not an operator key. `casino operator-key NAME` makes one.")


def read_body(form: type[Serializer[Any]], raw: bytes) -> dict[str, Any]:
    try:
        document = documents.parse(raw) if raw.strip() else {}
    except documents.Unreadable as error:
        raise Invalid({"body": [str(error)]}) from None
    if not isinstance(document, dict):
        raise Invalid({"body": ["Must be a JSON object."]})
    if unfit := [name for name, value in document.items() if not _all_text([name, value])]:
        names = (name if documents.is_text(name) else "body" for name in unfit)
        raise Invalid({name: ["Must be valid Unicode without NUL."] for name in names})
    return _validated(form, document)


def _validated(form: type[Serializer[Any]], data: dict[str, Any]) -> dict[str, Any]:
    serializer = form(data=data)
    if not serializer.is_valid():
        raise Invalid({name: list(map(str, errors)) for name, errors in serializer.errors.items()})
    return dict(serializer.validated_data)


def _all_text(value: object) -> bool:
    if isinstance(value, dict):
        return _all_text([*value, *value.values()])
    if isinstance(value, list):
        return all(map(_all_text, value))
    return not isinstance(value, str) or documents.is_text(value)


def _header_text(value: str) -> str:
    """WSGI reads headers as Latin-1. Read as UTF-8, a key is the same text in `?key=`."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value
