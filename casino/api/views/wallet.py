"""A player's coins."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from casino.api import schemas, serializers
from casino.api.base import PlayerView, answer
from casino.api.openapi import route
from casino.api.paging import page
from casino.core.refusals import AlreadyClaimed, Forbidden, PlayerBlocked, SelfExcluded
from casino.players.coins import claim_daily_bonus
from games.rounds.queries import balance_and_coins_in_play
from ledger.models import Kind, Transfer
from ledger.queries import movements


class Wallet(PlayerView):
    @route("get_wallet", {200: schemas.Wallet})
    def get(self, request: HttpRequest) -> HttpResponse:
        """Your balance in the session's currency, and what is staked on open rounds."""
        currency = self.identity.currency
        return answer(schemas.Wallet(*balance_and_coins_in_play(self.player_id, currency), currency))


class Entries(PlayerView):
    @route("list_entries", {200: schemas.Page[schemas.Entry]}, parameters=[serializers.Paging])
    def get(self, request: HttpRequest) -> HttpResponse:
        """Every change to your balance, newest first."""
        transfers = movements().filter(wallet_id=self.identity.wallet_id)
        query = self.query(serializers.Paging)
        return answer(page(request, transfers, "-seq", query, lambda rows: list(map(_entry, rows))))


class DailyBonus(PlayerView):
    @route(
        "claim_daily_bonus", {201: schemas.Claimed}, refuses=[AlreadyClaimed, Forbidden, PlayerBlocked, SelfExcluded]
    )
    def post(self, request: HttpRequest) -> HttpResponse:
        """Free coins, once in each UTC day."""
        claimed = claim_daily_bonus(player_id=self.player_id, currency=self.identity.currency, now=timezone.now())
        return answer(schemas.Claimed(*claimed), 201)


def _entry(transfer: Transfer) -> schemas.Entry:
    kind = Kind.PAYOUT if transfer.kind == Kind.FREE_PAYOUT else transfer.kind
    return schemas.Entry(transfer.id, kind, transfer.change, transfer.balance, transfer.round, transfer.created_at)
