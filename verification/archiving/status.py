"""How large the database is, how fast it grows, and what has been archived."""

from datetime import date, datetime, timedelta
from itertools import pairwise
from statistics import median

from django.conf import settings
from django.db.models import Sum
from msgspec import Struct

from casino.archive.models import DatabaseSize, Month
from casino.core.database import in_ranges, query
from games.rounds.models import RoundRow
from verification.archiving.months import next_due_on, under_way

DAYS_KEPT = 400
DAYS_OF_GROWTH = 7
COUNTED_AT_A_TIME = 200_000


class Status(Struct, frozen=True):
    url: str | None
    hot_days: int
    database_bytes: int
    growth_bytes_a_day: int | None  # null until the size has been measured on two whole days
    archived_months: int
    archived_rounds: int
    archived_transfers: int
    archived_bytes: int
    month_under_way: str | None
    stage: str | None
    held_up_by: str | None
    next_month_due_on: date | None


def current(now: datetime) -> Status:
    dropped, month = Month.objects.exclude(dropped_at=None), under_way()
    sums = dropped.aggregate(**{f"archived_{name}": Sum(name, default=0) for name in ("rounds", "transfers", "bytes")})
    return Status(
        url=settings.ARCHIVE_URL or None,
        hot_days=settings.HOT_WINDOW.days,
        database_bytes=database_bytes(),
        growth_bytes_a_day=_growth_a_day(now.date()),
        archived_months=dropped.count(),
        **{name: int(total) for name, total in sums.items()},
        month_under_way=month.name if month else None,
        stage=month.get_stage_display() if month else None,
        held_up_by=(month.held_up_by or None) if month else None,
        next_month_due_on=None if month else next_due_on(),
    )


def database_bytes() -> int:
    return int(query("SELECT pg_database_size(current_database())")[0][0])


def count_hot_rounds() -> int:
    """Count the rounds in PostgreSQL, a range at a time. This reads them all, so only the command does it."""
    return sum(part.count() for part in in_ranges(RoundRow.objects.all(), COUNTED_AT_A_TIME))


def note_size(now: datetime) -> None:
    """Record the database's size as today's, and forget the sizes of long ago."""
    DatabaseSize.objects.update_or_create(day=now.date(), defaults={"bytes": database_bytes()})
    DatabaseSize.objects.filter(day__lt=now.date() - timedelta(days=DAYS_KEPT)).delete()


def sizes(last: date, days: int) -> list[DatabaseSize]:
    """Return the sizes that were measured in so many days, oldest first."""
    return list(DatabaseSize.objects.filter(day__range=(last - timedelta(days=days - 1), last)).order_by("day"))


def _growth_a_day(today: date) -> int | None:
    """Return the median growth of the last whole days. A mean would be upset by the day on which a month is dropped."""
    measured = pairwise(sizes(today - timedelta(days=1), DAYS_OF_GROWTH + 1))
    growths = [(later.bytes - earlier.bytes) / (later.day - earlier.day).days for earlier, later in measured]
    return round(median(growths)) if growths else None
