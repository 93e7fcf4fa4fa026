"""The reports, as rows for a page or a spreadsheet. Days are in UTC, newest first."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from django.db.models import QuerySet, Sum

from casino.core.database import in_pages
from casino.core.models import StaffLogEntry
from games.rounds.models import LARGE_WIN, RoundRow
from games.rounds.queries import placed_during
from ledger.models import Kind
from verification.models import CoinDay, GameDay, PlayerDay

PAGE = 100

Rows = Iterator[tuple[object, ...]]


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    note: str
    columns: tuple[str, ...]
    rows: Callable[[date, date], Rows]
    total: Callable[[date, date], tuple[object, ...]] | None = None


def _games(first: date, last: date) -> Rows:
    for row in GameDay.objects.filter(day__range=(first, last)).order_by("-day", "game"):
        staked, paid = int(row.staked), int(row.paid)
        yield row.day, row.game, row.rounds, staked, paid, staked - paid, _share(100 * (staked - paid), staked)


def _games_total(first: date, last: date) -> tuple[object, ...]:
    rounds, staked, paid = _sums(GameDay.objects.filter(day__range=(first, last)), "rounds", "staked", "paid")
    return "Total", "", rounds, staked, paid, staked - paid, _share(100 * (staked - paid), staked)


def _players(first: date, last: date) -> Rows:
    return iter(PlayerDay.objects.filter(day__range=(first, last)).order_by("-day").values_list("day", "players"))


def _coins(first: date, last: date) -> Rows:
    by_day: defaultdict[date, dict[str, int]] = defaultdict(dict)
    for row in CoinDay.objects.filter(day__range=(first, last)).order_by("-day"):
        by_day[row.day][row.kind] = int(row.coins)
    [held] = _sums(CoinDay.objects.filter(day__lte=last), "coins")
    for day, moved in by_day.items():
        yield day, *(moved.get(kind, 0) for kind in _SOURCES), held
        held -= sum(moved.values())


def _coins_total(first: date, last: date) -> tuple[object, ...]:
    days = CoinDay.objects.filter(day__range=(first, last))
    return "Total", *(_sums(days.filter(kind=kind), "coins")[0] for kind in _SOURCES), ""


def _large_wins(first: date, last: date) -> Rows:
    wins = RoundRow.objects.filter(LARGE_WIN, placed_during(first, last)).select_related("player")
    for row in (row for page in in_pages(wins, PAGE, newest_first=True) for row in page):
        multiple = _share(row.payout or 0, row.stake)
        yield row.created_at, row.id, str(row.player), row.game, row.stake, row.payout, multiple


def _large_wins_total(first: date, last: date) -> tuple[object, ...]:
    return (
        "Total",
        "",
        "",
        "",
        *_sums(RoundRow.objects.filter(LARGE_WIN, placed_during(first, last)), "stake", "payout"),
        "",
    )


def _staff_log(first: date, last: date) -> Rows:
    during = datetime.combine(first, time.min, UTC), datetime.combine(last, time.max, UTC)
    entries = StaffLogEntry.objects.filter(at__range=during)
    for entry in (entry for page in in_pages(entries, PAGE, newest_first=True) for entry in page):
        changes = (json.dumps(each, ensure_ascii=False) if each else "" for each in (entry.before, entry.after))
        yield entry.at, entry.staff, entry.action, entry.subject, entry.reason, *changes


def _sums(rows: QuerySet[Any], *columns: str) -> list[int]:
    return list(map(int, rows.aggregate(**{f"sum_{name}": Sum(name, default=0) for name in columns}).values()))


def _share(part: int, whole: int) -> Decimal:
    return round(Decimal(part) / (whole or 1), 2)


_SOURCES = (Kind.WELCOME, Kind.DAILY_BONUS, Kind.CREDIT, Kind.ADJUSTMENT, Kind.STAKE, Kind.PAYOUT)

REPORTS = {
    "games": Report(
        "By day and game",
        "Rounds count on the day that they settle. The margin is what was staked less what was paid.",
        ("Day", "Game", "Rounds", "Staked", "Paid", "Margin", "Margin %"),
        _games,
        _games_total,
    ),
    "players": Report("Active players", "Those who placed a bet that day.", ("Day", "Players"), _players),
    "coins": Report(
        "Coins",
        "What went into wallets, by source, and what they held at the day's end. Stakes are negative.",
        ("Day", "Welcome", "Daily", "Credits", "Adjustments", "Stakes", "Payouts", "Held in wallets"),
        _coins,
        _coins_total,
    ),
    "large-wins": Report(
        "Large wins",
        "Of at least 50 stakes, or 100,000 coins.",
        ("Placed", "Round", "Player", "Game", "Stake", "Payout", "Stakes won"),
        _large_wins,
        _large_wins_total,
    ),
    "staff-log": Report(
        "Staff log",
        "It names a player only by id.",
        ("Time", "Who", "Action", "Subject", "Reason", "Before", "After"),
        _staff_log,
    ),
}
