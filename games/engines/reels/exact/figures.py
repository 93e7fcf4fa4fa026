"""A spin's figures, and from those a round's. Free spins that win more are a branching process."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from games.engines.reels.exact.automaton import Automaton
from games.engines.reels.exact.budget import Budget
from games.engines.reels.exact.cascades import with_cascades
from games.engines.reels.exact.distribution import distribution
from games.engines.reels.exact.means import Means, without_cascades
from games.engines.reels.rules import Rules
from games.sdk import NoPrice, Strips

MOST_RETRIGGERED = Fraction(9, 10)


@dataclass(frozen=True, slots=True)
class Results:
    """Every result of one spin, before the free spins' multiplier."""

    combinations: Counter[tuple[int, int]]  # by credits and spins won

    def mean(self, of: Callable[[int, int], int]) -> Fraction:
        total = sum(of(credits, spins) * times for (credits, spins), times in self.combinations.items())
        return Fraction(total, self.combinations.total())


@dataclass(frozen=True, slots=True)
class Bonus:
    """What one free spin is worth, with all those that it goes on to win."""

    spins: Fraction  # itself included
    credits: Fraction

    @classmethod
    def of(cls, rules: Rules, free: Means) -> "Bonus":
        if not rules.free_spins:
            return cls(Fraction(), Fraction())
        if (further := free.spins_won * rules.free_spins.retrigger) >= MOST_RETRIGGERED:
            most = f"A free spin must win under {float(MOST_RETRIGGERED)} further spins on average"
            raise NoPrice(f"{most}, not {float(further):.3f}.", ("free_spins", "retrigger"))
        return cls(1 / (1 - further), rules.free_spins.multiplier * free.credits / (1 - further))

    def rtp(self, rules: Rules, base: Means) -> Fraction:
        return (base.credits + base.spins_won * self.credits) / rules.credits

    def rtp_if_bought(self, rules: Rules) -> Fraction | None:
        return rules.buy.spins * self.credits / (rules.buy.cost * rules.credits) if rules.buy else None

    def mean_square(self, rules: Rules, free: Results) -> Fraction:
        if not (bonus := rules.free_spins):
            return Fraction()
        if not bonus.retrigger:
            return free.mean(lambda credits, _: (bonus.multiplier * credits) ** 2)
        # Its own square is on both sides of the equation, once for each further spin.
        return self.spins * self.mean_square_of_spin(free, bonus.multiplier, Fraction())

    def mean_square_of_spin(self, results: Results, multiplier: int, square_of_free_spin: Fraction) -> Fraction:
        """Of a spin's win plus all that its free spins win, which are independent of it and of each other."""
        return (
            results.mean(lambda credits, _: (multiplier * credits) ** 2)
            + results.mean(lambda credits, spins: 2 * multiplier * credits * spins) * self.credits
            + results.mean(lambda _, spins: spins * (spins - 1)) * self.credits**2
            + results.mean(lambda _, spins: spins) * square_of_free_spin
        )


def means_of(automaton: Automaton, strips: Strips, budget: Budget) -> Means:
    return with_cascades(automaton, strips, budget) if automaton.rules.cascade else without_cascades(automaton, strips)


def results_of(automaton: Automaton, strips: Strips, budget: Budget) -> Results:
    rules, combinations = automaton.rules, Counter[tuple[int, int]]()
    awards = [rules.scatter.award(count) for count in range(rules.reels * rules.rows + 1)]
    for credits, scatters, times in distribution(automaton, strips, budget):
        stakes, spins = awards[scatters]
        combinations[credits + stakes * rules.credits, spins] += times
    return Results(combinations)


def hit_rate(automaton: Automaton, strips: Strips, means: Means, budget: Budget) -> Fraction:
    """Of a spin that wins anything, free spins included."""
    if means.hit_rate is not None:
        return means.hit_rate
    losses = distribution(automaton, strips, budget, only_losses=True)
    lost = sum(times for _, scatters, times in losses if not any(automaton.rules.scatter.award(scatters)))
    return 1 - Fraction(lost, means.combinations)
