"""Coins that move outside any round: the daily coins, and the operator's credits and debits."""

from datetime import UTC, datetime
from uuid import UUID

from django.db import transaction

from casino.core import idempotency, staff_log
from casino.core.days import day_of
from casino.core.ids import new_id
from casino.core.refusals import AlreadyClaimed, Forbidden
from casino.players import retry_keys
from casino.players.locking import lock_player
from casino.players.models import Brand, OperatorKey
from casino.players.queries import daily_bonus_available_at, daily_bonus_of
from casino.players.wallets import open_account
from ledger import history
from ledger import operations as ledger
from ledger.currencies import COIN
from ledger.models import Kind, Transfer


def claim_daily_bonus(
    *, player_id: UUID, currency: str = COIN, key: str | None = None, now: datetime
) -> tuple[int, int]:
    """Give the player today's coins, and return the amount given and the balance.

    A repeat with the same idempotency key gives nothing more, and returns the amount that the first request gave.
    """
    with transaction.atomic():
        status, transfer_id = lock_player(player_id), new_id(now)
        earlier = retry_keys.claim(
            player_id=player_id, operation="daily bonus", key=key, resource=transfer_id, request=currency
        )
        if not earlier:
            status.require_active(now)
            return _give_daily_bonus(player_id, currency, transfer_id, now)
    transfer = history.by_id([earlier])[earlier]  # It may be archived, so no lock is held for this.
    return transfer.change, transfer.wallet.balance


def _give_daily_bonus(player_id: UUID, currency: str, transfer_id: UUID, now: datetime) -> tuple[int, int]:
    """Post today's coins, and return the amount and the balance. The caller holds the player's lock."""
    brand = Brand.objects.get(players=player_id)
    if (amount := daily_bonus_of(brand, currency)) is None:
        raise Forbidden("There are no daily coins here.")
    wallets = ledger.lock([wallet_id := open_account(player_id, currency)])
    now = wallets[wallet_id].time_of_next(now)
    if (available_at := daily_bonus_available_at(brand, wallet_id, now)) > now:
        raise AlreadyClaimed(f"Today's coins are claimed. More come at {available_at:%Y-%m-%dT%H:%M:%SZ}.")
    days_ahead = (day_of(now, brand.zone) - day_of(now, UTC)).days
    move = ledger.Move(wallet_id, Kind.DAILY_BONUS, amount, id=transfer_id, days_ahead=days_ahead)
    ledger.post(wallets, [move], now=now)
    return amount, wallets[wallet_id].balance


def credit_or_debit(
    kind: Kind,
    *,
    player_id: UUID,
    amount: int,
    currency: str | None = None,
    reason: str,
    key: str,
    by: OperatorKey | None,
    now: datetime,
) -> Transfer:
    """With no operator key, it is a command's doing. A closed account can still be emptied."""
    with transaction.atomic():
        status, brand = lock_player(player_id), Brand.objects.get(players=player_id)
        status.require_balance_kept_here()
        unit = brand.currency(currency)
        wallets = ledger.lock([wallet_id := open_account(player_id, unit.code)])
        request = [kind.value, player_id, amount, reason, *[unit.code] * (unit.code != COIN)]
        keyed = idempotency.Keyed(brand.idempotency_scope, key, request)
        if not (earlier := idempotency.claim(keyed, transfer_id := new_id(now))):
            if kind == Kind.CREDIT:
                status.require_not_closed()
            change = amount if kind == Kind.CREDIT else -amount
            ledger.require_funds(wallets[wallet_id], -change, unit)
            ledger.post(wallets, [ledger.Move(wallet_id, kind, change, reason=reason, id=transfer_id)], now=now)
            staff_log.record(
                staff=str(by or staff_log.COMMAND_LINE),
                action=f"{kind.label}ed a player",
                subject=player_id,
                reason=reason,
                after={"amount": unit.for_the_log(amount)},
                now=now,
            )
            return Transfer.objects.select_related("wallet__account").get(id=transfer_id)
    return history.by_id([earlier])[earlier]  # It may be archived, so no lock is held for this.
