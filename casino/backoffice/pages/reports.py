"""Reports, on a page or as CSV."""

from collections.abc import Iterable
from datetime import UTC, date, tzinfo
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.urls import URLPattern

from casino.backoffice import access, books, spreadsheets
from casino.backoffice.actions import report_errors
from casino.backoffice.base import Section
from casino.backoffice.links import round_link
from casino.backoffice.periods import PeriodForm
from casino.core import clock
from casino.core.days import day_of
from casino.core.downloads import download
from casino.players.brands import Book, within
from games.jackpots.models import Jackpot
from games.rounds.models import Grant
from verification import calendars
from verification.models import PlayerDay
from verification.reports import REPORTS, Query, Report

ROWS_SHOWN = 50


@admin.register(PlayerDay)
class Reports(Section):
    brand_path = "brand"  # No row is ever listed. Each report is confined by its book.

    def more_urls(self) -> list[URLPattern]:
        return [self.route("<slug:name>/", self.show, "report"), self.route("<slug:name>.csv", self.csv, "csv")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return self.show(request, next(iter(REPORTS)))

    def show(self, request: HttpRequest, name: str) -> HttpResponse:
        report, form, confinement = _report(name), PeriodForm(request.GET), access.confinement(request)
        book, choosing = books.choice(request)
        is_used = {
            "free-rounds": Grant.objects.filter(within(confinement, "player__brand")).exists(),
            "jackpots": Jackpot.objects.filter(within(confinement)).exists(),
        }
        tabs = {each: other for each, other in REPORTS.items() if is_used.get(each, True)}
        context = {"title": "Reports", "reports": tabs, "name": name, "report": report, **choosing}
        context |= {"zone": _zone(name, book), "share_counted": calendars.share_shifted(book)}
        if form.is_valid():
            context |= _table(report, Query(*form.days(_today(name, book)), book, confinement))
        else:
            report_errors(request, form, "There is no report")
            context["since"] = request.GET.get("since", "")
        context["until"] = request.GET.get("until", "")  # Left empty, it is today in whichever brand is chosen next.
        response = self.render(request, "backoffice/report.html", context)
        response.status_code = 200 if form.is_valid() else 400
        return response

    def csv(self, request: HttpRequest, name: str) -> HttpResponse | StreamingHttpResponse:
        report, form = _report(name), PeriodForm(request.GET)
        if not form.is_valid():
            return self.show(request, name)
        book = books.choice(request)[0]
        if name != "staff-log" and calendars.share_shifted(book) < 1:  # A file could not say that it is incomplete.
            messages.error(request, "Nothing was downloaded, because history is still being counted by the new days.")
            return self.show(request, name)
        since, until = form.days(_today(name, book))
        lines = spreadsheets.as_csv(
            report.columns(book), report.rows(Query(since, until, book, access.confinement(request)))
        )
        title = name if book.is_default else f"{name}-{book.slug}"
        return download(lines, name=f"{title}-{since}-to-{until}.csv", content_type="text/csv; charset=utf-8")


def _report(name: str) -> Report:
    if name not in REPORTS:
        raise Http404
    return REPORTS[name]


def _zone(name: str, book: Book) -> tzinfo:
    """Return the time zone of a report's days. The staff log is the whole house's, and so is in UTC."""
    return UTC if name == "staff-log" else book.zone


def _today(name: str, book: Book) -> date:
    return day_of(clock.now(), _zone(name, book))


def _table(report: Report, query: Query) -> dict[str, Any]:
    rows, columns = list(islice(report.rows(query), ROWS_SHOWN + 1)), report.columns(query.book)
    numeric = [isinstance(cell, int | Decimal) for cell in (rows[0] if rows else columns)]

    def cells(row: Iterable[object]) -> list[tuple[object, bool]]:
        return list(zip(map(_shown, row), numeric, strict=True))

    return {
        "since": query.first.isoformat(),
        "columns": cells(columns),
        "rows": list(map(cells, rows[:ROWS_SHOWN])),
        "total": rows and report.total and cells(report.total(query)),
        "has_more": len(rows) > ROWS_SHOWN,
    }


def _shown(cell: object) -> object:
    if isinstance(cell, int | Decimal):
        return f"{cell:,}".replace("-", "−")
    return round_link(cell) if isinstance(cell, UUID) else cell.isoformat() if type(cell) is date else cell
