"""Families of bets: bets that differ only in a whole number that the player chooses, such as a target to reach.

A family can have millions of members, so a sheet lists only some of them. The engine can give any member's figures on
request, which lets the publishing check, the return monitor and `games check` cover the members that are not listed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from games.sdk.sheet import BetReturn
from games.sdk.stream import Seeds, Stream

R = TypeVar("R")
S = TypeVar("S")


@dataclass(frozen=True, kw_only=True)
class BetFamily(Generic[R, S]):
    """Describes a bet that has a free parameter. Each value of the parameter gives one member of the family."""

    values: Callable[[R], range]
    """Every value that a player may choose, in rising order."""
    bet: Callable[[int, int], Mapping[str, Any]]
    """Given a stake and a value, return the bet that a player would send."""
    value_of: Callable[[S], int | None]
    """Return the value that a round was bet on, or None if the round has no bet of this family."""
    figures: Callable[[R, int], BetReturn]
    """Return one member's figures, under the name that `split` gives it. The monitor calls this for every round."""
    extremes: Callable[[R], Iterable[int]] | None = None
    """Return the values that have the lowest return, the highest return and the highest top award.

    It is needed only if the family is too large for pricing to examine every member.
    """


def spread(values: range, count: int) -> list[int]:
    """Return about `count` values from all over a range, in order, or every value if there are no more than that.

    The choice is always the same. It has both ends, the round numbers that players like, and random values. Half of
    those lie near the ends, on a logarithmic scale, because a uniform choice would hardly ever come near an end.
    """
    if len(values) <= count:
        return list(values)
    stream, size = Stream(Seeds("spread", "", 0)), len(values)
    places = {0, 1, size - 2, size - 1, *(stream.below(size) for _ in range(count // 2))}
    for _ in range(count // 4):
        distance = int(size ** (stream.below(2**32) / 2**32))
        places |= {distance - 1, size - distance}
    round_numbers = (leading * 10**zeros for leading in (*range(10), 15, 25, 75) for zeros in range(16))
    return sorted({*(values[place] for place in places), *(each for each in round_numbers if each in values)})
