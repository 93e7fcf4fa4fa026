"""What a bet's figures lead us to expect of its rounds. The return monitor and `games check` both test against this.

A round's *result* is its payout less its further stakes, measured in first stakes. The mean result is the bet's RTP.
For a game that stakes only once, the result is simply the payout in stakes.
"""

from dataclasses import dataclass

from games.sdk import bounds
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetResult, BetReturn

SAFETY = 2  # the factor by which we widen whatever is only estimated, such as a simulated figure's 95% interval


@dataclass(frozen=True, slots=True)
class Expectation:
    """Bounds on the mean and on the mean square of a bet's results, and the lowest result that a round can have."""

    lowest: float
    highest: float
    mean_square: float | None  # None if the sheet has no variance
    floor: float

    @classmethod
    def of_strategy(cls, bet: BetReturn, ruleset: Ruleset) -> "Expectation":
        """Return what to expect of a player who follows the engine's strategy, which the sheet's figures are for."""
        mean, floor = float(bet.net_return), lowest_result(ruleset)
        lowest, highest = bet.net_interval or (mean, mean)
        if bet.is_simulated:
            lowest, highest = mean - SAFETY * (mean - lowest), mean + SAFETY * (highest - mean)
        if bet.variance is None:
            return cls(lowest, highest, None, floor)
        variance = float(bet.variance)
        if bet.simulated.variance is not None:  # a simulation that lacks the rarest wins understates its own margin too
            variance = SAFETY * (variance + bet.simulated.variance)
        if bet.cap_cost is not None:
            return cls(lowest, highest, variance + highest**2, floor)
        # The variance is before the cap. A cap brings a result nearer to 0, unless it takes the result below 0.
        return cls(lowest, highest, variance + float(bet.rtp) ** 2 + floor**2, floor)

    @classmethod
    def of_any_play(cls, bet: BetReturn, ruleset: Ruleset) -> "Expectation":
        """Return what to expect of players who may choose badly, and must raise no alarm for it."""
        best = cls.of_strategy(bet, ruleset)
        if not (worst := bet.worst_play):
            return cls(best.floor, best.highest, best.mean_square, best.floor) if ruleset.engine.strategy else best
        lowest, mean_square = float(worst.lowest_rtp), float(worst.highest_mean_square)
        if bet.net_interval:  # the worst play's figures may be before the cap, or come from the same simulation
            lowest, mean_square = lowest - (float(bet.rtp) - best.lowest), mean_square + best.floor**2
        return cls(lowest, best.highest, mean_square, best.floor)


@dataclass
class MemberSums:
    """Sums over rounds on any mix of a family's members, in which each round is held to its own member's figures.

    They take the same room however many different members were played.
    """

    rounds: int = 0
    total: float = 0  # of the results
    expected: float = 0  # the sum of each round's member's return
    lowest: float = 0  # this and the next two are sums of each round's `Expectation`
    highest: float = 0
    mean_square: float = 0
    squared_deviations: float = 0  # of each result from the highest mean that it could have
    furthest_below: float = 0  # the most by which any of the results could have fallen short of that mean
    above_top_award: int = 0  # how many rounds paid more than their member can pay

    def add(self, result: BetResult, member: BetReturn, expected: Expectation) -> None:
        """Add one round. Pricing has made sure that a member has a variance and a top award."""
        self.rounds += 1
        self.total += result.in_stakes
        self.expected += float(member.net_return)
        self.lowest += expected.lowest
        self.highest += expected.highest
        self.mean_square += expected.mean_square or 0
        self.squared_deviations += (result.in_stakes - expected.highest) ** 2
        self.furthest_below = max(self.furthest_below, expected.highest - expected.floor)
        if member.top_award and result.payout > member.top_award.pays * result.first_stake:
            self.above_top_award += 1

    def shortfall(self, evidence: float, floor: float) -> float:
        """Return how far the mean result of honest rounds can fall below the lowest mean expected of them."""
        return bounds.most_shortfall(self.rounds, self.mean_square / self.rounds, evidence, floor)

    def band(self, evidence: float, floor: float) -> tuple[float, float]:
        """Return the lowest and the highest mean result that these rounds can have, if they are honest."""
        # The deviations are results in their own right, whose true mean is at most 0.
        excess = bounds.most_excess(self.rounds, 0, self.squared_deviations, 0, evidence, -self.furthest_below)
        return self.lowest / self.rounds - self.shortfall(evidence, floor), self.highest / self.rounds + excess


def lowest_result(ruleset: Ruleset) -> float:
    """Return the result of a round that stakes all that it can, and wins nothing."""
    return float(1 - ruleset.engine.most_staked(ruleset.rules))
