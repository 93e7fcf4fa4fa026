"""A player's own limits, and self-exclusion."""

from django.http import HttpRequest, HttpResponse
from drf_spectacular.utils import OpenApiParameter

from casino.api import schemas, serializers
from casino.api.base import PlayerView, answer
from casino.api.openapi import route
from casino.core import clock
from casino.core.refusals import NotFound
from casino.players import accounts, limits
from casino.players.models import LimitKind, Period

_WHICH = [
    OpenApiParameter(name, str, OpenApiParameter.PATH, enum=choices)
    for name, choices in (("kind", LimitKind.values), ("period", Period.values))
]


class Limits(PlayerView):
    @route("list_limits", {200: schemas.Page[limits.Limit]})
    def get(self, request: HttpRequest) -> HttpResponse:
        """Those in force on minutes and in the session's currency, with how much of each you have used."""
        return answer(schemas.Page(limits.limits_of(self.player_id, clock.now(), self.identity.currency), None))


class OneLimit(PlayerView):
    @route("set_limit", {200: limits.Limit}, body=serializers.SetLimit, parameters=_WHICH)
    def put(self, request: HttpRequest, kind: str, period: str) -> HttpResponse:
        """A tighter limit holds at once. A looser one, or none, is `pending` for 24 hours."""
        if kind not in LimitKind.values or period not in Period.values:
            raise NotFound(f"The kinds are {', '.join(LimitKind.values)}, and the periods {', '.join(Period.values)}.")
        amount, currency = self.body(serializers.SetLimit)["amount"], self.identity.currency
        return answer(
            limits.set_limit(
                player_id=self.player_id, kind=kind, period=period, amount=amount, currency=currency, now=clock.now()
            )
        )


class SelfExclusion(PlayerView):
    @route("exclude_self", {201: schemas.Exclusion}, body=serializers.ExcludeSelf)
    def post(self, request: HttpRequest) -> HttpResponse:
        """Stops your bets and daily coins. Nobody can shorten it. An open bonus can still be finished."""
        days = self.body(serializers.ExcludeSelf)["days"]
        return answer(schemas.Exclusion(accounts.exclude(player_id=self.player_id, days=days, now=clock.now())), 201)
