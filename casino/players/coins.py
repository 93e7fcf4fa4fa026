"""Coins that the house gives: the daily coins, and the operator's credits."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from casino.core import idempotency, staff_log
from casino.core.ids import new_id
from casino.core.refusals import AlreadyClaimed, Forbidden
from casino.players.house import house_settings
from casino.players.locking import lock_player
from casino.players.models import OperatorKey
from casino.players.queries import daily_bonus_available_at
from ledger import operations as ledger
from ledger.models import Kind, Transfer


def claim_daily_bonus(*, player_id: UUID, now: datetime) -> tuple[int, int]:
    """Returns the coins given and the new balance."""
    with transaction.atomic():
        lock_player(player_id).require_active(now)
        wallets = ledger.lock([player_id])
        now = wallets[player_id].time_of_next(now)
        if (available_at := daily_bonus_available_at(player_id, now)) > now:
            raise AlreadyClaimed(f"Today's coins are claimed. More come at {available_at:%Y-%m-%dT%H:%M:%SZ}.")
        amount = house_settings().daily_coins
        ledger.post(wallets, [ledger.Move(player_id, Kind.DAILY_BONUS, amount)], now=now)
    return amount, wallets[player_id].balance


def credit(*, player_id: UUID, amount: int, reason: str, key: str, by: OperatorKey | None, now: datetime) -> Transfer:
    """With no key, it is a command's doing."""
    if by and not by.moves_coins:
        raise Forbidden("This key cannot move coins until a second operator approves it, under Operator keys.")
    move = ledger.Move(player_id, Kind.CREDIT, amount, reason=reason, id=(transfer_id := new_id(now)))
    with transaction.atomic():
        status, wallets = lock_player(player_id), ledger.lock([player_id])
        keyed = idempotency.Keyed(idempotency.OPERATOR_SCOPE, key, ["credit", player_id, amount, reason])
        if not (earlier := idempotency.claim(keyed, transfer_id)):
            status.require_not_closed()
            ledger.post(wallets, [move], now=now)
            staff_log.record(
                staff=str(by or staff_log.COMMAND_LINE),
                action="Credited a player",
                subject=player_id,
                reason=reason,
                after={"amount": amount},
                now=now,
            )
        return Transfer.objects.select_related("wallet").get(id=earlier or transfer_id)
