"""A player's ledger entries and daily coins. The balance is served by `casino.api.realtime.views`."""

from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PlayerView
from casino.api.openapi import OPTIONAL_IDEMPOTENCY_KEY, route
from casino.api.pagination import KeyPagination
from casino.api.request_parsing import optional_idempotency_key
from casino.core import clock
from casino.core.refusals import AlreadyClaimed, Forbidden, IdempotencyKeyReused, PlayerBlocked, SelfExcluded
from casino.players.coins import claim_daily_bonus
from ledger import history
from ledger.models import MIRRORING, Kind, Transfer


class Entries(PlayerView):
    @route("list_entries", {200: schemas.Page[schemas.Entry]}, query=serializers.Paging)
    def get(self, request: Request) -> Response:
        """Every change to your balance, newest first."""
        wallet_id, is_kept_here = self.identity.wallet_id, self.identity.wallet_token is None

        def transfers_after(seq: int | None, limit: int) -> list[Transfer]:
            hidden = (Kind.MINUTE, *MIRRORING)
            return history.page_of_wallet(wallet_id, limit, after=seq, newest_first=True, without=hidden)

        paginator = KeyPagination()
        transfers = paginator.paginate_with(transfers_after, Transfer._meta.get_field("seq"), self)
        return paginator.get_paginated_response([_entry(each, is_kept_here) for each in transfers])


class DailyBonus(PlayerView):
    @route(
        "claim_daily_bonus",
        {201: schemas.Claimed},
        parameters=[OPTIONAL_IDEMPOTENCY_KEY],
        refuses=[AlreadyClaimed, Forbidden, IdempotencyKeyReused, PlayerBlocked, SelfExcluded],
    )
    def post(self, request: Request) -> Response:
        """Free coins, once in each of your brand's days."""
        identity, key = self.identity, optional_idempotency_key(request)
        claimed = claim_daily_bonus(player_id=identity.player_id, currency=identity.currency, key=key, now=clock.now())
        return Response(schemas.Claimed(*claimed), 201)


def _entry(transfer: Transfer, is_kept_here: bool) -> schemas.Entry:
    kind = Kind.PAYOUT if transfer.kind in (Kind.FREE_PAYOUT, Kind.JACKPOT) else transfer.kind
    balance = transfer.balance if is_kept_here else None
    return schemas.Entry(transfer.id, kind, transfer.change, balance, transfer.round, transfer.created_at)
