"""Says how long it is since a full audit finished, and tells staff when one is taking too long."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, Q

from casino.core import timings
from verification import alerts
from verification.models import AuditRun

LONGEST_RUN = timedelta(days=1)


def seconds_since_last_full_audit(now: datetime) -> float:
    """Return the age of the last full audit to finish. Until one has finished, count from the start of the first."""
    finished_at = AuditRun.objects.aggregate(latest=Max("finished_at"))["latest"]
    return timings.age(finished_at or AuditRun.objects.values_list("started_at", flat=True).first(), now)


def alert_if_unfinished(now: datetime) -> None:
    """Send an alert when a full audit has run for a day without finishing, and again for each further day."""
    a_day_ago = now - LONGEST_RUN
    late = AuditRun.objects.filter(finished_at=None, started_at__lte=a_day_ago)
    with transaction.atomic():
        if run := late.filter(Q(alerted_at=None) | Q(alerted_at__lte=a_day_ago)).select_for_update().first():
            late.update(alerted_at=now)
            alerts.add(
                f"The full audit that started at {run.started_at:%Y-%m-%d %H:%M} UTC has not finished, and is "
                f"{run.done / (run.total or 1):.0%} done. Until it finishes, a change to older history would not be "
                "noticed. Read the audit worker's log, and add an audit worker if the log shows no error."
            )
