"""Keeping findings for staff, and what staff say of them."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction

from casino.core import staff_log
from casino.core.documents import digest
from verification import alerts
from verification.findings import Finding
from verification.models import AuditRun, FindingRow, FindingStatus

_LONGEST_VALUE = 4000
_MENDABLE = ("balance_mismatch", "round_row_mismatch", "report_mismatch", "engine_missing", "engine_failed")


def record(findings: Iterable[Finding], now: datetime) -> None:
    """History cannot be mended, so one that was resolved stays so while it stays the same. Otherwise it opens again."""
    by_fingerprint = {digest([each.code, each.round, _storable(each.detail)]): each for each in findings}
    for fingerprint, finding in sorted(by_fingerprint.items()):
        values = {"expected": _storable(finding.expected), "recorded": _storable(finding.recorded)}
        what = {"code": finding.code, "round": finding.round, "detail": _storable(finding.detail)}
        with transaction.atomic():
            row, is_new = FindingRow.objects.get_or_create(
                fingerprint=fingerprint, defaults={**what, **values, "found_at": now, "last_seen_at": now}
            )
            same = FindingRow.objects.filter(id=row.id)
            is_back = row.status == FindingStatus.RESOLVED and (
                finding.code in _MENDABLE
                or not same.filter(**values).exists()
                or AuditRun.objects.filter(started_at__gt=row.last_seen_at, finished_at__isnull=False).exists()
            )
            same.update(last_seen_at=now, **values, **({"status": FindingStatus.OPEN} if is_back else {}))
            if is_new or is_back:
                alerts.add(f"{row}: {_storable(str(finding))}")


def set_status(*, finding_id: int, status: FindingStatus, staff: str, note: str, now: datetime) -> None:
    row, subject = FindingRow.objects.filter(id=finding_id), subject_of(finding_id)
    action = "Reopened a finding" if status == FindingStatus.OPEN else f"{status.label} a finding"
    staff_log.change(row, {"status": status}, staff=staff, action=action, subject=subject, reason=note, now=now)


def subject_of(finding_id: int) -> str:
    return f"finding {finding_id}"


def _storable(text: str) -> str:
    """It can quote altered history."""
    return text[:_LONGEST_VALUE].replace("\0", "\\0").encode(errors="backslashreplace").decode()
