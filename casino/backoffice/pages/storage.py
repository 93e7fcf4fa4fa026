"""Storage: the database's size and growth, and the months that have been archived."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from casino.archive.models import Month
from casino.backoffice.base import Section
from casino.backoffice.charts import Series, chart, compact
from casino.core import clock
from verification.archiving import months, status

DAYS_CHARTED = 120


@admin.register(Month)
class Storage(Section):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        now, month = clock.now(), months.under_way()
        sizes = status.sizes(now.date(), DAYS_CHARTED)
        series = Series("Size", [each.bytes for each in sizes], "line")
        labels = [f"{each.day.day} {each.day:%b}" for each in sizes]
        context = {
            "title": "Storage",
            "status": status.current(now),
            "charts": [chart("The database's size, by day", labels, [series], show=_in_bytes)] if sizes[1:] else [],
            "months": Month.objects.exclude(dropped_at=None).order_by("-below"),
        }
        if month:
            done = month.rounds + month.transfers
            context |= {"done": done, "total": max(months.estimated_rows(month), done, 1)}
        return self.render(request, "backoffice/storage.html", context)


def _in_bytes(size: float) -> str:
    return f"{compact(size)}B"
