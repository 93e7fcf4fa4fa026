"""Reading the ledger."""

from collections.abc import Collection
from datetime import date
from uuid import UUID

from django.db.models import Max, QuerySet
from django.db.models.functions import TruncDate

from casino.core.sql import Statement, array
from ledger.models import Kind, Transfer


def last_daily_bonus(wallet_id: UUID) -> date | None:
    bonuses = Transfer.objects.filter(wallet_id=wallet_id, kind=Kind.DAILY_BONUS)
    day: date | None = bonuses.aggregate(day=Max(TruncDate("created_at")))["day"]
    return day


def balances_sql(wallet_ids: Collection[UUID]) -> Statement[dict[UUID, int]]:
    return Statement("SELECT id, balance FROM ledger_wallet WHERE id = ANY($1)", array(wallet_ids), then=dict)


def movements() -> QuerySet[Transfer]:
    """The transfers that changed a balance."""
    return Transfer.objects.exclude(kind=Kind.MINUTE)
