"""The routes of the operator's own systems."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from casino.api import schemas, serializers
from casino.api.base import OperatorView, answer
from casino.api.openapi import IDEMPOTENCY_KEY, route
from casino.api.views.rounds import page_of_rounds
from casino.core.refusals import Forbidden, NotFound, PlayerBlocked, Underage
from casino.players import coins, credentials
from casino.players.models import Player
from games import onboarding
from games.rounds.schemas import Round


class Players(OperatorView):
    @route(
        "enrol_player", {200: schemas.Enrolled, 201: schemas.Enrolled}, body=serializers.EnrolPlayer, refuses=[Underage]
    )
    def post(self, request: HttpRequest) -> HttpResponse:
        """Makes a player with an empty wallet, or answers 200 with the one who already has this id."""
        player, is_new = onboarding.enrol(**self.body(serializers.EnrolPlayer), now=timezone.now())
        return answer(schemas.Enrolled(player.id, player.external_id), 201 if is_new else 200)


class OnePlayer(OperatorView):
    @route("get_player", {200: schemas.OperatorsPlayer})
    def get(self, request: HttpRequest, player_id: UUID) -> HttpResponse:
        """A player's balance and status."""
        player = _player(player_id)
        status = player.account_status(timezone.now())
        return answer(schemas.OperatorsPlayer(player.id, player.external_id, player.wallet.balance, status))


class Rounds(OperatorView):
    @route("list_rounds_of_player", {200: schemas.Page[Round]}, parameters=[serializers.RoundFilter])
    def get(self, request: HttpRequest, player_id: UUID) -> HttpResponse:
        """A player's rounds, newest first."""
        return answer(page_of_rounds(request, _player(player_id).id, self.query(serializers.RoundFilter)))


class Sessions(OperatorView):
    @route("start_session_for_player", {201: credentials.Token}, refuses=[PlayerBlocked])
    def post(self, request: HttpRequest, player_id: UUID) -> HttpResponse:
        """A token to hand to this player's game client."""
        return answer(credentials.start_session(player_id=_player(player_id).id, now=timezone.now()), 201)


class Credits(OperatorView):
    @route(
        "credit_player",
        {201: schemas.Credit},
        body=serializers.GiveCredit,
        parameters=[IDEMPOTENCY_KEY],
        refuses=[Forbidden, PlayerBlocked],
    )
    def post(self, request: HttpRequest, player_id: UUID) -> HttpResponse:
        """Adds coins to a player's wallet. All operator keys share one set of idempotency keys."""
        key, gift = self.idempotency_key(), self.body(serializers.GiveCredit)
        transfer = coins.credit(
            player_id=_player(player_id).id, key=key, by=self.operator_key, now=timezone.now(), **gift
        )
        return answer(schemas.Credit(transfer.id, transfer.amount, transfer.wallet.balance), 201)


def _player(player_id: UUID) -> Player:
    player = Player.objects.select_related("wallet").filter(id=player_id).first()
    if player is None:
        raise NotFound("There is no player with that id.")
    return player
