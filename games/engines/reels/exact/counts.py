"""Counting combinations of stops by what they have won so far, as the reels are read from left to right.

A *key* holds three numbers in one integer, so that the last two can be added at once. The first says which runs are
still going, the second is the credits won, and the third is a small number that stands for the scatters.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from games.engines.reels.exact.automaton import Array
from games.engines.reels.exact.budget import ONE_MINUTE, Budget

SCATTER_BITS, CREDIT_BITS = 6, 35
WON_BITS = SCATTER_BITS + CREDIT_BITS
_WON = (1 << WON_BITS) - 1

KEYS_AT_A_TIME, MOST_KEYS = 500_000, 10_000_000  # these bound the memory
_COST_OF_A_KEY, _COST_OF_A_RESULT = 70, 5000
TOO_MANY_WINS = "its spins can win too many different amounts"


class Counted(NamedTuple):
    """Different keys in rising order, and how many combinations of stops have each."""

    keys: Array
    combinations: Array

    @classmethod
    def of(cls, keys: Array, combinations: Array) -> "Counted":
        """Add up the combinations of equal keys."""
        order = np.argsort(keys)
        keys = keys.take(order)
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        return cls(keys.take(firsts), np.add.reduceat(combinations.take(order), firsts))

    def with_runs(self, numbers: Array) -> "Counted":
        """Return the keys whose runs have one of these rising numbers, with each number replaced by its index."""
        first, beyond = (self.keys.searchsorted(each << WON_BITS) for each in (numbers, numbers + 1))
        sizes = beyond - first
        indices = np.repeat(np.arange(len(numbers)), sizes)
        held = np.arange(len(indices)) + (beyond - np.cumsum(sizes)).take(indices)
        return Counted(indices << WON_BITS | self.keys.take(held) & _WON, self.combinations.take(held))

    def results(self, budget: Budget) -> Iterator[tuple[int, int, int]]:
        """Return the credits, the scatters' number and the combinations of each key, once no run is going."""
        budget.spend(len(self.keys) * _COST_OF_A_RESULT, TOO_MANY_WINS)
        credits, scatters = self.keys >> SCATTER_BITS, self.keys & ((1 << SCATTER_BITS) - 1)
        return zip(credits.tolist(), scatters.tolist(), self.combinations.tolist(), strict=True)


class Moves(NamedTuple):
    """The different things that one reel can do to some sets of runs."""

    leaves: Array  # the index of the runs that each move starts from, in rising order
    keys: Array  # the runs that it leads to, and what it adds to the win
    stops: Array  # how many of the reel's stops make it

    @classmethod
    def of(cls, keys: Array, stops: Array) -> "Moves":
        """Merge equal moves. `keys` is indexed by the runs and by window, and `stops` says how many show each window.

        A move whose key is negative is left out.
        """
        order = keys.argsort(axis=1)
        keys = np.take_along_axis(keys, order, axis=1)
        is_first = np.ones(keys.shape, bool)
        is_first[:, 1:] = keys[:, 1:] != keys[:, :-1]
        firsts = np.flatnonzero(is_first)
        different, summed = keys.take(firsts), np.add.reduceat(stops.take(order).ravel(), firsts)
        kept = different >= 0
        return cls(firsts[kept] // keys.shape[1], different[kept], summed[kept])


class Tally:
    """Gathers the keys that come out of one reel, and merges them often enough to bound the memory."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._parts: list[Counted] = []
        self._unmerged = 0

    def add(self, part: Counted) -> None:
        self._parts.append(part)
        self._unmerged += len(part.keys)
        if self._unmerged > max(len(self._parts[0].keys), KEYS_AT_A_TIME):
            self._parts, self._unmerged = [self.merged()], 0

    def add_joined(self, counted: Counted, moves: Moves) -> None:
        """Add every key joined with every move that starts from its runs."""
        keys, combinations = counted
        first, beyond = (np.searchsorted(moves.leaves, keys >> WON_BITS, side=side) for side in ("left", "right"))
        ends = np.cumsum(sizes := beyond - first)
        total = int(sizes.sum())
        self._budget.spend(total * _COST_OF_A_KEY, TOO_MANY_WINS)
        cuts = np.searchsorted(ends, range(KEYS_AT_A_TIME, total, KEYS_AT_A_TIME))
        for start, stop in pairwise([0, *cuts, len(keys)]):
            which = np.repeat(np.arange(start, stop), sizes[start:stop])
            move = np.arange(len(which)) + (ends[start - 1] if start else 0) + (beyond - ends).take(which)
            joined = (keys.take(which) & _WON) + moves.keys.take(move)
            self.add(Counted.of(joined, combinations.take(which) * moves.stops.take(move)))

    def merged(self) -> Counted:
        keys, combinations = map(np.concatenate, zip(*self._parts, strict=True))
        self._budget.require(len(keys) * (ONE_MINUTE // MOST_KEYS), TOO_MANY_WINS)
        self._budget.spend(len(keys) * _COST_OF_A_KEY, TOO_MANY_WINS)
        return Counted.of(keys, combinations)
