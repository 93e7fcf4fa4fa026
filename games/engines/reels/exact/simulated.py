"""The returns of a machine that is too large to count, estimated from seeded random spins.

The spins are played in independent batches. Each batch stands in for the machine's true results, and is priced as
they would be. How much the batches' prices differ gives the confidence interval.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import sqrt
from statistics import fmean, stdev

import numpy as np

from games.engines.reels.exact import cap, sampling
from games.engines.reels.exact.automaton import Automaton
from games.engines.reels.exact.cap import Spin
from games.engines.reels.exact.figures import Bonus, Counts
from games.engines.reels.exact.means import Means, without_cascades
from games.sdk import ReturnEstimate, Strips

BATCHES = 20
STUDENTS_T_95 = 2.093  # for the mean of 20 batches
WORK_OF_A_BATCH = 10**8  # in cells read. All the batches then play ten million spins of five reels on 20 lines


@dataclass(frozen=True, slots=True)
class Estimates:
    """A spin's means, which are exact if they were counted, and each bet's return after the cap."""

    base: Means
    free: Means
    after_cap: dict[str, ReturnEstimate]
    rtp_margins: dict[str, float]  # the 95% margin of each bet's return before the cap


@dataclass(frozen=True, slots=True)
class _Batch:
    spin: Spin
    means: Means


def estimate(automaton: Automaton, base: Counts, free: Counts) -> Estimates:
    """Simulate what could not be counted. The seed is fixed, so the same rules get the same figures."""
    rules, generator = automaton.rules, np.random.default_rng(0)
    base_batches = _batches(automaton, rules.strips, base, generator)
    free_batches = base_batches if free is base else _batches(automaton, rules.free_strips, free, generator)
    bonuses = [Bonus.of(rules, batch.means) for batch in free_batches]
    free_spins = [batch.spin.as_free_spin(rules) for batch in free_batches]
    base_means, free_means = _pooled(base_batches), _pooled(free_batches)
    bonus = Bonus.of(rules, free_means)

    def after_cap(rtp: Fraction, firsts: list[Spin], rtps: list[Fraction], stakes: int) -> ReturnEstimate:
        rounds = list(zip(firsts, free_spins, strict=True))
        least, most = np.array([cap.taken(rules, first, later, stakes, enough=1e-4) for first, later in rounds]).T
        taken, doubt = (least + most) / 2, fmean(most - least) / 2
        paid = np.array([cap.mean_total(first, later) / (stakes * rules.credits) for first, later in rounds]) - taken
        return ReturnEstimate.from_simulation(
            float(rtp) + _margin(list(map(float, rtps))),
            paid=(fmean(paid), _margin(paid.tolist()) + doubt),
            less_taken=(float(rtp) - fmean(taken), _margin((np.array(rtps, float) - taken).tolist()) + doubt),
            unseen=3 * rules.max_win / stakes / (BATCHES * _parts(automaton) * sampling.AT_A_TIME),
        )

    rtps = [each.rtp(rules, batch.means) for each, batch in zip(bonuses, base_batches, strict=True)]
    found = {"stake": after_cap(bonus.rtp(rules, base_means), [batch.spin for batch in base_batches], rtps, 1)}
    margins = {"stake": _margin(list(map(float, rtps)))}
    if buy := rules.buy:
        firsts, rtps = [Spin.awarding(buy.spins)] * BATCHES, [each.rtp_if_bought(rules) for each in bonuses]
        found["buy"] = after_cap(bonus.rtp_if_bought(rules), firsts, rtps, buy.cost)
        margins["buy"] = _margin(list(map(float, rtps)))
    return Estimates(base_means, free_means, found, margins)


def _batches(automaton: Automaton, strips: Strips, counts: Counts, generator: np.random.Generator) -> list[_Batch]:
    """Return the batches of one set of strips. Whatever was counted is the same in all of them."""
    if counts.means and counts.results:
        return [_Batch(Spin.of(counts.results.combinations), counts.means)] * BATCHES
    samples = [sampling.sample(automaton, strips, _parts(automaton), generator) for _ in range(BATCHES)]
    first_step = without_cascades(automaton, strips)
    return [
        _Batch(Spin.of(each.whole), counts.means or _with_later_steps(automaton, first_step, each)) for each in samples
    ]


def _with_later_steps(automaton: Automaton, first_step: Means, sample: sampling.Sample) -> Means:
    """Return a cascade's means. Its first step is always counted, so only the later ones add any error."""
    credits = first_step.credits * automaton.rules.step_multiplier(0) + Fraction(sample.later_credits)
    with_bonus = sum(times for (_, spins), times in sample.whole.items() if spins)
    spins_won = first_step.spins_won + Fraction(sample.later_spins)
    return Means.estimated(credits, spins_won, Fraction(with_bonus, sample.whole.total()))


def _pooled(batches: list[_Batch]) -> Means:
    every = [batch.means for batch in batches]
    if every[0] is every[-1]:
        return every[0]
    figures = zip(*((each.credits, each.spins_won, each.bonus_chance) for each in every), strict=True)
    return Means.estimated(*(Fraction(fmean(each)) for each in figures))


def _parts(automaton: Automaton) -> int:
    cells_of_a_spin = automaton.rules.reels * (automaton.tracks + 20)
    return max(WORK_OF_A_BATCH // cells_of_a_spin // sampling.AT_A_TIME, 1)


def _margin(values: list[float]) -> float:
    return STUDENTS_T_95 * stdev(values) / sqrt(len(values))
