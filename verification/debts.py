"""Checking that no win is lost on its way to an operator's wallet, and telling staff of what is held up."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from casino.core.sql import array, run
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.wallets import debts
from verification import alerts, recording
from verification.findings import Finding
from verification.models import FindingRow

ALERT_AFTER = timedelta(minutes=1)
AT_A_TIME = 200

# In one statement, so that a win is seen either in the outbox or as taken.
_LOST = """
    SELECT id FROM rounds_round round WHERE id = ANY($1) AND settled_at IS NOT NULL AND NOT coalesce((
        SELECT CASE status
            WHEN 'opened' THEN EXISTS (SELECT FROM integrations_delivery WHERE subject = round.id AND type = 'win')
            WHEN 'paid' THEN EXISTS (
                SELECT FROM rounds_walletcall WHERE attempt = round.id AND kind = 'win' AND answer = 'RS_OK'
            )
            ELSE status = 'closed'
        END FROM rounds_attempt WHERE id = round.id
    ), false)
"""


def check_wins(round_ids: Sequence[UUID]) -> Iterator[Finding]:
    for (round_id,) in run(_LOST, array(round_ids)) if round_ids else ():
        yield Finding(
            "win_lost", round_id, "The operator's wallet has not taken its win, and none is waiting to be sent."
        )


def report_held_up(now: datetime) -> bool:
    """True if there may be more."""
    down = Endpoint.in_use.filter(kind=EndpointKind.WALLET, brand__wallet_down_since__lt=now - ALERT_AFTER)
    for endpoint in down.filter(Q(alerted_at=None) | Q(alerted_at__lt=F("brand__wallet_down_since"))):
        with transaction.atomic():
            Endpoint.objects.filter(id=endpoint.id).update(alerted_at=now)
            alerts.add(f"The wallet of {endpoint.brand_id} is down, so its bets are refused. {endpoint.last_error}")
    known = FindingRow.objects.filter(code="debt_overdue", round=OuterRef("subject"))
    overdue = debts.waiting().filter(~Exists(known), created_at__lt=now - debts.OVERDUE).select_related("endpoint")
    findings = [
        Finding(
            "debt_overdue",
            each.subject,
            f"The wallet of {each.endpoint.brand_id} has not taken its {each.type} in a day.",
            "RS_OK",
            each.last_error,
        )
        for each in overdue[:AT_A_TIME]
    ]
    recording.record(findings, now)
    return len(findings) == AT_A_TIME
