"""A player's own limits, and self-exclusion."""

from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PlayerView
from casino.api.openapi import route
from casino.core import clock
from casino.core.refusals import NotFound
from casino.players import accounts, limits
from casino.players.models import LimitKind, Period

_KIND_AND_PERIOD = [
    OpenApiParameter(name, str, OpenApiParameter.PATH, enum=choices)
    for name, choices in (("kind", LimitKind.values), ("period", Period.values))
]


class Limits(PlayerView):
    @route("list_limits", {200: schemas.Page[limits.Limit]})
    def get(self, request: Request) -> Response:
        """Those in force on minutes and in the session's currency, with how much of each you have used."""
        in_force = limits.limits_of(self.identity.player_id, clock.now(), self.identity.currency)
        return Response(schemas.Page(in_force, None))


class OneLimit(PlayerView):
    @route("set_limit", {200: limits.Limit}, body=serializers.SetLimit, parameters=_KIND_AND_PERIOD)
    def put(self, request: Request, kind: str, period: str) -> Response:
        """A tighter limit holds at once. A looser one, or none, is `pending` for 24 hours."""
        if kind not in LimitKind.values or period not in Period.values:
            raise NotFound(f"The kinds are {', '.join(LimitKind.values)}, and the periods {', '.join(Period.values)}.")
        player_id, currency, amount = self.identity.player_id, self.identity.currency, self.validated_body["amount"]
        limit = limits.set_limit(
            player_id=player_id, kind=kind, period=period, amount=amount, currency=currency, now=clock.now()
        )
        return Response(limit)


class SelfExclusion(PlayerView):
    @route("exclude_self", {201: schemas.Exclusion}, body=serializers.ExcludeSelf)
    def post(self, request: Request) -> Response:
        """Stops your bets and daily coins. Nobody can shorten it. An open bonus can still be finished."""
        until = accounts.exclude(player_id=self.identity.player_id, days=self.validated_body["days"], now=clock.now())
        return Response(schemas.Exclusion(until), 201)
