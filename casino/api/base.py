"""What every route shares: who may call it, and how its answer or refusal is sent."""

from contextlib import ExitStack
from typing import Any, ClassVar
from uuid import UUID

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.functional import cached_property
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from casino.api import problems, reading
from casino.api.turns import turn_of
from casino.core import logs, rates
from casino.core.refusals import MethodNotAllowed, Unauthenticated
from casino.players import credentials
from casino.players.operator_keys import is_operator_key


def answer(body: object, status: int = 200) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(body), status=status, content_type="application/json")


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
        return reading.read_body(form, self.raw_body)

    @cached_property
    def raw_body(self) -> bytes:
        return reading.raw_body(self.request)

    def query(self, form: type[Serializer[Any]]) -> dict[str, Any]:
        return reading.validated(form, self.request.GET.dict())

    def idempotency_key(self) -> str:
        return reading.idempotency_key(self.request)

    def bearer_token(self) -> str:
        return reading.bearer_token(self.request)


class PlayerView(PublicView):
    security_scheme = "playerToken"
    player_id: UUID

    def authenticate(self) -> None:
        self.take_turn()
        self.identify()

    def take_turn(self) -> None:
        """Reads have a line of their own, so that a locked wallet can still be looked at."""
        token, is_read = self.bearer_token(), self.request.method == "GET"
        if not is_read:
            _ = self.raw_body  # first, or one that never arrives would hold up its own retry
        self._held.enter_context(turn_of((token, is_read)))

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
        if not is_operator_key(self.bearer_token()):
            raise Unauthenticated("This is not an operator key. `casino operator-key NAME` makes one.")
