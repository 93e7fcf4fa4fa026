"""Reading the ledger."""

from datetime import date
from uuid import UUID

from django.db.models import Max, QuerySet
from django.db.models.functions import TruncDate

from ledger.models import Kind, Transfer


def last_daily_bonus(wallet_id: UUID) -> date | None:
    bonuses = Transfer.objects.filter(wallet_id=wallet_id, kind=Kind.DAILY_BONUS)
    day: date | None = bonuses.aggregate(day=Max(TruncDate("created_at")))["day"]
    return day


def movements() -> QuerySet[Transfer]:
    """The transfers that changed a balance."""
    return Transfer.objects.exclude(kind=Kind.MINUTE)
