"""Exact distributions of the whole numbers that a wheel multiplies together."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from itertools import accumulate


@dataclass(frozen=True)
class Chances:
    """A value comes up `weights[value]` times in `total`. One with no end lists only its values below some limit."""

    weights: Mapping[int, int]
    total: int
    mean: Fraction

    @classmethod
    def of(cls, weights: Counter[int]) -> "Chances":
        total = weights.total()
        return cls(weights, total, Fraction(sum(value * weight for value, weight in weights.items()), total))

    @classmethod
    def repeating(cls, ends: Counter[int], factors: Counter[int], limit: int) -> "Chances":
        """Draw among all these places until one of `ends` comes up, and multiply it by each factor on the way."""
        if not factors:
            return cls.of(ends)
        places = ends.total() + factors.total()
        # Each factor at least doubles, so no value below the limit takes more draws than this, and weights stay whole.
        total = places ** limit.bit_length()
        weights = Counter({value: count * total // places for value, count in ends.items() if value < limit})
        waiting, rising = sorted(weights), sorted(factors.items())
        while waiting:
            value = heappop(waiting)  # every way to reach it has been counted, since they all come from below
            for factor, count in rising:
                if (product := value * factor) >= limit:
                    break
                if product not in weights:
                    heappush(waiting, product)
                weights[product] += weights[value] * count // places
        return cls(weights, total, Fraction(sum(ends.elements()), places - sum(factors.elements())))

    def moments_below(self, limit: int) -> tuple[int, int, int]:
        """Over the values below the limit, the sums of weight, weight × value and weight × value²."""
        return self._running_moments[bisect_left(self._rising, limit)]

    @cached_property
    def _rising(self) -> list[int]:
        return sorted(self.weights)

    @cached_property
    def _running_moments(self) -> list[tuple[int, int, int]]:
        sums = (accumulate([self.weights[v] * v**power for v in self._rising], initial=0) for power in range(3))
        return list(zip(*sums, strict=True))
