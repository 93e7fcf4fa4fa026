"""Manages debts, which are the wins and rollbacks that an operator's wallet has yet to take."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Case, Q, QuerySet, Sum, Value, When

from casino.core import clock, staff_log
from casino.core.refusals import WrongState
from casino.integrations import publishing
from casino.integrations.models import Debt, Delivery
from casino.integrations.settlements import settlements_of
from casino.players.brands import Book, Confinement, books_of, within
from casino.players.models import Account
from games.rounds.models import DebitStatus, WalletDebit
from ledger import operations as ledger
from ledger.currencies import wallet_id_of
from ledger.models import Kind

OVERDUE = timedelta(hours=24)


def waiting(confinement: Confinement = None) -> QuerySet[Delivery]:
    """Return the wins and rollbacks that wallets have yet to take. Any still in the commit log are published first."""
    publishing.catch_up(clock.now())
    return Delivery.objects.filter(within(confinement, "endpoint__brand"), type__in=Debt.values)


def owed(confinement: Confinement = None) -> dict[Book, int]:
    """Total the wins that wallets have yet to take. An account that mirrors an operator's holds exactly those."""
    accounts = Account.objects.filter(within(confinement, "player__brand"), reported_balance__isnull=False)
    books = accounts.filter(wallet__balance__gt=0).values_list("player__brand", "currency")
    sums = books.annotate(Sum("wallet__balance"))
    totals = {(brand, currency): int(total) for brand, currency, total in sums}
    return {book: totals[key] for book in books_of(confinement) if (key := (book.brand, book.currency.code)) in totals}


def stakes_to_roll_back(whose: Q) -> dict[tuple[str, str], int]:
    """Total the stakes whose rollbacks a wallet has yet to take, by brand and currency. They are not in the ledger."""
    books = WalletDebit.objects.filter(whose, status=DebitStatus.DEAD).values_list("player__brand", "currency")
    return {(brand, currency): int(total) for brand, currency, total in books.annotate(Sum("stake")) if total}


def settle(
    payouts: Mapping[UUID, tuple[UUID, int]], kind: Kind, now: datetime, *, unconfirmed: Collection[UUID] = ()
) -> None:
    """End these debits and clear what they left owed, unless another process already has.

    `payouts` gives each debit's wallet id and payout. The `unconfirmed` debits are those that the operator's wallet may
    have settled differently, and each becomes a finding. Call this inside a transaction.
    """
    if payouts:
        wallets = ledger.lock({wallet_id for wallet_id, _ in payouts.values()})
        ended = _end_debits(payouts, kind, unconfirmed)
        moves = [ledger.Move(payouts[key][0], kind, -payouts[key][1], key) for key in sorted(ended) if payouts[key][1]]
        ledger.post_sql(wallets, moves, now=now).run()


def _end_debits(debit_ids: Collection[UUID], kind: Kind, unconfirmed: Collection[UUID]) -> list[UUID]:
    """End those of these debits that are unfinished, and return their ids. The caller holds their wallets' locks."""
    unfinished = WalletDebit.objects.filter(id__in=debit_ids, status__in=[DebitStatus.OPENED, DebitStatus.DEAD])
    ended = list(unfinished.select_for_update(no_key=True).order_by("id").values_list("id", flat=True))
    once_taken = Case(
        When(id__in=unconfirmed, then=Value(DebitStatus.UNCONFIRMED)),
        When(status=DebitStatus.DEAD, then=Value(DebitStatus.ROLLED_BACK)),
        default=Value(DebitStatus.PAID),
    )
    status = DebitStatus.CLOSED if kind == Kind.CLOSED_DEBT else once_taken
    WalletDebit.objects.filter(id__in=ended).update(status=status, wallet_token="")
    return ended


def retry(*, debit_id: UUID, staff: str, reason: str, now: datetime) -> None:
    """Make a debit's win or rollback due at once, and record that in the staff log."""
    with transaction.atomic():
        if not waiting().filter(subject=debit_id).update(due_at=now):
            raise WrongState("Nothing is owed on this bet.")
        staff_log.record(staff=staff, action="Retried a call to a wallet", subject=debit_id, reason=reason, now=now)


def close(*, debit_id: UUID, staff: str, reason: str, now: datetime) -> bool:
    """Close a debt without sending it, and return whether it is closed.

    Where a second approval is required, the first operator's call only records the request, and returns False.
    """
    debt = waiting().filter(subject=debit_id)
    with transaction.atomic():
        debit = WalletDebit.objects.get(id=debit_id)
        ledger.lock([wallet_id := wallet_id_of(debit.player_id, debit.currency)])
        debit.refresh_from_db()
        if not debt.exists():
            raise WrongState("Nothing is owed on this bet.")
        if settings.SECOND_APPROVAL and not debit.closing:
            WalletDebit.objects.filter(id=debit_id).update(closing={"staff": staff, "reason": reason})
            staff_log.record(staff=staff, action="Asked to close a debt", subject=debit_id, reason=reason, now=now)
            return False
        if settings.SECOND_APPROVAL and debit.closing["staff"] == staff:
            raise WrongState("You asked to close it, so another operator must agree.")
        settlement = settlements_of([debit_id]).get(debit_id)
        payout = settlement.payout if settlement else 0
        settle({debit_id: (wallet_id, payout)}, Kind.CLOSED_DEBT, now)
        before = {debt.get().type: debit.unit.for_the_log(payout if debt.get().type == Debt.WIN else debit.stake)}
        debt.delete()
        staff_log.record(staff=staff, action="Closed a debt", subject=debit_id, reason=reason, before=before, now=now)
    return True
