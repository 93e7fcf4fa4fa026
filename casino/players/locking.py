"""The lock on a player's row, which guards their status, sessions, limits, seeds and idempotency keys."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from msgspec import Struct

from casino.core.database import id_array
from casino.core.refusals import Forbidden, PlayerBlocked, Refusal, SelfExcluded
from casino.core.sql import Statement
from casino.players.models import FOR_GOOD, Status, currency_among
from ledger.currencies import Currency

CLOSED = "This account is closed."

_LOCK = """
    SELECT id, status, excluded_until, external_id, brand_id, brand.* FROM players_player, LATERAL (
        SELECT games, stakes, bonus_buy, currencies, has_wallet, wallet_down_since
        FROM players_brand WHERE slug = brand_id LIMIT 1
    ) AS brand
    WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE OF players_player
"""


class AccountStatus(Struct, frozen=True):
    """It holds for as long as the player is locked."""

    status: str
    excluded_until: datetime | None
    external_id: str | None
    brand: str  # and the rest is their brand's
    games: list[str] | None
    stakes: dict[str, Any]
    bonus_buy: bool
    currencies: list[dict[str, Any]]
    has_wallet: bool
    wallet_down_since: datetime | None

    def require_balance_kept_here(self) -> None:
        if self.has_wallet:
            raise Forbidden("This brand's own wallet keeps its balances, so they cannot be changed here.")

    def currency(self, code: str | None = None) -> Currency:
        return currency_among(self.currencies, code)

    def require_not_closed(self) -> None:
        if self.status == Status.CLOSED:
            raise PlayerBlocked(CLOSED)

    def require_active(self, now: datetime) -> None:
        for refusal in self.refusals(now):
            raise refusal

    def refusals(self, now: datetime) -> list[Refusal]:
        """Every reason why the account may not bet or take free coins."""
        if self.status == Status.CLOSED:
            return [PlayerBlocked(CLOSED)]
        found: list[Refusal] = []
        if (until := self.excluded_until) and until > now:
            found.append(SelfExcluded(f"You have excluded yourself from play {how_long(until)}."))
        if self.status == Status.BLOCKED:
            found.append(PlayerBlocked("This account is blocked from betting and from free coins. Contact support."))
        return found


def how_long(excluded_until: datetime) -> str:
    """Say how long a self-exclusion lasts, as the end of a sentence."""
    return "permanently" if excluded_until >= FOR_GOOD else f"until {excluded_until:%Y-%m-%d %H:%M} UTC"


def lock_player(player_id: UUID) -> AccountStatus:
    return lock_players_sql([player_id]).run()[player_id]


def lock_players_sql(player_ids: Collection[UUID], *, skip_busy: bool = False) -> Statement[dict[UUID, AccountStatus]]:
    """Take it before their wallets, and read what it guards in later statements.

    A statement that waited for a lock still sees other tables as they were before the wait.
    """
    sql = _LOCK + " SKIP LOCKED" * skip_busy
    return Statement(sql, id_array(player_ids), then=lambda rows: {row[0]: AccountStatus(*row[1:]) for row in rows})
