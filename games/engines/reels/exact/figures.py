"""A spin's figures, and from those a round's. Free spins that win more are a branching process."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from games.engines.reels.exact.automaton import Automaton
from games.engines.reels.exact.budget import Budget, TooLarge
from games.engines.reels.exact.cascade_wins import CascadeWins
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

    def rtp_if_bought(self, rules: Rules) -> Fraction:
        return rules.buy.spins * self.credits / (rules.buy.cost * rules.credits) if rules.buy else Fraction()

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


@dataclass(frozen=True, slots=True)
class Counts:
    """What could be counted of one set of strips. Either part is None if counting it would have taken too long."""

    means: Means | None
    results: Results | None


def counts_of(automaton: Automaton, strips: Strips, budget: Budget) -> Counts:
    means = results = None
    with suppress(TooLarge):
        if automaton.rules.cascade:
            means = with_cascades(automaton, strips, budget, wins := CascadeWins(automaton, strips))
            results = Results(wins.results())
        else:
            means = without_cascades(automaton, strips)
            results = _results_without_cascades(automaton, strips, budget)
    return Counts(means, results)


def means_of(automaton: Automaton, strips: Strips, budget: Budget) -> Means:
    return with_cascades(automaton, strips, budget) if automaton.rules.cascade else without_cascades(automaton, strips)


def _results_without_cascades(automaton: Automaton, strips: Strips, budget: Budget) -> Results:
    rules, combinations = automaton.rules, Counter[tuple[int, int]]()
    awards = [rules.scatter.award(count) for count in range(rules.reels * rules.rows + 1)]
    for credits, scatters, times in distribution(automaton, strips, budget):
        stakes, spins = awards[scatters]
        combinations[credits + stakes * rules.credits, spins] += times
    return Results(combinations)


def hit_rate(automaton: Automaton, strips: Strips, counts: Counts, budget: Budget) -> Fraction:
    """Return the chance that a spin wins anything, free spins included. A cascade's first step decides that."""
    if counts.results:
        return counts.results.mean(lambda credits, spins: bool(credits or spins))
    if counts.means and counts.means.hit_rate is not None:
        return counts.means.hit_rate
    losses = distribution(automaton, strips, budget, only_losses=True)
    lost = sum(times for _, scatters, times in losses if not any(automaton.rules.scatter.award(scatters)))
    return 1 - Fraction(lost, prod(map(len, strips)))
