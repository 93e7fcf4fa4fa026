"""Stores findings for staff, and the status that staff give each one."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction

from casino.core import staff_log
from casino.core.documents import digest
from verification import alerts
from verification.findings import Finding
from verification.models import AuditRun, FindingRow, FindingStatus

MOST_COUNTED = 10_000

_LONGEST_VALUE = 4000
_MENDED_BY_AN_INSTALL = ("engine_missing", "engine_failed")


def record(findings: Iterable[Finding], now: datetime) -> None:
    """Store each finding once, and send an alert for those that are new or have come back.

    History cannot be mended, so a resolved finding about history stays resolved while its values stay the same. Any
    other finding opens again when it is seen again.
    """
    by_fingerprint = {_fingerprint(each): each for each in findings}
    for fingerprint, finding in sorted(by_fingerprint.items()):
        values = {"expected": _storable(finding.expected), "recorded": _storable(finding.recorded)}
        what = {"code": finding.code, "round": finding.round, "detail": _storable(finding.detail)}
        latest = {**values, "mendable": finding.mendable, "last_seen_at": now}
        with transaction.atomic():
            row, is_new = FindingRow.objects.get_or_create(
                fingerprint=fingerprint, defaults={**what, **latest, "found_at": now}
            )
            same = FindingRow.objects.filter(id=row.id)
            is_back = row.status == FindingStatus.RESOLVED and (
                finding.mendable
                or finding.code in _MENDED_BY_AN_INSTALL
                or not same.filter(**values).exists()
                or AuditRun.objects.filter(started_at__gt=row.last_seen_at, finished_at__gt=row.last_seen_at).exists()
            )
            if is_back:
                latest["status"] = FindingStatus.OPEN
            same.update(**latest)
            if is_new or is_back:
                alerts.add(f"{row}: {_storable(finding.with_remedy)}")


def resolve_mended(findings: Iterable[Finding], *, staff: str, now: datetime) -> None:
    """Resolve those of these findings that the audit has kept, with a note that a rebuild has mended them."""
    for finding in findings:
        for finding_id in FindingRow.objects.filter(fingerprint=_fingerprint(finding)).values_list("id", flat=True):
            note = "Mended by rebuilding it from history."
            set_status(finding_id=finding_id, status=FindingStatus.RESOLVED, staff=staff, note=note, now=now)


def count_by_status() -> dict[str, int]:
    """Return how many findings have each status, counting no further than `MOST_COUNTED`."""
    rows = FindingRow.objects.order_by("status", "id").values("id")
    return {
        status: rows.filter(status__range=(status, status))[:MOST_COUNTED].count() for status in FindingStatus.values
    }


def set_status(*, finding_id: int, status: FindingStatus, staff: str, note: str, now: datetime) -> None:
    """Change a finding's status, and record the change and its note in the staff log."""
    row, subject = FindingRow.objects.filter(id=finding_id), subject_of(finding_id)
    action = "Reopened a finding" if status == FindingStatus.OPEN else f"{status.label} a finding"
    staff_log.change(row, {"status": status}, staff=staff, action=action, subject=subject, reason=note, now=now)


def subject_of(finding_id: int) -> str:
    """Return the name by which the staff log refers to a finding."""
    return f"finding {finding_id}"


def _fingerprint(finding: Finding) -> str:
    """Return what identifies a finding. Its values are left out, because they can change while it stays wrong."""
    return digest([finding.code, finding.round, _storable(finding.detail)])


def _storable(text: str) -> str:
    """Shorten and escape text so that PostgreSQL accepts it. A finding can quote altered history."""
    return text[:_LONGEST_VALUE].replace("\0", "\\0").encode(errors="backslashreplace").decode()
