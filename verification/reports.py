"""Builds the reports, as rows for a page or a spreadsheet.

Each report is of one book, which is a brand and a currency. Days are the brand's own, except in the staff log, and
the newest comes first.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum, prefetch_related_objects

from casino.archive import catalogue
from casino.archive.models import Kind as FileKind
from casino.archive.models import LargeWinTotal
from casino.core.database import in_pages, in_ranges
from casino.core.days import span_of_days
from casino.core.models import StaffLogEntry
from casino.integrations.staff_log import entries_within
from casino.players.brands import Book, Confinement
from casino.players.models import Player
from games.rounds import history
from games.rounds.models import LARGE_WIN, RoundRow
from games.rounds.queries import placed_during
from ledger.models import MIRRORING, OF_POTS, Kind
from verification import daily_figures

PAGE = 100
RANGE_OF_WINS = 5000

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
    Kind.JACKPOT: "Jackpots",
    Kind.FROM_OPERATOR: "From the operator's wallet",
    Kind.TO_OPERATOR: "To the operator's wallet",
    Kind.CLOSED_DEBT: "Debts closed",
}
_SHOWN_ONCE_USED = (Kind.DEBIT, Kind.FREE_PAYOUT, Kind.JACKPOT, *MIRRORING)
_OF_JACKPOTS = (*OF_POTS, Kind.JACKPOT)


@dataclass(frozen=True, slots=True)
class Query:
    """The period and the book that a report is asked for."""

    first: date
    last: date
    book: Book
    confinement: Confinement = None  # the brands that the reader may see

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
    for day, game, figures in _each_game(query, having="rounds"):
        yield day, game, *_takings(query, figures["rounds"], figures["staked"], figures["paid"])


def _games_total(query: Query) -> Row:
    total = _added_up(figures for *_, figures in _each_game(query, having="rounds"))
    return "Total", "", *_takings(query, total["rounds"], total["staked"], total["paid"])


def _each_game(query: Query, *, having: str) -> Iterator[tuple[date, str, Counter[str]]]:
    for day, games in daily_figures.games(query.book, query.first, query.last):
        yield from ((day, game, figures) for game, figures in games.items() if figures[having])


def _added_up(parts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total = Counter[str]()
    for part in parts:
        total.update(part)
    return total


def _takings(query: Query, rounds: int, staked: int, paid: int) -> Row:
    """Return the rounds, the stakes, the payouts, the GGR, and the GGR as a percentage of the stakes."""
    return rounds, *query.units(staked, paid, staked - paid), _share(100 * (staked - paid), staked)


def _free_rounds(query: Query) -> Rows:
    for day, game, figures in _each_game(query, having="free_rounds"):
        yield day, game, figures["free_rounds"], *query.units(figures["free_staked"], figures["free_paid"])


def _free_rounds_total(query: Query) -> Row:
    total = _added_up(figures for *_, figures in _each_game(query, having="free_rounds"))
    return "Total", "", total["free_rounds"], *query.units(total["free_staked"], total["free_paid"])


def _players(query: Query) -> Rows:
    return daily_figures.players(query.book, query.first, query.last)


def _coins_by_day(
    book: Book, first: date, last: date, wanted: Collection[str] = tuple(_SOURCES)
) -> Iterator[tuple[date, Counter[str]]]:
    """Yield each day on which transfers of these kinds moved coins, with how many each kind moved."""
    for day, kinds in daily_figures.coins(book, first, last):
        if moved := Counter({kind: figures["coins"] for kind, figures in kinds.items() if kind in wanted}):
            yield day, moved


def _coins_by_kind(book: Book, first: date, last: date, wanted: Collection[str] = tuple(_SOURCES)) -> Counter[str]:
    return _added_up(moved for _, moved in _coins_by_day(book, first, last, wanted))


def _sources(book: Book) -> list[str]:
    """Return the kinds of transfer that get a column. Some kinds get one only once the book has used them."""
    used = _coins_by_kind(book, date.min, date.max)
    return [kind for kind in _SOURCES if kind in used or kind not in _SHOWN_ONCE_USED]


def _coins(query: Query) -> Rows:
    """Yield what moved on each day, and what wallets held at its end, working back from the period's last day."""
    held, sources = _coins_by_kind(query.book, date.min, query.last).total(), _sources(query.book)
    for day, moved in _coins_by_day(query.book, query.first, query.last):
        yield day, *query.units(*map(moved.get, sources), held)
        held -= sum(moved.values())


def _coins_total(query: Query) -> Row:
    moved = _coins_by_kind(query.book, query.first, query.last)
    return "Total", *query.units(*map(moved.get, _sources(query.book))), ""


