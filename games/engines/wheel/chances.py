"""Exact distributions of the whole numbers that a wheel multiplies together."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from itertools import accumulate

Moments = tuple[int, int, int]
"""The sums of weight, of weight × value, and of weight × value²."""


@dataclass(frozen=True)
class Chances:
    """Each value comes up its weight times in `total`. One with no end lists only its values below some limit."""

    rising: list[tuple[int, int]]  # value and weight
    total: int
    mean: Fraction
    mean_square: Fraction | None  # None if it is infinite

    @classmethod
    def of(cls, weights: Counter[int]) -> "Chances":
        rising, total = sorted(weights.items()), weights.total()
        mean, square = (Fraction(sum(value**power * weight for value, weight in rising), total) for power in (1, 2))
        return cls(rising, total, mean, square)

    @classmethod
    def of_repeats(cls, factors: Counter[int], places: int, limit: int) -> "Chances":
        """The product of the factors that come up, drawing among these places, before anything else does."""
        if not factors:
            return ALWAYS_ONE
        # Each factor at least doubles, so no value below the limit takes more draws than this, and weights stay whole.
        total, ends = places ** limit.bit_length(), places - factors.total()
        weights, waiting, rising = {1: ends * total // places}, [1], sorted(factors.items())
        while waiting:
            value = heappop(waiting)  # every way to reach it has been counted, since they all come from below
            share = weights[value] // places
            for factor, count in rising:
                if (product := value * factor) >= limit:
                    break
                if product not in weights:
                    heappush(waiting, product)
                weights[product] = weights.get(product, 0) + share * count
        room, for_squares = (places - sum(factor**power * count for factor, count in rising) for power in (1, 2))
        square = Fraction(ends, for_squares) if for_squares > 0 else None
        return cls(sorted(weights.items()), total, Fraction(ends, room), square)

    def moments_below(self, limit: int) -> Moments:
        return self._running_moments[bisect_left(self._values, limit)]

    @cached_property
    def _values(self) -> list[int]:
        return [value for value, _ in self.rising]

    @cached_property
    def _running_moments(self) -> list[Moments]:
        terms = ([weight * value**power for value, weight in self.rising] for power in range(3))
        return list(zip(*(accumulate(each, initial=0) for each in terms), strict=True))


ALWAYS_ONE = Chances.of(Counter([1]))
