"""The reports, as rows for a page or a spreadsheet. Each is of one book. Days are in UTC, newest first."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import Any

from django.db.models import Q, QuerySet, Sum

from casino.core.database import in_pages
from casino.integrations.staff_log import entries_within
from casino.players.brands import Book, Confinement
from games.rounds.models import LARGE_WIN, RoundRow
from games.rounds.queries import placed_during, span_of_days
from ledger.models import MIRRORING, Kind
from verification.models import CoinDay, GameDay, PlayerDay

PAGE = 100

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
    first: date
    last: date
    book: Book
    confinement: Confinement = None  # of whoever asks

    @property
    def totals(self) -> Q:
        return self.book.totals & Q(day__range=(self.first, self.last))

    def units(self, *amounts: int | Decimal | None) -> list[int | Decimal]:
        return [self.book.currency.in_units(int(amount or 0)) for amount in amounts]


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    note: str
    columns: Callable[[Book], tuple[str, ...]]
    rows: Callable[[Query], Rows]
    total: Callable[[Query], Row] | None = None


def _games(query: Query) -> Rows:
    for row in GameDay.objects.filter(query.totals, rounds__gt=0).order_by("-day", "game"):
        yield row.day, row.game, *_takings(query, row.rounds, int(row.staked), int(row.paid))


def _games_total(query: Query) -> Row:
    return "Total", "", *_takings(query, *_sums(GameDay.objects.filter(query.totals), "rounds", "staked", "paid"))


def _takings(query: Query, rounds: int, staked: int, paid: int) -> Row:
    return rounds, *query.units(staked, paid, staked - paid), _share(100 * (staked - paid), staked)


def _free_rounds(query: Query) -> Rows:
    for row in GameDay.objects.filter(query.totals, free_rounds__gt=0).order_by("-day", "game"):
        yield row.day, row.game, row.free_rounds, *query.units(row.free_staked, row.free_paid)


def _free_rounds_total(query: Query) -> Row:
    rounds, *amounts = _sums(GameDay.objects.filter(query.totals), "free_rounds", "free_staked", "free_paid")
    return "Total", "", rounds, *query.units(*amounts)


def _players(query: Query) -> Rows:
    days = PlayerDay.objects.filter(brand=query.book.brand, day__range=(query.first, query.last))
    return iter(days.order_by("-day").values_list("day", "players"))


def _sources(book: Book) -> list[str]:
    used = set(CoinDay.objects.filter(book.totals, kind__in=_SHOWN_ONCE_USED).values_list("kind", flat=True))
    return [kind for kind in _SOURCES if kind in used or kind not in _SHOWN_ONCE_USED]


def _coins(query: Query) -> Rows:
    by_day: defaultdict[date, dict[str, int]] = defaultdict(dict)
    for row in CoinDay.objects.filter(query.totals).order_by("-day"):
        by_day[row.day][row.kind] = int(row.coins)
    [held] = _sums(CoinDay.objects.filter(query.book.totals, day__lte=query.last), "coins")
    sources = _sources(query.book)
    for day, moved in by_day.items():
        yield day, *query.units(*map(moved.get, sources), held)
        held -= sum(moved.values())


def _coins_total(query: Query) -> Row:
    days = CoinDay.objects.filter(query.totals)
    return "Total", *query.units(*(_sums(days.filter(kind=kind), "coins")[0] for kind in _sources(query.book))), ""


def _wins(query: Query) -> QuerySet[RoundRow]:
    book, during = query.book, placed_during(query.first, query.last)
    return RoundRow.objects.filter(LARGE_WIN, during, player__brand=book.brand, currency=book.currency.code)


def _large_wins(query: Query) -> Rows:
    for row in chain.from_iterable(in_pages(_wins(query).select_related("player"), PAGE, newest_first=True)):
        game, multiple = row.game + " (free round)" * bool(row.free_rounds), _share(row.payout or 0, row.stake)
        yield row.created_at, row.id, str(row.player), game, *query.units(row.stake, row.payout), multiple


def _large_wins_total(query: Query) -> Row:
    return "Total", "", "", "", *query.units(*_sums(_wins(query), "stake", "payout")), ""


def _staff_log(query: Query) -> Rows:
    entries = entries_within(query.confinement).filter(at__range=span_of_days(query.first, query.last))
    for entry in chain.from_iterable(in_pages(entries, PAGE, newest_first=True)):
        changes = (json.dumps(each, ensure_ascii=False) if each else "" for each in (entry.before, entry.after))
        yield entry.at, entry.staff, entry.action, entry.subject, entry.reason, *changes


def _sums(rows: QuerySet[Any], *columns: str) -> list[int]:
    return list(map(int, rows.aggregate(**{f"sum_{name}": Sum(name, default=0) for name in columns}).values()))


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
