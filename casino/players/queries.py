"""Reading players and the house's settings."""

import unicodedata
from datetime import UTC, datetime, time, timedelta
from uuid import UUID

from casino.core.refusals import PlayerBlocked
from casino.core.sql import Rows, Statement, first_value
from casino.players.models import HouseSettings, Status
from ledger.queries import last_daily_bonus


def house_settings() -> HouseSettings:
    return HouseSettings.objects.first() or HouseSettings()


def fold(username: str) -> str:
    """Names that differ only in case, or in how a letter is encoded, are one name."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", username).casefold())


def checking_active(player_id: UUID) -> Statement[None]:
    """Its result refuses a player who may not play. The answer holds for as long as their wallet is locked."""

    def refuse_unless_active(rows: Rows) -> None:
        if first_value(rows) == Status.BLOCKED:
            raise PlayerBlocked("This account is blocked from betting and from free coins. Contact support.")

    return Statement("SELECT status FROM players_player WHERE id = $1", player_id, then=refuse_unless_active)


def daily_bonus_available_at(player_id: UUID, now: datetime) -> datetime:
    """The start of today if today's coins are unclaimed, or else of the next day."""
    today, claimed = now.astimezone(UTC).date(), last_daily_bonus(player_id)
    return datetime.combine(max(today, claimed + timedelta(days=1)) if claimed else today, time(), UTC)
