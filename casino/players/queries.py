"""Reading players."""

from datetime import UTC, datetime, time, timedelta
from uuid import UUID

from ledger.queries import last_daily_bonus


def daily_bonus_available_at(player_id: UUID, now: datetime) -> datetime:
    """The start of today if today's coins are unclaimed, or else of the next day."""
    today, claimed = now.astimezone(UTC).date(), last_daily_bonus(player_id)
    return datetime.combine(max(today, claimed + timedelta(days=1)) if claimed else today, time(), UTC)
