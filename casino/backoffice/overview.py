"""The figures on the admin's front page."""

from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from casino.backoffice import access, audit_status, books
from casino.backoffice.charts import Series, chart
from casino.core import heartbeat
from casino.core.days import day_of
from casino.integrations.endpoints import roles_needed
from casino.integrations.models import Endpoint, Upload, UploadStatus
from casino.players.brands import Book, Confinement, within
from casino.players.house import house_settings, waiting_raise
from casino.players.models import Adjustment, AdjustmentStatus
from games.jackpots.models import Proposal
from games.rounds.models import RoundRow
from games.rounds.queries import STALLED, all_open_rounds
from games.rules.queries import without_engines
from games.sdk.registry import installed
from games.seeds.models import Retirement
from games.tables.queries import stalled
from verification import calendars, daily_figures

DAYS = 30
LATEST_AMONG = 50_000  # rounds. Without a bound, the page of a quiet brand would read all of history
FAILING_FOR = timedelta(minutes=1)


def context(request: HttpRequest, now: datetime) -> dict[str, Any]:
    confinement, alive = access.confinement(request), heartbeat.alive(roles_needed())
    unsettled = all_open_rounds().filter(theirs := within(confinement, "player__brand"))
    figures: dict[str, Any] = {
        "latest": _latest_rounds(confinement),
        "no_rounds": confinement and f"None of the house's latest {LATEST_AMONG:,} rounds is of your brands.",
        "open": unsettled.count(),
        "set_aside": unsettled.filter(failures__gt=0).count(),
        "overdue": unsettled.filter(due_at__lt=now - STALLED).count(),
        "stalled_tables": stalled(now - STALLED),
        "without_engines": [
            (game, installed().why_missing(game.kind)) for game in without_engines().filter(enabled=True)
        ],
        "play_stopped": house_settings().play_stopped,
        "retirement": Retirement.objects.filter(finished_at=None).last(),
        "alive": alive,
        "all_alive": alive and all(alive.values()),
    }
    if access.role(request) in access.OVERSEERS:
        book, choosing = books.choice(request)
        figures |= choosing | _takings(book, day_of(now, book.zone))
        figures["adjustments"] = Adjustment.objects.filter(theirs, status=AdjustmentStatus.WAITING).count()
        figures["uploads"] = Upload.objects.filter(within(confinement), status=UploadStatus.WAITING).order_by("id")
        figures["jackpot_proposals"] = Proposal.objects.filter(within(confinement)).select_related("brand")
        failing = Endpoint.in_use.filter(within(confinement), failing_since__lt=now - FAILING_FOR)
        figures["failing_endpoints"] = failing.select_related("brand")
        if confinement is None:
            figures["audit_status"] = audit_status.current(now)
            figures["waiting_raise"] = waiting_raise()
    return figures


def _latest_rounds(confinement: Confinement) -> QuerySet[RoundRow]:
    rounds = RoundRow.objects.order_by("-id")
    if confinement and (too_old := rounds.values_list("id", flat=True)[LATEST_AMONG:].first()):
        rounds = rounds.filter(id__gt=too_old)
    return rounds.filter(within(confinement, "player__brand")).select_related("player__brand")[:10]


def _takings(book: Book, today: date) -> dict[str, Any]:
    days = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    games = dict(daily_figures.games(book, days[0], today))
    rounds, staked, paid = (
        [sum(figures[name] for figures in games.get(day, {}).values()) for day in days]
        for name in ("rounds", "staked", "paid")
    )
    ggr, labels = [a - b for a, b in zip(staked, paid, strict=True)], [f"{day.day} {day:%b}" for day in days]
    players = dict(daily_figures.players(book, today, today)).get(today, 0)
    by_day = "by day" if book.zone.key == "UTC" else f"by day in {book.zone.key}"

    def series(name: str, amounts: list[int]) -> Series:
        return Series(name, [float(book.currency.in_units(amount)) for amount in amounts])

    charts = [
        chart(f"{book.currency.name}, {by_day}", labels, [series("Staked", staked), series("Paid", paid)]),
        chart(f"GGR, {by_day}", labels, [series("GGR", ggr)]),
    ]
    return {
        "today": {"rounds": rounds[-1], "staked": staked[-1], "ggr": ggr[-1], "players": players},
        "charts": charts if games else [],
        "share_counted": calendars.share_shifted(book),
    }
