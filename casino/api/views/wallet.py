"""A player's coins."""

from django.http import HttpRequest, HttpResponse

from casino.api import schemas, serializers
from casino.api.base import PlayerView, answer
from casino.api.openapi import route
from casino.api.pagination import page
from casino.api.retries import RETRY_KEY, retry_key
from casino.core import clock
from casino.core.refusals import (
    AlreadyClaimed,
    Forbidden,
    IdempotencyKeyReused,
    PlayerBlocked,
    SelfExcluded,
    WalletUnavailable,
)
from casino.core.threads import in_thread
from casino.integrations.wallets.betting import refresh_balance
from casino.players.coins import claim_daily_bonus
from games.rounds.queries import balance_and_coins_in_play
from ledger.models import MIRRORING, Kind, Transfer
from ledger.queries import movements


class Wallet(PlayerView):
    @route("get_wallet", {200: schemas.Wallet}, refuses=[PlayerBlocked, WalletUnavailable])
    async def get(self, request: HttpRequest) -> HttpResponse:
        """Your balance in the session's currency, and what is staked on open rounds. An operator's wallet is asked."""
        currency = self.identity.currency
        if self.identity.wallet_token is not None:
            self.slot.release()
            await refresh_balance(self.identity)
        return answer(schemas.Wallet(*await in_thread(balance_and_coins_in_play, self.player_id, currency), currency))


class Entries(PlayerView):
    @route("list_entries", {200: schemas.Page[schemas.Entry]}, parameters=[serializers.Paging])
    def get(self, request: HttpRequest) -> HttpResponse:
        """Every change to your balance, newest first."""
        transfers = movements().filter(wallet_id=self.identity.wallet_id).exclude(kind__in=MIRRORING)
        query, is_kept_here = self.query(serializers.Paging), self.identity.wallet_token is None
        return answer(
            page(request, transfers, "-seq", query, lambda rows: [_entry(each, is_kept_here) for each in rows])
        )


class DailyBonus(PlayerView):
    @route(
        "claim_daily_bonus",
        {201: schemas.Claimed},
        parameters=[RETRY_KEY],
        refuses=[AlreadyClaimed, Forbidden, IdempotencyKeyReused, PlayerBlocked, SelfExcluded],
    )
    def post(self, request: HttpRequest) -> HttpResponse:
        """Free coins, once in each UTC day."""
        claimed = claim_daily_bonus(
            player_id=self.player_id, currency=self.identity.currency, key=retry_key(self), now=clock.now()
        )
        return answer(schemas.Claimed(*claimed), 201)


def _entry(transfer: Transfer, is_kept_here: bool) -> schemas.Entry:
    kind = Kind.PAYOUT if transfer.kind == Kind.FREE_PAYOUT else transfer.kind
    return schemas.Entry(
        transfer.id,
        kind,
        transfer.change,
        transfer.balance if is_kept_here else None,
        transfer.round,
        transfer.created_at,
    )
