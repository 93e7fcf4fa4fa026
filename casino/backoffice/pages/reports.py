"""Reports, on a page or as CSV."""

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
from casino.backoffice.base import Section, errors_of
from casino.backoffice.periods import PeriodForm
from casino.backoffice.templatetags.backoffice import round_link
from casino.core.downloads import download
from casino.core.refusals import Invalid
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
        report, since, until = _asked(request, name)
        rows = list(islice(report.rows(since, until), ROWS_SHOWN + 1))
        numeric = [isinstance(cell, int | Decimal) for cell in (rows[0] if rows else report.columns)]
        context = {
            "title": "Reports",
            "reports": REPORTS,
            "name": name,
            "report": report,
            "since": since.isoformat(),
            "until": until.isoformat(),
            "columns": list(zip(report.columns, numeric, strict=True)),
            "rows": [list(zip(map(_shown, row), numeric, strict=True)) for row in rows[:ROWS_SHOWN]],
            "has_more": len(rows) > ROWS_SHOWN,
        }
        return self.render(request, "backoffice/report.html", context)

    def csv(self, request: HttpRequest, name: str) -> StreamingHttpResponse:
        report, since, until = _asked(request, name)
        lines = spreadsheets.as_csv(report.columns, report.rows(since, until))
        return download(lines, name=f"{name}-{since}-to-{until}.csv", content_type="text/csv; charset=utf-8")


def _asked(request: HttpRequest, name: str) -> tuple[Report, date, date]:
    if name not in REPORTS:
        raise Http404
    if not (form := PeriodForm(request.GET)).is_valid():
        raise Invalid(errors_of(form))
    return REPORTS[name], *form.days(timezone.now().date())


def _shown(cell: object) -> object:
    if isinstance(cell, int | Decimal):
        return f"{cell:,}".replace("-", "−")
    return round_link(cell) if isinstance(cell, UUID) else cell.isoformat() if type(cell) is date else cell
