"""Reading players."""

from datetime import datetime
from uuid import UUID

from casino.core.days import ONE_DAY, day_of, start_of
from casino.players.house import house_settings
from casino.players.models import Brand
from ledger.queries import last_daily_bonus


def daily_bonus_of(brand: Brand, currency: str) -> int | None:
    """It is paid only in the brand's default currency."""
    return house_settings().daily_coins if brand.daily_bonus and currency == brand.currency().code else None


def daily_bonus_available_at(brand: Brand, wallet_id: UUID, now: datetime) -> datetime:
    """Return the start of the brand's day if that day's coins are unclaimed, or else the start of its next day."""
    today = day_of(now, brand.zone)
    claimed = last_daily_bonus(wallet_id, today)
    return start_of(max(today, claimed + ONE_DAY) if claimed else today, brand.zone)