def _jackpots(query: Query) -> Rows:
    """Yield what jackpots cost and paid on each day, and what their pots held at its end."""
    held = _coins_by_kind(query.book, date.min, query.last, OF_POTS).total()
    for day, moved in _coins_by_day(query.book, query.first, query.last, _OF_JACKPOTS):
        yield day, *_jackpot_figures(query, moved), *query.units(held)
        held -= sum(moved[kind] for kind in OF_POTS)


def _jackpots_total(query: Query) -> Row:
    return "Total", *_jackpot_figures(query, _coins_by_kind(query.book, query.first, query.last, _OF_JACKPOTS)), ""


def _jackpot_figures(query: Query, moved: Counter[str]) -> list[int | Decimal]:
    contributed, resets = moved[Kind.POT_CONTRIBUTION], moved[Kind.POT_RESET]
    return query.units(contributed, resets, contributed + resets, -moved[Kind.POT_AWARD], moved[Kind.JACKPOT])


def _wins(query: Query) -> Iterator[QuerySet[RoundRow]]:
    """Yield the book's large wins in the period, newest first, from one range of the whole house's at a time."""
    period = placed_during(query.first, query.last, query.book.zone)
    for part in in_ranges(RoundRow.objects.filter(LARGE_WIN, period), RANGE_OF_WINS):
        # A join would let the planner start from the brand's players, and read all their rounds.
        brand = Subquery(Player.objects.filter(id=OuterRef("player")).values("brand"))
        yield part.alias(brand=brand).filter(brand=query.book.brand, currency=query.book.currency.code)


class _ArchivedWins:
    """The book's large wins in the period that have left PostgreSQL."""

    def __init__(self, query: Query) -> None:
        book = Q(brand=query.book.brand, currency=query.book.currency.code)
        self.wanted = LARGE_WIN & placed_during(query.first, query.last, query.book.zone) & book
        self._totals = LargeWinTotal.objects.filter(book)
        has_some = Exists(self._totals.filter(part=OuterRef("id")))
        self._parts = catalogue.candidates(FileKind.ROUNDS, self.wanted).filter(has_some)

    def pages(self) -> Iterator[list[RoundRow]]:
        """Yield the wins a page at a time, newest first."""
        for part in catalogue.in_order(self._parts, newest_first=True):
            wins = history.in_part(part, self.wanted, newest_first=True)
            while page := list(islice(wins, PAGE)):
                yield page

    def sums(self) -> tuple[int, int]:
        """Return what the wins staked and paid. Only the first and the last file can reach outside the period."""
        ordered = self._parts.order_by("lowest")
        ends = {part for part in (ordered.first(), ordered.last()) if part}
        between = self._totals.filter(part__in=self._parts).exclude(part__in=ends)
        staked, paid = _sums([between], "staked", "paid")
        for row in (row for part in ends for row in history.in_part(part, self.wanted)):
            staked, paid = staked + row.stake, paid + (row.payout or 0)
        return int(staked), int(paid)


def _large_wins(query: Query) -> Rows:
    archived = _ArchivedWins(query)
    catalogue.require_readable(FileKind.ROUNDS, archived.wanted)  # now, and not once a download has begun
    hot = chain.from_iterable(in_pages(part, PAGE, newest_first=True) for part in _wins(query))
    return _rows_of_wins(chain(hot, archived.pages()), query)


def _rows_of_wins(pages: Iterable[list[RoundRow]], query: Query) -> Rows:
    for page in pages:
        prefetch_related_objects(page, "player")
        for row in page:
            game = f"{row.game} (free round)" if row.free_rounds else row.game
            multiple = _share(row.payout or 0, row.stake)
            placed = row.created_at.astimezone(query.book.zone).replace(tzinfo=None)
            yield placed, row.id, str(row.player), game, *query.units(row.stake, row.payout), multiple


def _large_wins_total(query: Query) -> Row:
    staked, paid = _sums(_wins(query), "stake", "payout")
    archived_staked, archived_paid = _ArchivedWins(query).sums()
    return "Total", "", "", "", *query.units(staked + archived_staked, paid + archived_paid), ""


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
        "Rounds count on the day that they settle. GGR (gross gaming revenue) is what was staked less what was paid.",
        lambda _: ("Day", "Game", "Rounds", "Staked", "Paid", "GGR", "GGR %"),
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
    "jackpots": Report(
        "Jackpots",
        "Their cost is the contributions and the resets, and “By day and game” leaves it out. A jackpot that is won is "
        "paid when its round settles.",
        lambda _: ("Day", "Contributions", "Resets", "Cost", "Won", "Paid", "Held in pots"),
        _jackpots,
        _jackpots_total,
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
