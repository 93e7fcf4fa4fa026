"""Decides which month is next to be archived, and whether it can begin."""

from datetime import date, datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from casino.archive.models import Month, Stage
from casino.core import leases, partitions
from casino.core.database import query
from casino.core.ids import first_id, time_of
from casino.core.incidents import CLOCK_WRONG
from games.rounds.models import UNFINISHED_STATUSES, OpenRound, WalletDebit
from verification.checkpoints import bundles
from verification.models import FindingRow, FindingStatus

# A table that was empty at an upgrade can begin later than the others, so a month ends where all three are split.
_FIRST_END = "SELECT below FROM monthly_partitions() GROUP BY below HAVING count(*) = 3 ORDER BY below LIMIT 1"


class HeldUp(Exception):
    """Archiving cannot go on for now. The message tells staff why."""


def under_way() -> Month | None:
    return Month.objects.exclude(stage=Stage.DONE).order_by("below").first()


def give_up(candidates: QuerySet[Month]) -> bool:
    """Forget the files of those of these months that are still in PostgreSQL. Return whether there was one.

    The lock keeps another process from dropping a month between this look at it and its deletion.
    """
    with transaction.atomic():
        locked = list(candidates.filter(dropped_at=None).select_for_update())
        for month in locked:
            month.delete()
    return bool(locked)


def next_to_archive(now: datetime) -> Month | None:
    """Return the month that is being archived, or else begin the oldest that has left the hot window, if any has.

    A month whose rows have changed since its files were written is begun again. One that is in the hot window again,
    because the window has been widened or the clock put back, is given up.
    """
    if not settings.ARCHIVE_URL:
        return None
    newest_end = first_id(now - settings.HOT_WINDOW)
    if month := under_way():
        if month.dropped_at or (month.below <= newest_end and not month.is_disturbed):
            return month
        # A process that holds the lease may have been given a shorter window.
        same = Month.objects.filter(id=month.id)
        if not give_up(same if month.is_disturbed else leases.available(same, now)):
            return None
    if not ((below := _end_of_oldest()) and below <= newest_end):
        return None
    name = f"{time_of(below) - timedelta(days=1):%Y-%m}"
    return Month.objects.get_or_create(below=below, defaults={"name": name, "started_at": now})[0]


def next_due_on() -> date | None:
    """Return the day on which the oldest month in PostgreSQL leaves the hot window, if there is an archive."""
    below = _end_of_oldest() if settings.ARCHIVE_URL else None
    return (time_of(below) + settings.HOT_WINDOW).date() if below else None


def _end_of_oldest() -> UUID | None:
    return next((row[0] for row in query(_FIRST_END)), None)


def estimated_rows(month: Month) -> int:
    """Return PostgreSQL's estimate of a month's rounds and transfers, for a progress bar."""
    names = query(
        "SELECT name FROM monthly_partitions() WHERE below <= %s AND parent <> 'rounds_commit'", [month.below]
    )
    return sum(partitions.estimated_rows(name) for (name,) in names)


def require_finished(month: Month) -> None:
    """Raise `HeldUp` unless all that began in the month is over, and nothing in it is waiting to be mended."""
    if round_ := OpenRound.objects.filter(id__lt=month.below).first():
        raise HeldUp(f"Round {round_.id} is still open.")
    if debit := WalletDebit.objects.filter(id__lt=month.below, status__in=UNFINISHED_STATUSES).first():
        raise HeldUp(f"An operator's wallet is still owed something for bet {debit.id}.")
    unresolved = FindingRow.objects.exclude(status=FindingStatus.RESOLVED)
    if finding := unresolved.filter(round__gte=month.lowest, round__lt=month.below, mendable=True).first():
        raise HeldUp(f"{finding} has not been mended. Run `casino rebuild`.")
    if bundles.any_lack_totals():
        raise HeldUp("The history from before the last upgrade is still being added up.")


def require_trusted_store() -> None:
    """Raise `HeldUp` while the archive is in doubt, since a month's files are about to become its only copy."""
    if finding := FindingRow.objects.filter(status=FindingStatus.OPEN, code="archive_mismatch").first():
        raise HeldUp(f"{finding} says that the archive is damaged. Acknowledge it once the store can be trusted.")


def require_trusted_clock(now: datetime) -> None:
    """Raise `HeldUp` while the clock is in doubt, since a fast clock would make recent play look old."""
    doubts = FindingRow.objects.filter(status=FindingStatus.OPEN, code=CLOCK_WRONG)
    if finding := doubts.first():
        raise HeldUp(f"{finding} says that a clock was wrong. Acknowledge it once the time, {now:%Y-%m-%d}, is right.")
