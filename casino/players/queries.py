"""Reading players."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from uuid import UUID

from casino.core.refusals import PlayerBlocked, SelfExcluded
from casino.core.sql import Statement, array
from casino.players.models import Player, Status
from ledger.queries import last_daily_bonus

CLOSED = "This account is closed."

_STATUSES = "SELECT id, status, excluded_until FROM players_player WHERE id = ANY($1)"


@dataclass(frozen=True, slots=True)
class AccountStatus:
    """It holds for as long as the player's wallet is locked."""

    status: str
    excluded_until: datetime | None

    def require_active(self, now: datetime) -> None:
        if self.status == Status.CLOSED:
            raise PlayerBlocked(CLOSED)
        if self.excluded_until and self.excluded_until > now:
            raise SelfExcluded(f"You have excluded yourself from play until {self.excluded_until:%Y-%m-%d %H:%M} UTC.")
        if self.status == Status.BLOCKED:
            raise PlayerBlocked("This account is blocked from betting and from free coins. Contact support.")


def fold(username: str) -> str:
    """Names that differ only in case, or in how a letter is encoded, are one name."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", username).casefold())


def account_statuses_sql(player_ids: Collection[UUID]) -> Statement[dict[UUID, AccountStatus]]:
    return Statement(_STATUSES, array(player_ids), then=lambda rows: {row[0]: AccountStatus(*row[1:]) for row in rows})


def require_not_closed(player_id: UUID) -> None:
    if Player.objects.filter(id=player_id, status=Status.CLOSED).exists():
        raise PlayerBlocked(CLOSED)


def daily_bonus_available_at(player_id: UUID, now: datetime) -> datetime:
    """The start of today if today's coins are unclaimed, or else of the next day."""
    today, claimed = now.astimezone(UTC).date(), last_daily_bonus(player_id)
    return datetime.combine(max(today, claimed + timedelta(days=1)) if claimed else today, time(), UTC)
