"""Reading players and the house's settings."""

import unicodedata
from datetime import UTC, datetime, time, timedelta
from uuid import UUID

from casino.core.refusals import PlayerBlocked, SelfExcluded
from casino.core.sql import Rows, Statement
from casino.players.models import HouseSettings, Player, Status
from ledger.queries import last_daily_bonus

CLOSED = "This account is closed."

_STANDING = "SELECT status, excluded_until FROM players_player WHERE id = $1"


def house_settings() -> HouseSettings:
    return HouseSettings.objects.first() or HouseSettings()


def fold(username: str) -> str:
    """Names that differ only in case, or in how a letter is encoded, are one name."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", username).casefold())


def checking_active(player_id: UUID, now: datetime) -> Statement[None]:
    """Its result refuses a player who may not play. The answer holds for as long as their wallet is locked."""

    def refuse_unless_active(rows: Rows) -> None:
        [(status, excluded_until)] = rows
        if status == Status.CLOSED:
            raise PlayerBlocked(CLOSED)
        if excluded_until and excluded_until > now:
            raise SelfExcluded(f"You have excluded yourself from play until {excluded_until:%Y-%m-%d %H:%M} UTC.")
        if status == Status.BLOCKED:
            raise PlayerBlocked("This account is blocked from betting and from free coins. Contact support.")

    return Statement(_STANDING, player_id, then=refuse_unless_active)


def require_not_closed(player_id: UUID) -> None:
    if Player.objects.filter(id=player_id, status=Status.CLOSED).exists():
        raise PlayerBlocked(CLOSED)


def daily_bonus_available_at(player_id: UUID, now: datetime) -> datetime:
    """The start of today if today's coins are unclaimed, or else of the next day."""
    today, claimed = now.astimezone(UTC).date(), last_daily_bonus(player_id)
    return datetime.combine(max(today, claimed + timedelta(days=1)) if claimed else today, time(), UTC)
