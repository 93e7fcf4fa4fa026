"""How one transfer changes a wallet. Posting, auditing and rebuilding all add up this way."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from ledger.models import Kind

_BETS = (Kind.STAKE, Kind.MINUTE)


class Totals(Struct, frozen=True):
    """A row of `Wallet`."""

    id: UUID
    balance: int = 0
    seq: int = 0
    staked: int = 0
    won: int = 0
    minutes: int = 0
    last_bet_at: datetime | None = None
    last_moved_at: datetime | None = None

    def time_of_next(self, now: datetime) -> datetime:
        """Hosts' clocks differ, but a wallet's time never falls."""
        return max(now, self.last_moved_at or now)

    def is_new_minute(self, at: datetime) -> bool:
        return self.last_bet_at is None or self.last_bet_at.timestamp() // 60 != at.timestamp() // 60

    def after(self, kind: str, change: int, at: datetime) -> "Totals":
        is_bet = kind in _BETS
        return Totals(
            id=self.id,
            balance=self.balance + change,
            seq=self.seq + 1,
            staked=self.staked - change if is_bet else self.staked,
            won=self.won + change if kind == Kind.PAYOUT else self.won,
            minutes=self.minutes + 1 if is_bet and self.is_new_minute(at) else self.minutes,
            last_bet_at=at if is_bet else self.last_bet_at,
            last_moved_at=at,
        )
