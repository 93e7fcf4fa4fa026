"""The stakes that a game takes."""

from dataclasses import dataclass, replace
from fractions import Fraction

from casino.core.documents import MAX_INTEGER
from casino.core.refusals import InvalidStake
from games.sdk.reading import Node


@dataclass(frozen=True, slots=True)
class Stakes:
    """A rules document's `stake`: any multiple of `step` from `min` to `max`."""

    min: int
    max: int
    step: int

    @property
    def allowed(self) -> range:
        return range(self.min + -self.min % self.step, self.max + 1, self.step)

    def for_brand(self, lowest: int, highest: int) -> "Stakes":
        """Return the stakes that the game takes in a brand that has a range of its own."""
        return replace(self, min=lowest, max=highest)

    def times(self, factor: int) -> "Stakes":
        """Return the stakes of a bet that costs `factor` times the game's stake, such as a bought bonus."""
        return Stakes(self.min * factor, self.max * factor, self.step * factor)

    def check(self, stake: int, name: str = "A stake") -> int:
        """Return the stake if it is allowed, and raise `InvalidStake` if it is not."""
        if stake not in self.allowed:
            raise InvalidStake(
                f"{name} must be from {self.min} to {self.max} and a multiple of {self.step}, not {stake}."
            )
        return stake

    def fractional(self, per_coin: Fraction) -> int | None:
        """Return an allowed stake that would come to part of a coin when multiplied by `per_coin`, or None."""
        # Stakes rise in equal steps, so the first two speak for all.
        return next((stake for stake in self.allowed[:2] if (stake * per_coin).denominator != 1), None)

    def check_pay100(self, payouts: Node) -> None:
        """Report each payout for 100 staked that could pay part of a coin. The list must have been read already."""
        for pay100 in payouts.sound_items():
            if stake := self.fractional(Fraction(pay100.value, 100)):
                paid = stake * pay100.value / 100
                pay100.report(f"Every payout must be a whole number, but a stake of {stake} would pay {paid}.")


@dataclass(frozen=True, slots=True)
class StakesInPot(Stakes):
    """The stakes of a game whose bets share a pot. A stake buys chances, so a brand can only narrow the range."""

    def for_brand(self, lowest: int, highest: int) -> Stakes:
        return replace(self, min=max(lowest, self.min), max=min(highest, self.max))


def read_stakes(node: Node) -> Stakes:
    node.fields("min", "max", "step")
    stakes = Stakes(node["min"].integer(1), node["max"].integer(1), node["step"].integer(1))
    if node.sound and not stakes.allowed:
        node.report(f"No multiple of {stakes.step} lies from {stakes.min} to {stakes.max}.")
    return stakes


def read_single_stake(stakes: Stakes, bet: Node, *others: str) -> int:
    """Return the stake of a bet that has only `stake` and the other fields named.

    Call this after reading the other fields. It raises `InvalidStake` only if the bet has no other problem.
    """
    bet.fields("stake", *others)
    stake = bet["stake"].integer(-MAX_INTEGER)
    return stakes.check(stake) if bet.sound else stake
