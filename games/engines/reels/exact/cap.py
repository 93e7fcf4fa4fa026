"""What `max_win` and the limit on free spins take from a round, between bounds, given every result of its spins.

A round's total is a sum over a branching process. Its generating function satisfies G = Σ Pₖ Gᵏ, where Pₖ is that of
a spin's win when the spin awards k more. That equation is solved at points on a circle, and a Fourier transform gives
the chance of each total under the cap. If the cap has too many credits for that, wins are rounded to a coarser grid:
rounding them all down bounds the cap's cost from below, and rounding them all up bounds it from above.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from games.engines.reels.exact.automaton import Array
from games.engines.reels.exact.figures import Results
from games.engines.reels.rules import MOST_SPINS, Rules

GRIDS = (2**10, 2**13, 2**16, 2**19)  # cells under the cap, tried in turn until the bounds are close enough
WIDEST_GAP = 1e-4  # 0.01 points. The last grid is slow, and is tried only for a gap wider than this
_PADDING = 4  # points on the circle for each cell
_WRAPPED = 1e-13  # the circle is shrunk, so that only this share of the totals beyond its points wraps around
_ROUNDING_ERROR = 1e-11  # as a share of the cap, and far above what floating point loses here


@dataclass(frozen=True, slots=True)
class Spin:
    """Every result of one spin: what it wins, the free spins that it awards, and its chance."""

    credits: Array
    spins: Array
    chances: Array

    @classmethod
    def of(cls, combinations: Mapping[tuple[int, int], int]) -> "Spin":
        credits, spins = np.array(list(combinations), float).T
        counts = np.array(list(combinations.values()), float)
        return cls(credits, spins.astype(np.int64), counts / counts.sum())

    @classmethod
    def awarding(cls, spins: int) -> "Spin":
        return cls.of({(0, spins): 1})

    def as_free_spin(self, rules: Rules) -> "Spin":
        if not (bonus := rules.free_spins):
            return Spin.awarding(0)
        return Spin(self.credits * bonus.multiplier, self.spins * bonus.retrigger, self.chances)

    def winning(self, credits: float) -> "Spin":
        return replace(self, credits=np.full_like(self.credits, credits))


def first_spin(rules: Rules, bet: str, base: Results) -> Spin:
    """Return how a bet's round begins. Buying is like a spin that wins nothing but its free spins."""
    return Spin.awarding(rules.buy.spins) if rules.buy and bet == "buy" else Spin.of(base.combinations)


def free_spin(rules: Rules, free: Results) -> Spin:
    return Spin.of(free.combinations).as_free_spin(rules)


def mean_total(first: Spin, free: Spin) -> float:
    """Return the credits that a round which begins with `first` wins on average, with no cap or limit."""
    played = first.spins @ first.chances / (1 - free.spins @ free.chances)
    return float(first.credits @ first.chances + played * (free.credits @ free.chances))


def taken(
    rules: Rules, first: Spin, free: Spin, stakes: int, *, variance: Fraction | None = None, enough: float = 1e-6
) -> tuple[float, float]:
    """Return a lower and an upper bound on what the cap and the limit on free spins take from a bet, for each coin.

    The bet costs `stakes` of the game's stakes, and its round begins with `first`. `variance` is that of its payout
    before the cap, and bounds the cost of a cap that is too far away for floating point to measure. A gap of
    `enough` between the bounds is not narrowed further.
    """
    cap, cost = rules.max_win * rules.credits, stakes * rules.credits
    low = high = 0.0
    for cells in GRIDS:
        low, high = _excess_bounds(first, free, cap, cells)
        gap = WIDEST_GAP if cells == GRIDS[-2] else enough
        if cells >= cap or high - low <= max(gap * cost, 3 * _ROUNDING_ERROR * cap):
            break
    if variance is not None:  # since x − c is never more than x² / 4c
        high = min(high, (float(variance) * cost**2 + mean_total(first, free) ** 2) / (4 * cap))
    # The free spins that the limit cuts off are the excess over it of a round in which each free spin wins 1.
    fewest_cut, most_cut = _excess_bounds(first.winning(0), free.winning(1), MOST_SPINS, MOST_SPINS)
    worth = float(free.credits @ free.chances)
    by_limit = most_cut * worth
    if by_limit > 1e-6 * cost:  # the limit takes no more than the room that all its spins leave under the cap
        every_spin, plain = Spin.awarding(MOST_SPINS), replace(free, spins=free.spins * 0)
        _, excess = _excess_bounds(every_spin, plain, cap, 2**16)
        by_limit = min(by_limit, max(cap - (mean_total(every_spin, plain) - excess), 0))
    return max(low, fewest_cut * worth) / cost, (high + by_limit) / cost


def _excess_bounds(first: Spin, free: Spin, cap: int, cells: int) -> tuple[float, float]:
    """Bound the mean amount by which a round's total passes the cap, on a grid with at most so many cells under it."""
    step = -(-cap // cells)

    def excess(rounding: Callable[[Array], Array]) -> float:
        rounded_first, rounded_free = (replace(spin, credits=rounding(spin.credits / step)) for spin in (first, free))
        return step * _excess(rounded_first, rounded_free, cap / step)

    low = excess(np.floor)
    high = low if step == 1 else excess(np.ceil)
    return max(low - _ROUNDING_ERROR * cap, 0), high + _ROUNDING_ERROR * cap


def _excess(first: Spin, free: Spin, cap: float) -> float:
    """Return the mean amount by which a round's total passes the cap. Every win is a whole number."""
    totals = np.arange(np.ceil(cap))
    points = _PADDING << (len(totals) - 1).bit_length()  # a power of two, for speed
    shrunk = _WRAPPED ** (totals / points)

    def transforms(spin: Spin) -> dict[int, Array]:
        """Return each Pₖ on the circle. A win that reaches the cap is left out, since no total under it has one."""
        found = {}
        for awarded in np.unique(spin.spins).tolist():
            kept = (spin.spins == awarded) & (spin.credits < len(totals))
            chances = np.bincount(spin.credits[kept].astype(np.int64), spin.chances[kept], len(totals))
            found[awarded] = np.fft.rfft(chances * shrunk, points)
        return found

    of_free_spin = _solve(transforms(free))
    of_round = sum(each * of_free_spin**awarded for awarded, each in transforms(first).items())
    chances = np.fft.irfft(of_round, points)[: len(totals)] / shrunk
    return mean_total(first, free) - (cap - float((cap - totals) @ chances))


def _solve(transforms: dict[int, Array]) -> Array:
    """Solve G = Σ Pₖ Gᵏ at each point by iteration, which converges because a free spin awards under one on average."""
    solved = np.zeros_like(next(iter(transforms.values())))
    moving = np.arange(len(solved))
    for _ in range(400):  # the error shrinks by at least a tenth each time
        before = solved[moving]
        solved[moving] = after = sum(each[moving] * before**awarded for awarded, each in transforms.items())
        if not len(moving := moving[np.abs(after - before) > 1e-15]):
            break
    return solved
