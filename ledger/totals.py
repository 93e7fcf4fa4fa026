"""How one transfer changes a wallet. Posting, auditing and rebuilding all add up this way."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from casino.core import clock
from ledger.models import Kind

_BETS = (Kind.STAKE, Kind.MINUTE)
_WINS = (Kind.PAYOUT, Kind.JACKPOT)


class Totals(Struct, frozen=True):
    """The values in one row of `Wallet`."""

    id: UUID
    balance: int = 0
    seq: int = 0
    staked: int = 0
    won: int = 0
    minutes: int = 0
    last_bet_at: datetime | None = None
    last_moved_at: datetime | None = None

    def time_of_next(self, now: datetime) -> datetime:
        """Return the time to give this wallet's next transfer.

        Two transactions can take the wallet in another order than they read the clock, and then the wallet's time does
        not fall. A last transfer that is far in the future was dated by a clock that ran fast. Following that time
        would stop the count of minutes and the limits' windows, so the wallet returns to the present.
        """
        if self.last_moved_at and now < self.last_moved_at <= now + clock.JUMP:
            return self.last_moved_at
        return now

    def is_new_minute(self, at: datetime) -> bool:
        return self.last_bet_at is None or self.last_bet_at.timestamp() // 60 != at.timestamp() // 60

    def after(self, kind: str, change: int, at: datetime) -> "Totals":
        """Return the totals after one more transfer, which is dated `at`."""
        is_bet = kind in _BETS
        return Totals(
            id=self.id,
            balance=self.balance + change,
            seq=self.seq + 1,
            staked=self.staked - change if is_bet else self.staked,
            won=self.won + change if kind in _WINS else self.won,
            minutes=self.minutes + 1 if is_bet and self.is_new_minute(at) else self.minutes,
            last_bet_at=at if is_bet else self.last_bet_at,
            last_moved_at=at,
        )
