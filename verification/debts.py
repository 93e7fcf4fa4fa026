"""Checking that no win is lost on its way to an operator's wallet, and telling staff of what is held up."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from casino.core.sql import array, run
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.settlements import settlements_sql
from casino.integrations.wallets import debts, wire
from games.rounds.models import DebitStatus, WalletDebit
from verification import alerts, finding_store
from verification.findings import Finding
from verification.models import FindingRow, FindingStatus

ALERT_AFTER = timedelta(minutes=1)
AT_A_TIME = 200

_UNCONFIRMED = "wallet_call_unconfirmed"

# In one statement, so that a win is seen either in the outbox or as taken.
_LOST = """
    SELECT id FROM rounds_round round WHERE id = ANY($1) AND settled_at IS NOT NULL AND NOT coalesce((
        SELECT CASE status
            WHEN 'opened' THEN EXISTS (SELECT FROM integrations_delivery WHERE subject = round.id AND type = 'win')
            WHEN 'paid' THEN EXISTS (
                SELECT FROM rounds_walletcall WHERE attempt = round.id AND kind = 'win' AND answer = 'RS_OK'
            )
            ELSE status IN ('closed', 'unconfirmed')  -- the second has a finding of its own
        END FROM rounds_attempt WHERE id = round.id
    ), false)
"""


def check_wins(round_ids: Sequence[UUID]) -> Iterator[Finding]:
    for (round_id,) in run(_LOST, array(round_ids)) if round_ids else ():
        yield Finding(
            "win_lost", round_id, "The operator's wallet has not taken its win, and none is waiting to be sent."
        )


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
    settlements = settlements_sql([each.id for each in debits]).run() if debits else {}
    for debit in debits:
        if settlement := settlements.get(debit.id):
            doubt = (
                f"This round was open at a restore, and has since paid {debit.unit.in_words(settlement.payout)}. "
                f"The wallet may already have applied its win, {wire.transaction_id(debit.id, wire.WIN)}, "
                "with another amount, and then ignored ours."
            )
        else:
            doubt = (
                f"This bet of {debit.unit.in_words(debit.stake)} was waiting for its stake at a restore, and has "
                "since been rolled back. It may already have been played, and the wallet may have applied its win, "
                f"{wire.transaction_id(debit.id, wire.WIN)}."
            )
        advice = f"Reconcile a statement from the wallet of {debit.player.brand_id} to see what it applied."
        yield Finding(_UNCONFIRMED, debit.id, f"{doubt} {advice}")


def still_unconfirmed(whose: Q) -> QuerySet[WalletDebit]:
    """Return the unconfirmed debits whose findings staff have yet to resolve, oldest first."""
    resolved = FindingRow.objects.filter(code=_UNCONFIRMED, round=OuterRef("id"), status=FindingStatus.RESOLVED)
    return WalletDebit.objects.filter(whose, ~Exists(resolved), status=DebitStatus.UNCONFIRMED).order_by("id")


def _not_reported(code: str, debit_field: str) -> Q:
    return ~Q(Exists(FindingRow.objects.filter(code=code, round=OuterRef(debit_field))))
