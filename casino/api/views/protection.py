"""Limits, self-exclusion, blocks and a player's data: on the player's own routes, and on the operator's."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PlayerView
from casino.api.openapi import route
from casino.api.views.operator import BrandView, player_responses
from casino.core import clock, rates
from casino.core.refusals import NotFound, PlayerBlocked, WrongState
from casino.players import accounts, limits
from casino.players.models import FOR_GOOD, LimitKind, Period, Player, Scope, Status
from verification.exports import player_data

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
        _require_known(kind, period)
        player_id, currency, amount = self.identity.player_id, self.identity.currency, self.validated_body["amount"]
        limit = limits.set_limit(
            player_id=player_id, kind=kind, period=period, amount=amount, currency=currency, now=clock.now()
        )
        return Response(limit)


class SelfExclusion(PlayerView):
    @route("exclude_self", {201: schemas.Exclusion}, body=serializers.ExcludeSelf)
    def post(self, request: Request) -> Response:
        """Stops your bets and daily coins. Nobody can shorten it. An open bonus can still be finished."""
        return _exclude(self.identity.player_id, self.validated_body)


class Data(PlayerView):
    @route("download_my_data", {200: player_data.PlayerData})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Everything that is stored about you, except staff's own notes, as one file."""
        rates.count("exports", self.identity.player_id)
        return player_data.as_download(Player.objects.get(id=self.identity.player_id), staff=None, now=clock.now())


class PlayersLimits(BrandView):
    scopes = {"GET": Scope.READ}

    @route("list_limits_of_player", {200: schemas.Page[limits.Limit]})
    def get(self, request: Request, player_id: UUID) -> Response:
        """A player's limits on minutes and in every currency, with how much of each is used."""
        return Response(schemas.Page(limits.limits_of(self.player(player_id).id, clock.now()), None))


class PlayersLimit(BrandView):
    scopes = {"PUT": Scope.PLAYERS}

    @route(
        "set_limit_of_player",
        {200: limits.Limit},
        body=serializers.SetPlayersLimit,
        parameters=_KIND_AND_PERIOD,
        refuses=[PlayerBlocked],
    )
    def put(self, request: Request, player_id: UUID, kind: str, period: str) -> Response:
        """Sets a player's limit. A tighter limit holds at once, and a looser one is `pending` for 24 hours."""
        _require_known(kind, period)
        limit = limits.set_limit(
            player_id=self.player(player_id).id,
            kind=kind,
            period=period,
            amount=self.validated_body["amount"],
            currency=self.operator_key.brand.currency(self.validated_body.get("currency")).code,
            staff=str(self.operator_key),
            now=clock.now(),
        )
        return Response(limit)


class PlayersExclusion(BrandView):
    scopes = {"POST": Scope.PLAYERS}

    @route("exclude_player", {201: schemas.Exclusion}, body=serializers.ExcludeSelf, refuses=[WrongState])
    def post(self, request: Request, player_id: UUID) -> Response:
        """Passes on a self-exclusion that the player asked for on your site. It can only lengthen one."""
        return _exclude(self.player(player_id).id, self.validated_body, staff=str(self.operator_key))


class PlayersStatus(BrandView):
    scopes = {"PUT": Scope.PLAYERS}

    @route("set_status_of_player", {200: schemas.OperatorsPlayer}, body=serializers.SetStatus, refuses=[WrongState])
    def put(self, request: Request, player_id: UUID) -> Response:
        """Blocks a player from bets and free coins, or lifts the block. It does not lift a self-exclusion."""
        body, staff = self.validated_body, str(self.operator_key)
        status, reason = Status(body["status"]), body["reason"]
        accounts.set_status(
            player_id=self.player(player_id).id, status=status, staff=staff, reason=reason, now=clock.now()
        )
        return Response(player_responses([self.player(player_id)])[0])


class PlayersData(BrandView):
    scopes = {"GET": Scope.READ}

    @route("download_data_of_player", {200: player_data.PlayerData})
    def get(self, request: Request, player_id: UUID) -> StreamingHttpResponse:
        """Everything that is stored about a player, including staff's notes, as one file."""
        return player_data.as_download(self.player(player_id), staff=str(self.operator_key), now=clock.now())


def _require_known(kind: str, period: str) -> None:
    if kind not in LimitKind.values or period not in Period.values:
        raise NotFound(f"The kinds are {', '.join(LimitKind.values)}, and the periods {', '.join(Period.values)}.")


def _exclude(player_id: UUID, body: dict[str, Any], staff: str | None = None) -> Response:
    now = clock.now()
    asked = FOR_GOOD if body.get("permanent") else now + timedelta(days=body["days"])
    until = accounts.exclude(player_id=player_id, until=asked, staff=staff, now=now)
    return Response(schemas.Exclusion(until, permanent=until == FOR_GOOD), 201)
