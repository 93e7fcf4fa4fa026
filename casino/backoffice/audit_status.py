"""Where the audit stands, for the front page and its own."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count

from casino.core import timings
from games.rules.faults import OutOfOrder
from verification import continuous_audit
from verification.models import AuditRun, Checkpoint, FindingRow, FindingStatus, Watch
from verification.monitor.verdicts import Verdict
from verification.monitor.watches import assess

BUSIEST = 3
LATE = timedelta(seconds=30)

# Any other finding is about how the system has run: a restore, a wrong clock, a late beacon or a game's missing code.
_FOR_ALL_OTHER_CODES = "The system runs smoothly"
_QUESTIONS = {
    "Rounds follow their rules": (
        "outcome_mismatch",
        "hash_chain_broken",
        "event_missing",
        "events_unreadable",
        "seed_mismatch",
        "spin_mismatch",
        "beacon_untrusted",
        "nonce_mismatch",
        "rules_mismatch",
        "grant_mismatch",
        "round_row_mismatch",
    ),
    "The books balance": (
        "balance_mismatch",
        "ledger_mismatch",
        "stake_mismatch",
        "payout_mismatch",
        "win_lost",
        "debt_overdue",
        "wallet_call_conflicts",
        "wallet_call_unconfirmed",
    ),
    "Games return what they should": ("return_alarm", "frequency_alarm", "return_too_low"),
    "History is as it was signed": (
        "checkpoint_mismatch",
        "checkpoint_missing",
        "checkpoint_forged",
        "not_covered",
        "totals_mismatch",
        "report_mismatch",
        "constraint_violated",
        "row_unreadable",
    ),
    _FOR_ALL_OTHER_CODES: (),
}


@dataclass(frozen=True, slots=True)
class AuditStatus:
    unresolved: dict[str, int]  # findings, by the question that they bear on
    open_findings: int
    can_judge_returns: bool
    backlog: continuous_audit.Backlog
    seconds_behind: int
    checkpoint: Checkpoint | None
    last_run: AuditRun | None

    @property
    def is_late(self) -> bool:
        return self.seconds_behind > LATE.total_seconds()


def current(now: datetime) -> AuditStatus:
    unresolved = dict.fromkeys(_QUESTIONS, 0)
    findings = FindingRow.objects.filter(status__in=[FindingStatus.OPEN, FindingStatus.ACKNOWLEDGED])
    for code, count in findings.values_list("code").annotate(Count("id")):
        question = next((question for question, codes in _QUESTIONS.items() if code in codes), _FOR_ALL_OTHER_CODES)
        unresolved[question] += count
    backlog = continuous_audit.backlog()
    return AuditStatus(
        unresolved=unresolved,
        open_findings=findings.filter(status=FindingStatus.OPEN).count(),
        can_judge_returns=any(map(_can_judge, Watch.objects.order_by("-looked_at_rounds")[:BUSIEST])),
        backlog=backlog,
        seconds_behind=int(timings.age(backlog.oldest, now)),
        checkpoint=Checkpoint.objects.order_by("number").last(),
        last_run=AuditRun.objects.exclude(finished_at=None).order_by("id").last(),
    )


def _can_judge(watch: Watch) -> bool:
    try:
        return assess(watch).verdict in (Verdict.FINE, Verdict.ALARM)
    except OutOfOrder:
        return False
