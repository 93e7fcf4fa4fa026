"""Correcting a balance by a new transfer, with a second operator's approval for a large one."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction

from casino.core import staff_log
from casino.core.ids import new_id
from casino.core.refusals import WrongState
from casino.players.locking import AccountStatus, lock_player
from casino.players.models import Adjustment, AdjustmentStatus, Status
from casino.players.wallets import open_account
from ledger import operations as ledger
from ledger.models import Kind

COUNTED_FOR = timedelta(hours=24)


def ask(
    *,
    player_id: UUID,
    amount: int,
    currency: str | None = None,
    even_if_closed: bool = False,
    staff: str,
    reason: str,
    now: datetime,
) -> Adjustment:
    """Those made alone for one account add up over a day, so a large one cannot be passed in pieces."""
    with transaction.atomic():
        currency = _lock(player_id, even_if_closed).currency(currency).code
        applied = Adjustment.objects.filter(player=player_id, currency=currency, status=AdjustmentStatus.APPLIED)
        alone = applied.filter(decided_by="", asked_at__gt=now - COUNTED_FOR)
        total = abs(amount) + sum(map(abs, alone.values_list("amount", flat=True)))
        adjustment = Adjustment(
            id=new_id(now),
            player_id=player_id,
            amount=amount,
            currency=currency,
            reason=reason,
            asked_by=staff,
            asked_at=now,
        )
        if settings.SECOND_APPROVAL and total > settings.ADJUSTMENT_THRESHOLD:
            _log(adjustment, "Asked for an adjustment", staff, reason, now, after={"amount": amount})
        else:
            _apply(adjustment, "Adjusted a balance", staff, reason, now)
        adjustment.save(force_insert=True)
    return adjustment


def decide(
    *, adjustment_id: UUID, approved: bool, even_if_closed: bool = False, staff: str, reason: str, now: datetime
) -> None:
    """Whoever asked for it may withdraw it, but not approve it."""
    with transaction.atomic():
        adjustment = Adjustment.objects.select_for_update().get(id=adjustment_id)
        if adjustment.status != AdjustmentStatus.WAITING:
            raise WrongState(f"It has already been {adjustment.status}.")
        if not approved:
            adjustment.status = AdjustmentStatus.REJECTED
            _log(adjustment, "Rejected an adjustment", staff, reason, now, before={"amount": adjustment.amount})
        elif staff == adjustment.asked_by and settings.SECOND_APPROVAL:
            raise WrongState("You asked for it, so another operator must approve it.")
        else:
            _lock(adjustment.player_id, even_if_closed)
            _apply(adjustment, "Approved an adjustment", staff, reason, now)
        adjustment.decided_by = staff
        adjustment.save()


def _lock(player_id: UUID, even_if_closed: bool) -> AccountStatus:
    if (status := lock_player(player_id)).status == Status.CLOSED and not even_if_closed:
        raise WrongState("This account is closed. Tick the box to adjust it anyway.")
    status.require_balance_kept_here()
    return status


def _apply(adjustment: Adjustment, action: str, staff: str, reason: str, now: datetime) -> None:
    wallets = ledger.lock([wallet_id := open_account(adjustment.player_id, adjustment.currency)])
    ledger.require_funds(wallets[wallet_id], -adjustment.amount, adjustment.unit)
    before = wallets[wallet_id].balance
    move = ledger.Move(wallet_id, Kind.ADJUSTMENT, adjustment.amount, reason=adjustment.reason, id=adjustment.id)
    ledger.post(wallets, [move], now=now)
    adjustment.status = AdjustmentStatus.APPLIED
    _log(adjustment, action, staff, reason, now, before={"balance": before}, after={"balance": before + move.change})


def _log(adjustment: Adjustment, action: str, staff: str, reason: str, now: datetime, **values: dict[str, int]) -> None:
    shown = {
        when: {name: adjustment.unit.for_the_log(amount) for name, amount in amounts.items()}
        for when, amounts in values.items()
    }
    staff_log.record(staff=staff, action=action, subject=adjustment.player_id, reason=reason, now=now, **shown)
