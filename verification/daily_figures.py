"""Reads a book's figures by its brand's days: the totals of each UTC day, with their shifts applied."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date

from django.db.models import DateField, F, Max, Value

from casino.core.days import ONE_DAY, days_from
from casino.players.brands import Book
from verification.calendars import calendar_of
from verification.models import CoinDay, CoinShift, GameDay, GameShift, PlayerDay
from verification.totals import FIGURES

SPAN_DAYS = 90  # read with one statement

Day = tuple[date, dict[str, Counter[str]]]
"""One of the brand's days, with the figures of each game or each kind of transfer. A missing figure is 0."""


def games(book: Book, first: date, last: date) -> Iterator[Day]:
    """Yield each day on which rounds settled, newest first, with each game's `FIGURES`."""
    return _days(book, first, last, GameDay, GameShift, ("game", *FIGURES))


def coins(book: Book, first: date, last: date) -> Iterator[Day]:
    """Yield each day on which coins moved, newest first, with the `coins` of each kind of transfer."""
    return _days(book, first, last, CoinDay, CoinShift, ("kind", "coins"))


def players(book: Book, first: date, last: date) -> Iterator[tuple[date, int]]:
    """Yield each day on which the brand's players bet, in any currency, newest first, with how many did."""
    if calendar := calendar_of(book):
        days = PlayerDay.objects.filter(calendar=calendar.id, day__range=(first, last)).order_by("-day")
        page = list(days[:SPAN_DAYS])
        while page:
            yield from ((row.day, row.players) for row in page)
            page = list(days.filter(day__lt=page[-1].day)[:SPAN_DAYS])


def _days(
    book: Book,
    first: date,
    last: date,
    totals_model: type[GameDay | CoinDay],
    shifts_model: type[GameShift | CoinShift],
    columns: tuple[str, ...],
) -> Iterator[Day]:
    calendar = calendar_of(book)
    totals = totals_model.objects.filter(book.totals)
    shifts = shifts_model.objects.filter(calendar=calendar.id if calendar else 0, currency=book.currency.code)

    def around(oldest: date, newest: date) -> tuple[date, date]:
        """Return the UTC days that can hold part of these days of the brand's."""
        return days_from(oldest, -1), days_from(newest, 1)

    while latest := totals.filter(day__range=around(first, last)).aggregate(day=Max("day"))["day"]:
        newest = min(last, days_from(latest, 1))
        oldest = max(first, days_from(newest, -SPAN_DAYS))
        # One statement reads both tables, so that a batch which is being audited is in both or in neither.
        rows = totals.filter(day__range=(oldest, newest)).annotate(source=Value(None, DateField()), target=F("day"))
        moved = shifts.filter(day__range=around(oldest, newest)).annotate(source=F("day"), target=F("brands_day"))
        wanted = ("source", "target", *columns)
        found = defaultdict[date, defaultdict[str, Counter[str]]](lambda: defaultdict(Counter))
        for source, target, name, *amounts in rows.values_list(*wanted).union(moved.values_list(*wanted), all=True):
            if source and abs(target - source) > ONE_DAY:  # Shifts are not signed, so a forged one must not go far.
                continue
            figures = dict(zip(columns[1:], map(int, amounts), strict=True))
            found[target][name].update(figures)
            if source:
                found[source][name].subtract(figures)
        for day in sorted((day for day in found if oldest <= day <= newest), reverse=True):
            if named := {name: figures for name, figures in sorted(found[day].items()) if any(figures.values())}:
                yield day, named
        if oldest == first:
            return
        last = days_from(oldest, -1)
