"""Calendar days in a time zone. A day runs from one midnight to the next, and so may have 23 or 25 hours."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import available_timezones

ONE_DAY = timedelta(days=1)

_LAST_DAY_IN_EVERY_ZONE = date.max - 2 * ONE_DAY
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@cache
def zone_names() -> list[str]:
    """Return the names of the IANA time zones, leaving out the entries that stand for no place."""
    return sorted(available_timezones() - {"localtime", "Factory"})


def day_of(moment: datetime, zone: tzinfo) -> date:
    return moment.astimezone(zone).date()


def start_of(day: date, zone: tzinfo) -> datetime:
    """Return the day's first moment, in UTC. Where the clocks skip midnight, that is the moment of the change."""
    return _EARLIEST if day == date.min else datetime.combine(day, time.min, zone).astimezone(UTC)


def last_second_of(day: date, zone: tzinfo) -> datetime:
    """Return when the day's last second begins, in UTC. Something that lasts until a date ends then."""
    return span_of_days(None, min(day, _LAST_DAY_IN_EVERY_ZONE), zone)[1].replace(microsecond=0)


def span_of_days(first: date | None, last: date | None, zone: tzinfo = UTC) -> tuple[datetime, datetime]:
    """Return the first moment of the first day and the last moment of the last. None stands for no limit."""
    start = start_of(first or date.min, zone)
    if last is None or last == date.max:
        return start, _LATEST
    return start, start_of(last + ONE_DAY, zone) - timedelta(microseconds=1)


def days_from(day: date, count: int) -> date:
    """Return the date so many days later, or earlier if the count is negative, stopping at the calendar's ends."""
    return date.fromordinal(min(max(day.toordinal() + count, 1), date.max.toordinal()))
