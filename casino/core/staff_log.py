"""Recording what staff do. Entries name a player only by id, so that personal details can be erased."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from casino.core.models import StaffLogEntry

COMMAND_LINE = "(command line)"  # no member of staff can have this name


def record(
    *,
    staff: str,
    action: str,
    now: datetime,
    subject: object = "",
    reason: str = "",
    before: Mapping[str, object] | None = None,
    after: Mapping[str, object] | None = None,
) -> None:
    """Call it inside the transaction of the change that it describes."""
    StaffLogEntry.objects.create(
        at=now, staff=staff, action=action, subject=str(subject), reason=reason, before=before, after=after
    )


def change(
    row: QuerySet[Any],
    changes: Mapping[str, object],
    *,
    staff: str,
    action: str,
    reason: str,
    now: datetime,
    subject: object = "",
) -> None:
    """Update one row, and record the fields that this changed, if any."""
    with transaction.atomic():
        found = row.select_for_update(no_key=True).values(*changes).get()
        if before := {name: old for name, old in found.items() if old != changes[name]}:
            after = {name: changes[name] for name in before}
            row.update(**after)
            record(staff=staff, action=action, subject=subject, reason=reason, before=before, after=after, now=now)
