"""Reports, on a page or as CSV."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.urls import URLPattern
from django.utils import timezone

from casino.backoffice import spreadsheets
from casino.backoffice.actions import report_errors
from casino.backoffice.base import Section
from casino.backoffice.links import round_link
from casino.backoffice.periods import PeriodForm
from casino.core.downloads import download
from verification.models import PlayerDay
from verification.reports import REPORTS, Report

ROWS_SHOWN = 50


@admin.register(PlayerDay)
class Reports(Section):
    def more_urls(self) -> list[URLPattern]:
        return [self.route("<slug:name>/", self.show, "report"), self.route("<slug:name>.csv", self.csv, "csv")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return self.show(request, next(iter(REPORTS)))

    def show(self, request: HttpRequest, name: str) -> HttpResponse:
        report, form = _report(name), PeriodForm(request.GET)
        context = {"title": "Reports", "reports": REPORTS, "name": name, "report": report}
        if form.is_valid():
            context |= _table(report, *form.days(timezone.now().date()))
        else:
            report_errors(request, form, "There is no report")
            context |= {"since": request.GET.get("since", ""), "until": request.GET.get("until", "")}
        response = self.render(request, "backoffice/report.html", context)
        response.status_code = 200 if form.is_valid() else 400
        return response

    def csv(self, request: HttpRequest, name: str) -> HttpResponse | StreamingHttpResponse:
        report, form = _report(name), PeriodForm(request.GET)
        if not form.is_valid():
            return self.show(request, name)
        since, until = form.days(timezone.now().date())
        lines = spreadsheets.as_csv(report.columns, report.rows(since, until))
        return download(lines, name=f"{name}-{since}-to-{until}.csv", content_type="text/csv; charset=utf-8")


def _report(name: str) -> Report:
    if name not in REPORTS:
        raise Http404
    return REPORTS[name]


def _table(report: Report, since: date, until: date) -> dict[str, Any]:
    rows = list(islice(report.rows(since, until), ROWS_SHOWN + 1))
    numeric = [isinstance(cell, int | Decimal) for cell in (rows[0] if rows else report.columns)]

    def cells(row: Iterable[object]) -> list[tuple[object, bool]]:
        return list(zip(map(_shown, row), numeric, strict=True))

    return {
        "since": since.isoformat(),
        "until": until.isoformat(),
        "columns": cells(report.columns),
        "rows": list(map(cells, rows[:ROWS_SHOWN])),
        "total": rows and report.total and cells(report.total(since, until)),
        "has_more": len(rows) > ROWS_SHOWN,
    }


def _shown(cell: object) -> object:
    if isinstance(cell, int | Decimal):
        return f"{cell:,}".replace("-", "−")
    return round_link(cell) if isinstance(cell, UUID) else cell.isoformat() if type(cell) is date else cell
