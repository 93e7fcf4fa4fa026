"""Checks that no win is lost on its way to an operator's wallet, and tells staff of deliveries that are held up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from casino.core import commit_log
from casino.core.models import LogKind
from casino.integrations.models import Debt, Delivery, Endpoint, EndpointKind
from casino.integrations.settlements import settlements_of
from casino.integrations.wallets import debts, wire
from games.rounds.events import FurtherStakeTaken, Record, further_stakes
from games.rounds.models import DebitStatus, RoundRow, WalletCall, WalletDebit
from verification import alerts, finding_store
from verification.findings import Finding
from verification.models import FindingRow, FindingStatus

ALERT_AFTER = timedelta(minutes=1)
AT_A_TIME = 200

_UNCONFIRMED = "wallet_call_unconfirmed"


def check_wins(round_ids: Sequence[UUID]) -> Iterator[Finding]:
    """Report those of these rounds that have settled, but whose win is neither taken nor waiting to be sent."""
    settled = set(RoundRow.objects.filter(id__in=round_ids, settled_at__isnull=False).values_list("id", flat=True))
    in_outbox = Delivery.objects.filter(subject=OuterRef("id"), type=Debt.WIN)
    taken = WalletCall.objects.filter(attempt=OuterRef("id"), kind=wire.WIN, answer=wire.OK)
    # This is one statement, so that a win which is being sent is seen either in the outbox or as taken.
    accounted_for = WalletDebit.objects.filter(
        Q(Exists(in_outbox), status=DebitStatus.OPENED)
        | Q(Exists(taken), status=DebitStatus.PAID)
        | Q(status__in=[DebitStatus.CLOSED, DebitStatus.UNCONFIRMED]),  # The second has a finding of its own.
        id__in=settled,
    )
    others = [str(round_id) for round_id in settled.difference(accounted_for.values_list("id", flat=True))]
    for round_id in sorted(commit_log.absent_from(commit_log.unpublished(), LogKind.ROUND, others)):
        detail = "The operator's wallet has not taken its win, and none is waiting to be sent."
        yield Finding("win_lost", UUID(round_id), detail)


def check_further_debits(histories: Mapping[UUID, Sequence[Record]]) -> Iterator[Finding]:
    """Report each of these rounds whose further stakes are not just those that the operator's wallet was asked for."""
    taken = defaultdict(list)
    debits = WalletDebit.objects.filter(adds_to__any=histories, status=DebitStatus.ADDED) if histories else ()
    for debit in debits:
        taken[debit.round_id].append(FurtherStakeTaken(debit.stake, debit.id))
    for round_id, records in histories.items():
        if Counter(played := further_stakes(records)) != Counter(taken[round_id]):
            amounts = (str([each.amount for each in stakes]) for stakes in (played, taken[round_id]))
            detail = "Its further stakes are not those that the operator's wallet took."
            yield Finding("stake_mismatch", round_id, detail, *amounts)


def report_held_up(now: datetime) -> bool:
    """Tell staff of wallets and webhooks that have stopped, and of calls that need a person.

    Return whether there may be more findings to record.
    """
    _alert_of_stopped_endpoints(now)
    findings = [*_overdue(now), *_conflicting(), *_unconfirmed()]
    finding_store.record(findings, now)
    return len(findings) >= AT_A_TIME


def _alert_of_stopped_endpoints(now: datetime) -> None:
    """Send one email for each time that a wallet stays down, or that a webhook says that it is gone."""
    down = Q(kind=EndpointKind.WALLET, brand__wallet_down_since__lt=now - ALERT_AFTER)
    stopped = Endpoint.in_use.filter(down | Q(gone_since__isnull=False))
    stopped_at = Coalesce("gone_since", "brand__wallet_down_since")
    for endpoint in stopped.filter(Q(alerted_at=None) | Q(alerted_at__lt=stopped_at)):
        if endpoint.gone_since:
            text = f"The webhook of {endpoint.brand_id} answered 410 Gone, so it is paused. Its items are kept."
        else:
            text = f"The wallet of {endpoint.brand_id} is down, so its bets are refused. {endpoint.last_error}"
        with transaction.atomic():
            Endpoint.objects.filter(id=endpoint.id).update(alerted_at=now)
            alerts.add(text)


def _overdue(now: datetime) -> Iterator[Finding]:
    """Find the wins and rollbacks that a wallet has not taken in a day."""
    overdue = debts.waiting().filter(_not_reported("debt_overdue", "subject"), created_at__lt=now - debts.OVERDUE)
    for debt in overdue.select_related("endpoint")[:AT_A_TIME]:
        detail = f"The wallet of {debt.endpoint.brand_id} has not taken its {debt.type} in a day."
        yield Finding("debt_overdue", debt.subject, detail, wire.OK, debt.last_error)


def _conflicting() -> Iterator[Finding]:
    """Find the calls whose transaction_uuid the wallet says that it has already applied, with other contents."""
    code = "wallet_call_conflicts"
    refused = debts.waiting().filter(_not_reported(code, "subject"), last_error=wire.DUPLICATE_TRANSACTION)
    for debt in refused.select_related("endpoint")[:AT_A_TIME]:
        detail = (
            f"The wallet of {debt.endpoint.brand_id} says that it has already applied the {debt.type} "
            f"{wire.transaction_id(debt.subject, debt.type)} with other contents, as can happen after a restore. "
            "Agree the difference with the operator, and then close the debt."
        )
        yield Finding(code, debt.subject, detail, wire.OK, debt.last_error)


def _unconfirmed() -> Iterator[Finding]:
    """Find the calls that were answered RS_OK after a restore, although the wallet may hold something else."""
    unreported = WalletDebit.objects.filter(_not_reported(_UNCONFIRMED, "id"), status=DebitStatus.UNCONFIRMED)
    debits = list(unreported.select_related("player__brand")[:AT_A_TIME])
    settlements = settlements_of([each.id for each in debits])
    for debit in debits:
        if settlement := settlements.get(debit.id):
            doubt = (
                f"This round was open at a restore, and has since paid {debit.unit.in_words(settlement.payout)}. "
                f"The wallet may already have applied its win, {wire.transaction_id(debit.id, wire.WIN)}, "
                "with another amount, and then ignored ours."
            )
        else:
            doubt = (
                f"This {'further stake' if debit.adds_to else 'bet'} of {debit.unit.in_words(debit.stake)} "
                f"was waiting for {'the wallet' if debit.adds_to else 'its stake'} at a restore, and has "
                "since been rolled back. It may already have been played, and the wallet may have applied its win, "
                f"{wire.transaction_id(debit.round_id, wire.WIN)}."
            )
        advice = f"Reconcile a statement from the wallet of {debit.player.brand_id} to see what it applied."
        yield Finding(_UNCONFIRMED, debit.id, f"{doubt} {advice}")


def still_unconfirmed(whose: Q) -> QuerySet[WalletDebit]:
    """Return the unconfirmed debits whose findings staff have yet to resolve, oldest first."""
    resolved = FindingRow.objects.filter(code=_UNCONFIRMED, round=OuterRef("id"), status=FindingStatus.RESOLVED)
    return WalletDebit.objects.filter(whose, ~Exists(resolved), status=DebitStatus.UNCONFIRMED).order_by("id")


def _not_reported(code: str, debit_field: str) -> Q:
    return ~Q(Exists(FindingRow.objects.filter(code=code, round=OuterRef(debit_field))))
