"""The stakes that a game takes."""

from dataclasses import dataclass
from fractions import Fraction

from casino.core.documents import MAX_INTEGER
from casino.core.refusals import InvalidStake
from games.sdk.reading import Node


@dataclass(frozen=True, slots=True)
class Stakes:
    min: int
    max: int
    step: int

    @property
    def allowed(self) -> range:
        return range(self.min + -self.min % self.step, self.max + 1, self.step)

    def times(self, factor: int) -> "Stakes":
        """For a bet that costs so many stakes."""
        return Stakes(self.min * factor, self.max * factor, self.step * factor)

    def check(self, stake: int, name: str = "A stake") -> int:
        if stake not in self.allowed:
            raise InvalidStake(
                f"{name} must be from {self.min} to {self.max} and a multiple of {self.step}, not {stake}."
            )
        return stake

    def fractional(self, per_coin: Fraction) -> int | None:
        """A stake for which this multiple is not a whole number of coins, if there is one."""
        # Stakes rise in equal steps, so the first two speak for all.
        return next((stake for stake in self.allowed[:2] if (stake * per_coin).denominator != 1), None)

    def check_pay100(self, payouts: Node) -> None:
        """Of a list that has been read, with a payout for each 100 staked."""
        for pay100 in payouts.sound_items():
            if stake := self.fractional(Fraction(pay100.value, 100)):
                paid = stake * pay100.value / 100
                pay100.report(f"Every payout must be a whole number, but a stake of {stake} would pay {paid}.")


def read_stakes(node: Node) -> Stakes:
    node.fields("min", "max", "step")
    stakes = Stakes(node["min"].integer(1), node["max"].integer(1), node["step"].integer(1))
    if node.sound and not stakes.allowed:
        node.report(f"No multiple of {stakes.step} lies from {stakes.min} to {stakes.max}.")
    return stakes


def read_single_stake(stakes: Stakes, bet: Node, *others: str) -> int:
    """The stake of a bet that holds only that and these other fields."""
    bet.fields("stake", *others)
    stake = bet["stake"].integer(-MAX_INTEGER)
    return stakes.check(stake) if bet.sound else stake
