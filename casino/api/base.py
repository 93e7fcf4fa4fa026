"""What every route shares: admission, then authentication, then its handler.

A handler that is a coroutine runs on the event loop, and must not block. Any other runs in a thread.
"""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from inspect import iscoroutinefunction
from typing import Any, ClassVar
from uuid import UUID

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from casino.api import admission, problems, request_parsing, serializers
from casino.core import clock, logs, rates
from casino.core.batches import Batches
from casino.core.refusals import MethodNotAllowed, Unauthenticated
from casino.core.threads import in_thread
from casino.players import credentials
from casino.players.credentials import Identity
from casino.players.models import OperatorKey, Scope
from casino.players.operator_keys import find_operator_key, require_scope

_tokens = Batches(credentials.players_of)
_optional_tokens = Batches(partial(credentials.players_of, is_use=False))  # these do not keep a session alive


def answer(body: object, status: int = 200) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(body), status=status, content_type="application/json")


async def identity_of(token: str) -> Identity:
    if (identity := await _tokens.ask(token)) is None:
        raise Unauthenticated("This is not a player's token, or its session has ended. Sign in again.")
    logs.note(player_id=identity.player_id)
    return identity


class PublicView(APIView):
    security_scheme: ClassVar[str | None] = None
    is_token_optional: ClassVar[bool] = False
    is_costly: ClassVar[bool] = False  # for work that anyone may ask for, and that takes far longer than a bet
    share: ClassVar[int] = admission.ADDRESS_SHARE
    known_player: UUID | None = None  # whose token came with a request that needs none
    view_is_async = False  # or Django would refuse a view that has handlers of both kinds

    async def dispatch(self, request: HttpRequest, raw_body: bytes, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        """In place of DRF's, which negotiates and wraps. Here every answer is JSON, whatever was asked for."""
        self.raw_body, method = raw_body, (request.method or "").lower()
        if method == "options" or not (method in self.http_method_names and hasattr(self, method)):
            return self._allowed_methods_answer()
        if "round_id" in kwargs:
            logs.note(round_id=kwargs["round_id"])
        handler = partial(getattr(self, method), request, **kwargs)
        async with self._slot() as self.slot:
            try:
                await self.authenticate()
            except Unauthenticated:
                await in_thread(rates.count, "wrong tokens", rates.address_of(request))
                raise
            self._refuse_undeclared_input(handler.func)
            response: HttpResponseBase = await (handler() if iscoroutinefunction(handler) else self.slot.run(handler))
        if isinstance(response, StreamingHttpResponse) and not response.is_async:
            response.streaming_content = admission.download_parts(iter(response), rates.address_of(request))
        return response

    def _refuse_undeclared_input(self, handler: object) -> None:
        """Refuse the fields of a query or a body for which `openapi.route` has declared no form.

        A handler reads the forms that it has declared itself, with `query` and `body`.
        """
        if self.request.META["QUERY_STRING"] and not getattr(handler, "takes_query", False):
            self.query(serializers.NoQuery)
        if self.raw_body and not getattr(handler, "takes_body", False):
            self.body(serializers.NoBody)

    def _slot(self) -> admission.Slot:
        if self.is_costly or len(self.raw_body) > admission.COSTLY_BODY_BYTES:
            return admission.Slot(admission.COSTLY, rates.address_of(self.request), 1)
        return admission.Slot(admission.API, self.caller(), self.share)

    def caller(self) -> Hashable:
        """Whose share of the server the request counts against."""
        return rates.address_of(self.request)

    async def authenticate(self) -> None:
        """Refuse a caller who may not use this route. One who sends a player's token is counted as that player."""
        with suppress(Unauthenticated):
            if identity := await _optional_tokens.ask(self.bearer_token()):
                self.known_player = identity.player_id
        await in_thread(rates.count_public, self.request, self.known_player)

    def body(self, form: type[Serializer[Any]]) -> dict[str, Any]:
        with self.slot.counting_cpu():
            return request_parsing.read_body(form, self.raw_body, self.request.META.get("HTTP_CONTENT_ENCODING", ""))

    def query(self, form: type[Serializer[Any]]) -> dict[str, Any]:
        return request_parsing.read_query(form, self.request.GET)

    def idempotency_key(self) -> str:
        return request_parsing.idempotency_key(self.request)

    def bearer_token(self) -> str:
        return request_parsing.bearer_token(self.request)

    def _allowed_methods_answer(self) -> HttpResponse:
        allowed = ", ".join(self.allowed_methods)
        if self.request.method == "OPTIONS":
            return HttpResponse(status=204, headers={"Allow": allowed})
        response = problems.respond(MethodNotAllowed(f"This route takes {allowed}."))
        response["Allow"] = allowed
        return response


class PlayerView(PublicView):
    security_scheme = "playerToken"
    share = admission.TOKEN_SHARE
    identity: Identity
    player_id: UUID

    def caller(self) -> Hashable:
        """Reads are counted apart, so that a locked wallet can still be looked at."""
        return self.bearer_token(), self.request.method == "GET"

    async def authenticate(self) -> None:
        self.identity = await identity_of(self.bearer_token())
        self.player_id = self.identity.player_id


class OperatorView(PublicView):
    security_scheme = "operatorKey"
    scopes: ClassVar[dict[str, Scope]]  # that a key needs, by method
    operator_key: OperatorKey

    def caller(self) -> Hashable:
        return ("operator key", self.bearer_token())

    async def authenticate(self) -> None:
        if not (key := await in_thread(find_operator_key, self.bearer_token(), clock.now())):
            raise Unauthenticated("This is not an operator key. `casino operator-key NAME` makes one.")
        require_scope(key, self.scopes["GET" if self.request.method == "HEAD" else self.request.method or ""])
        self.operator_key = key
