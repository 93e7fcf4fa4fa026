"""Currencies. An amount is a whole number of a currency's smallest unit, and a wallet holds one currency."""

from decimal import Decimal
from fractions import Fraction
from uuid import UUID, uuid5

from msgspec import Struct

COIN = "COIN"


class Currency(Struct, frozen=True):
    code: str
    decimals: int

    @property
    def name(self) -> str:
        return "Coins" if self.code == COIN else self.code

    def in_smallest_units(self, units: Decimal) -> int | None:
        """Convert an amount to the smallest unit. Return None if the amount has too many decimals."""
        amount = Fraction(units) * 10**self.decimals
        return amount.numerator if amount.denominator == 1 else None

    def in_units(self, amount: int) -> int | Decimal:
        return Decimal(f"{amount}e-{self.decimals}") if self.decimals else amount

    def figure(self, amount: int, sign: str = "") -> str:
        """Format an amount for a table, as "1,200" for coins or as "12.00 SC"."""
        number = f"{self.in_units(amount):{sign},}".replace("-", "−")
        return number if self.code == COIN else f"{number} {self.code}"

    def in_words(self, amount: int, sign: str = "") -> str:
        """Format an amount for a sentence, as "1,200 coins" or as "12.00 SC"."""
        unit = " coin" if self.in_units(amount) == 1 else " coins"
        return self.figure(amount, sign) + unit * (self.code == COIN)

    def for_the_log(self, amount: int) -> int | str:
        """Format an amount for the staff log, in which a bare number means coins."""
        return amount if self.code == COIN else self.figure(amount)


COINS = Currency(COIN, 0)


def wallet_id_of(player_id: UUID, currency: str) -> UUID:
    """Derive a wallet's id, so that signing a transfer, which names its wallet, also signs its player and currency.

    Every player has the wallet with their own id, even in a brand without `COIN`: it also counts their minutes of play.
    """
    return player_id if currency == COIN else uuid5(player_id, currency)
