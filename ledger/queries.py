"""Reading the ledger."""

from datetime import date, datetime, timedelta
from uuid import UUID

from django.db.models import Max, QuerySet
from django.db.models.functions import TruncDate

from ledger.models import Kind, Transfer


def last_daily_bonus(wallet_id: UUID, now: datetime) -> date | None:
    """Return the day of the wallet's latest daily bonus, passing over any that a fast clock dated after tomorrow."""
    bonuses = Transfer.objects.filter(wallet_id=wallet_id, kind=Kind.DAILY_BONUS).annotate(day=TruncDate("created_at"))
    day: date | None = bonuses.filter(day__lte=now.date() + timedelta(days=1)).aggregate(last=Max("day"))["last"]
    return day


def movements() -> QuerySet[Transfer]:
    """Return the transfers that changed a balance, leaving out those that only count a minute of play."""
    return Transfer.objects.exclude(kind=Kind.MINUTE)
