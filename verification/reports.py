"""Builds the reports, as rows for a page or a spreadsheet.

Each report is of one book, which is a brand and a currency. Days are in UTC, and the newest comes first.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import chain, groupby
from typing import Any, TypeVar

from django.db.models import Max, OuterRef, QuerySet, Subquery, Sum

from casino.core.database import in_pages, in_ranges
from casino.core.models import StaffLogEntry
from casino.integrations.staff_log import entries_within
from casino.players.brands import Book, Confinement
from casino.players.models import Player
from games.rounds.models import LARGE_WIN, RoundRow
from games.rounds.queries import placed_during, span_of_days
from ledger.models import MIRRORING, Kind
from verification.models import CoinDay, GameDay, PlayerDay

PAGE = 100
SPAN = timedelta(days=90)
RANGE_OF_WINS = 5000

Days = TypeVar("Days", GameDay, CoinDay)

Row = tuple[object, ...]
Rows = Iterator[Row]

_SOURCES: dict[str, str] = {
    Kind.WELCOME: "Welcome",
    Kind.DAILY_BONUS: "Daily",
    Kind.CREDIT: "Credits",
    Kind.DEBIT: "Debits",
    Kind.ADJUSTMENT: "Adjustments",
    Kind.STAKE: "Stakes",
    Kind.PAYOUT: "Payouts",
    Kind.FREE_PAYOUT: "Free rounds' payouts",
    Kind.FROM_OPERATOR: "From the operator's wallet",
    Kind.TO_OPERATOR: "To the operator's wallet",
    Kind.CLOSED_DEBT: "Debts closed",
}
_SHOWN_ONCE_USED = (Kind.DEBIT, Kind.FREE_PAYOUT, *MIRRORING)


@dataclass(frozen=True, slots=True)
class Query:
    """The period and the book that a report is asked for."""

    first: date
    last: date
    book: Book
    confinement: Confinement = None  # the brands that the reader may see

    def spans(self, model: type[Days], first: date | None = None) -> Iterator[QuerySet[Days]]:
        """Yield the book's rows for the period, newest first, in spans of days that one statement can read.

        `first` replaces the period's first day.
        """
        first, last = first or self.first, self.last
        rows = model.objects.filter(self.book.totals)
        while newest := rows.filter(day__range=(first, last)).aggregate(day=Max("day"))["day"]:
            oldest = newest - min(SPAN, newest - first)
            yield rows.filter(day__range=(oldest, newest))
            if oldest == first:
                return
            last = oldest - timedelta(days=1)

    def units(self, *amounts: int | Decimal | None) -> list[int | Decimal]:
        """Convert amounts from the currency's smallest unit into the units in which a report shows them."""
        return [self.book.currency.in_units(int(amount or 0)) for amount in amounts]


@dataclass(frozen=True, slots=True)
class Report:
    """A report's wording, and the functions that give its columns, its rows and any row of totals."""

    title: str
    note: str
    columns: Callable[[Book], tuple[str, ...]]
    rows: Callable[[Query], Rows]
    total: Callable[[Query], Row] | None = None


def _games(query: Query) -> Rows:
    for span in query.spans(GameDay):
        for row in span.filter(rounds__gt=0).order_by("-day", "game"):
            yield row.day, row.game, *_takings(query, row.rounds, int(row.staked), int(row.paid))


def _games_total(query: Query) -> Row:
    return "Total", "", *_takings(query, *_sums(query.spans(GameDay), "rounds", "staked", "paid"))


def _takings(query: Query, rounds: int, staked: int, paid: int) -> Row:
    """Return the rounds, the stakes, the payouts, the margin (GGR), and the margin as a percentage of the stakes."""
    return rounds, *query.units(staked, paid, staked - paid), _share(100 * (staked - paid), staked)


def _free_rounds(query: Query) -> Rows:
    for span in query.spans(GameDay):
        for row in span.filter(free_rounds__gt=0).order_by("-day", "game"):
            yield row.day, row.game, row.free_rounds, *query.units(row.free_staked, row.free_paid)


def _free_rounds_total(query: Query) -> Row:
    rounds, *amounts = _sums(query.spans(GameDay), "free_rounds", "free_staked", "free_paid")
    return "Total", "", rounds, *query.units(*amounts)


def _players(query: Query) -> Rows:
    days = PlayerDay.objects.filter(brand=query.book.brand, day__range=(query.first, query.last)).order_by("-day")
    page = list(days[:PAGE])
    while page:
        yield from ((row.day, row.players) for row in page)
        page = list(days.filter(day__lt=page[-1].day)[:PAGE])


def _coins_by_kind(spans: Iterable[QuerySet[CoinDay]]) -> Counter[str]:
    found = Counter[str]()
    for span in spans:
        found.update({kind: int(coins) for kind, coins in span.values_list("kind").annotate(Sum("coins"))})
    return found


