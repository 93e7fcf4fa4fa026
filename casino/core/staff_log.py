"""Recording what staff do. Entries name a player only by id, so that personal details can be erased."""

from collections.abc import Mapping
from datetime import datetime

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
