"""Reading players."""

from datetime import UTC, datetime, time, timedelta
from uuid import UUID

from casino.players.house import house_settings
from casino.players.models import Brand
from ledger.queries import last_daily_bonus


def daily_bonus_of(brand: Brand, currency: str) -> int | None:
    """It is paid only in the brand's default currency."""
    return house_settings().daily_coins if brand.daily_bonus and currency == brand.currency().code else None


def daily_bonus_available_at(wallet_id: UUID, now: datetime) -> datetime:
    """The start of today if today's coins are unclaimed, or else of the next day."""
    today, claimed = now.astimezone(UTC).date(), last_daily_bonus(wallet_id, now)
    return datetime.combine(max(today, claimed + timedelta(days=1)) if claimed else today, time(), UTC)
