"""Dates as people and spreadsheets write them. One that could be two different days is never guessed at."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from casino.core.documents import Unreadable, quote

_TIME = (
    r"(?:[ T]+(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:\.[0-9]+)?)? ?(?P<half>[AP]M)? ?"
    r"(?P<zone>Z|UTC|(?P<sign>[+-])(?P<hours_off>[0-9]{2}):?(?P<minutes_off>[0-9]{2})?)?)?"
)
_YEAR_FIRST = re.compile(rf"([0-9]{{4}})[-/.]([0-9]{{1,2}})[-/.]([0-9]{{1,2}}){_TIME}", re.IGNORECASE)
_YEAR_LAST = re.compile(rf"([0-9]{{1,2}})[-/.] ?([0-9]{{1,2}})[-/.] ?([0-9]{{4}}){_TIME}", re.IGNORECASE)
_SHORT_YEAR = re.compile(rf"[0-9]{{1,2}}[-/. ]\w{{1,9}}[-/. ][0-9]{{2}}{_TIME}", re.IGNORECASE)
_WITH_A_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


def parse_date(cell: str, order: DateOrder | None) -> date:
    """Return the date in a cell, ignoring any time of day, or raise `Unreadable` with the cause.

    `order` is what the file's owner has said of dates such as 01/02/1990. Without it, such a date is refused.
    """
    if parts := _YEAR_FIRST.fullmatch(cell):
        readings = _real_dates([tuple(map(int, parts.group(1, 2, 3)))])
    elif parts := _YEAR_LAST.fullmatch(cell):
        first, second, year = map(int, parts.group(1, 2, 3))
        by_order = {DateOrder.DAY_FIRST: (year, second, first), DateOrder.MONTH_FIRST: (year, first, second)}
        readings = _real_dates([by_order[order]] if order else list(by_order.values()))
    else:
        return _with_a_named_month(cell)
    if not readings:
        as_said = f", if it is read {order.value.replace('-', ' ')}" if order and parts.re is _YEAR_LAST else ""
        raise Unreadable(f"there is no such day as {quote(cell)}{as_said}.")
    if len(readings) > 1:
        either = " or ".join(f"{each.day} {each:%B}" for each in sorted(readings))
        advice = "Write it as YYYY-MM-DD, or give the file's order of dates, with --dates or in the form."
        raise Unreadable(f"{quote(cell)} could be {either}. {advice}")
    return readings.pop()


def moment_in(cell: str, day: date) -> datetime | None:
    """Return the moment that a cell names, given the date that was read from it. Return None if it has no time zone."""
    parts = _YEAR_FIRST.fullmatch(cell) or _YEAR_LAST.fullmatch(cell)
    if not (parts and parts["zone"]):
        return None
    hour, minute, second, hours_off, minutes_off = (
        int(text or 0) for text in parts.group("hour", "minute", "second", "hours_off", "minutes_off")
    )
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    offset = timedelta(hours=hours_off, minutes=minutes_off) * (-1 if parts["sign"] == "-" else 1)
    return datetime.combine(day, time.min, UTC) + timedelta(hours=hour, minutes=minute, seconds=second) - offset


def _real_dates(candidates: list[tuple[int, ...]]) -> set[date]:
    found = set()
    for year, month, day in candidates:
        with suppress(ValueError):
            found.add(date(year, month, day))
    return found


def _with_a_named_month(cell: str) -> date:
    if _SHORT_YEAR.fullmatch(cell):
        raise Unreadable(f"the year in {quote(cell)} has only two digits. Write the date as YYYY-MM-DD.")
    words = " ".join(re.split(r"[-/.,\s]+", cell[:50]))
    for form in _WITH_A_NAMED_MONTH:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()  # noqa: DTZ007 (only the date is used)
    if cell.isdigit():
        raise Unreadable(f"{quote(cell)} is a number. Format its column as dates, or write it as YYYY-MM-DD.")
    raise Unreadable(f"{quote(cell)} is not a date. Write it as YYYY-MM-DD.")
