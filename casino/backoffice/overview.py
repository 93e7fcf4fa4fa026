"""The figures on the admin's front page."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Sum
from django.http import HttpRequest

from casino.backoffice import access, desk
from casino.core.ids import first_id
from games.rounds.models import OPEN, RoundRow
from games.rounds.queries import all_open_rounds
from games.tables.queries import stalled


def context(request: HttpRequest, now: datetime) -> dict[str, Any]:
    unsettled = all_open_rounds()
    figures: dict[str, Any] = {
        "latest": RoundRow.objects.select_related("player").order_by("-id")[:10],
        "open": unsettled.count(),
        "set_aside": unsettled.filter(failures__gt=0).count(),
        "overdue": unsettled.filter(due_at__lt=now - desk.STALLED).count(),
        "stalled_tables": stalled(now - desk.STALLED),
    }
    if access.role(request) in access.OVERSEERS:
        recent = RoundRow.objects.filter(~OPEN, id__gte=first_id(now - timedelta(hours=1)))
        figures["hour"] = recent.aggregate(
            rounds=Count("*"), staked=Sum("stake", default=0), paid=Sum("payout", default=0)
        )
    return figures
