"""DRF's authentication classes. Each reads a bearer token, and puts it in `request.auth`."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, ClassVar

from django.http import HttpRequest
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from casino.api.admission import ADDRESS_SHARE, TOKEN_SHARE
from casino.api.request_parsing import bearer_token
from casino.core import clock, logs, rates
from casino.core.database import release_connection
from casino.core.refusals import Unauthenticated
from casino.players.credentials import Identity, players_of
from casino.players.models import OperatorKey
from casino.players.operator_keys import find_operator_key


class BearerAuthentication(BaseAuthentication):
    """Refuses a request that has no valid token, so that changing a view's permissions cannot open it to everyone."""

    security: ClassVar[list[dict[str, list[str]]]] = []  # the security requirements in the OpenAPI document
    share: ClassVar[int] = ADDRESS_SHARE  # how many of one caller's requests admission control lets in at once

    @staticmethod
    def caller(request: HttpRequest) -> Hashable:
        """Return whose share the request counts against. Admission control asks before the token has been checked."""
        return rates.address_of(request)

    def find_user(self, token: str) -> Any:
        """Return the value for `request.user`, or raise `Unauthenticated`."""
        raise NotImplementedError

    def authenticate(self, request: Request) -> tuple[Any, str] | None:
        token = bearer_token(request)
        try:
            try:
                return self.find_user(token), token
            finally:
                release_connection()  # what comes next may wait for Redis, or hash a password
        except Unauthenticated:
            rates.count("wrong tokens", rates.address_of(request))
            raise

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class PlayerAuthentication(BearerAuthentication):
    security, share = [{"playerToken": []}], TOKEN_SHARE

    @staticmethod
    def caller(request: HttpRequest) -> Hashable:
        """Count a token's reads apart from its writes, so that a player can still look at a locked wallet."""
        return bearer_token(request), request.method == "GET"

    def find_user(self, token: str) -> Identity:
        if (identity := players_of([token], clock.now())[0]) is None:
            raise Unauthenticated("This is not a player's token, or its session has ended. Sign in again.")
        logs.note(player_id=identity.player_id)
        return identity


class OptionalPlayerAuthentication(BearerAuthentication):
    """Authenticates public routes. A wrong token counts as no token, and a right one does not prolong its session."""

    def find_user(self, token: str) -> Identity | None:
        return players_of([token], clock.now(), is_use=False)[0]

    def authenticate(self, request: Request) -> tuple[Any, str] | None:
        with suppress(Unauthenticated):
            if (found := super().authenticate(request)) and found[0]:
                return found
        return None


class OperatorAuthentication(BearerAuthentication):
    security = [{"operatorKey": []}]

    @staticmethod
    def caller(request: HttpRequest) -> Hashable:
        return "operator key", bearer_token(request)

    def find_user(self, token: str) -> OperatorKey:
        if not (key := find_operator_key(token, clock.now())):
            raise Unauthenticated("This is not an operator key. `casino operator-key NAME` makes one.")
        return key
