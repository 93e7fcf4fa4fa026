"""Reading the ledger."""

from datetime import date, timedelta
from uuid import UUID

from django.db.models import Max

from ledger.models import DAY_OF_BONUS, Kind, Transfer


def last_daily_bonus(wallet_id: UUID, today: date) -> date | None:
    """Return the day of the wallet's latest daily bonus, passing over any that a fast clock dated after tomorrow."""
    bonuses = Transfer.objects.filter(wallet_id=wallet_id, kind=Kind.DAILY_BONUS).annotate(day=DAY_OF_BONUS)
    day: date | None = bonuses.filter(day__lte=today + timedelta(days=1)).aggregate(last=Max("day"))["last"]
    return day
