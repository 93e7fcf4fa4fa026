"""Exact probability distributions.

Pricing split hands takes some hundred thousand products of chances. A distribution keeps whole weights over one
denominator, because a `Fraction` would reduce itself after each of those products, and take ten times as long.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)


@dataclass(frozen=True)
class Chances(Generic[T]):
    """The chance of each value is its weight over `denominator`. The chances of a part of a whole sum to under 1."""

    weights: dict[T, int]
    denominator: int = 1

    def items(self) -> list[tuple[T, Fraction]]:
        return [(value, Fraction(weight, self.denominator)) for value, weight in self.weights.items()]

    def mean(self, measure: Callable[[T], int]) -> Fraction:
        """Return the mean of a measure of the values. The mean of a true-or-false measure is its chance."""
        return Fraction(sum(measure(value) * weight for value, weight in self.weights.items()), self.denominator)

    def map(self, convert: Callable[[T], U]) -> "Chances[U]":
        """Return the distribution of what `convert` makes of the values."""
        weights: defaultdict[U, int] = defaultdict(int)
        for value, weight in self.weights.items():
            weights[convert(value)] += weight
        return Chances(weights, self.denominator)

    def combine(self, other: "Chances[T]", join: Callable[[T, T], T]) -> "Chances[T]":
        """Return the distribution of `join` on a value from here and an independent value from `other`."""
        weights: defaultdict[T, int] = defaultdict(int)
        for value, weight in self.weights.items():
            for other_value, other_weight in other.weights.items():
                weights[join(value, other_value)] += weight * other_weight
        return Chances(weights, self.denominator * other.denominator)


def certain(value: T) -> Chances[T]:
    return Chances({value: 1})


def mix(branches: Iterable[tuple[Fraction, Chances[T]]]) -> Chances[T]:
    """Return the distribution of a value that comes from one of several branches, each taken with its chance."""
    taken = [(chance, branch) for chance, branch in branches if chance]
    denominator = lcm(*(chance.denominator * branch.denominator for chance, branch in taken))
    weights: defaultdict[T, int] = defaultdict(int)
    for chance, branch in taken:
        scale = chance.numerator * denominator // (chance.denominator * branch.denominator)
        for value, weight in branch.weights.items():
            weights[value] += scale * weight
    return Chances(weights, denominator)