def _sources(book: Book) -> list[str]:
    """Return the kinds of transfer that get a column. Some kinds get one only once the book has used them."""
    used = _coins_by_kind(Query(date.min, date.max, book).spans(CoinDay))
    return [kind for kind in _SOURCES if kind in used or kind not in _SHOWN_ONCE_USED]


def _coins(query: Query) -> Rows:
    """Yield what moved on each day, and what wallets held at its end, working back from the period's last day."""
    held, sources = _coins_by_kind(query.spans(CoinDay, first=date.min)).total(), _sources(query.book)
    for span in query.spans(CoinDay):
        for day, rows in groupby(span.order_by("-day"), key=lambda row: row.day):
            moved = {row.kind: int(row.coins) for row in rows}
            yield day, *query.units(*map(moved.get, sources), held)
            held -= sum(moved.values())


def _coins_total(query: Query) -> Row:
    return "Total", *query.units(*map(_coins_by_kind(query.spans(CoinDay)).get, _sources(query.book))), ""


def _wins(query: Query) -> Iterator[QuerySet[RoundRow]]:
    """Yield the book's large wins in the period, newest first, from one range of the whole house's at a time."""
    for part in in_ranges(RoundRow.objects.filter(LARGE_WIN, placed_during(query.first, query.last)), RANGE_OF_WINS):
        # A join would let the planner start from the brand's players, and read all their rounds.
        brand = Subquery(Player.objects.filter(id=OuterRef("player")).values("brand"))
        yield part.alias(brand=brand).filter(brand=query.book.brand, currency=query.book.currency.code)


def _large_wins(query: Query) -> Rows:
    for part in _wins(query):
        for row in chain.from_iterable(in_pages(part.prefetch_related("player"), PAGE, newest_first=True)):
            game = f"{row.game} (free round)" if row.free_rounds else row.game
            multiple = _share(row.payout or 0, row.stake)
            yield row.created_at, row.id, str(row.player), game, *query.units(row.stake, row.payout), multiple


def _large_wins_total(query: Query) -> Row:
    return "Total", "", "", "", *query.units(*_sums(_wins(query), "stake", "payout")), ""


def _staff_log(query: Query) -> Rows:
    """Walk the period's entries a page at a time, and keep those of each page that the reader may see."""
    period = StaffLogEntry.objects.filter(at__range=span_of_days(query.first, query.last)).order_by("-at", "-id")
    visible, page = entries_within(query.confinement), list(period.only("at")[:PAGE])
    while page:
        for entry in visible.filter(id__in=[each.id for each in page]).order_by("-at", "-id"):
            changes = (json.dumps(each, ensure_ascii=False) if each else "" for each in (entry.before, entry.after))
            yield entry.at, entry.staff, entry.action, entry.subject, entry.reason, *changes
        earlier = period.filter(at__lte=page[-1].at).exclude(at=page[-1].at, id__gte=page[-1].id)
        page = list(earlier.only("at")[:PAGE])


def _sums(parts: Iterable[QuerySet[Any]], *columns: str) -> list[int]:
    """Add up each column over all the parts, with one statement for each part."""
    sums = [part.aggregate(*(Sum(name) for name in columns)) for part in parts]
    return [sum(int(each[f"{name}__sum"] or 0) for each in sums) for name in columns]


def _share(part: int, whole: int) -> Decimal:
    return round(Decimal(part) / (whole or 1), 2)


REPORTS = {
    "games": Report(
        "By day and game",
        "Rounds count on the day that they settle. The margin is what was staked less what was paid.",
        lambda _: ("Day", "Game", "Rounds", "Staked", "Paid", "Margin", "Margin %"),
        _games,
        _games_total,
    ),
    "free-rounds": Report(
        "Free rounds",
        "Their cost is what they paid. Nobody paid their stakes, and “By day and game” leaves them out.",
        lambda _: ("Day", "Game", "Rounds", "Played at", "Cost"),
        _free_rounds,
        _free_rounds_total,
    ),
    "players": Report("Active players", "Those who placed a bet that day.", lambda _: ("Day", "Players"), _players),
    "coins": Report(
        "Coins",
        "What went into wallets, by source, and what they held at the day's end. Stakes are negative.",
        lambda book: ("Day", *(_SOURCES[kind] for kind in _sources(book)), "Held in wallets"),
        _coins,
        _coins_total,
    ),
    "large-wins": Report(
        "Large wins",
        "Of at least 50 stakes, or 100,000 of the currency's smallest unit.",
        lambda _: ("Placed", "Round", "Player", "Game", "Stake", "Payout", "Stakes won"),
        _large_wins,
        _large_wins_total,
    ),
    "staff-log": Report(
        "Staff log",
        "It names a player only by id.",
        lambda _: ("Time", "Who", "Action", "Subject", "Reason", "Before", "After"),
        _staff_log,
    ),
}
