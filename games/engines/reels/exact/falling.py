"""How a reel's cells fall in a cascade, in many spins at once."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton
from games.engines.reels.rules import MOST_STEPS
from games.sdk import NoPrice


@dataclass(frozen=True, slots=True)
class FallingReel:
    """One reel, in many spins at once."""

    strip: Array
    tops: Array
    windows: Array

    @classmethod
    def at(cls, automaton: Automaton, strip: Array, stops: Array) -> "FallingReel":
        return cls(strip, stops, automaton.windows(strip).take(stops, axis=0))

    def only(self, spins: Array) -> "FallingReel":
        return FallingReel(self.strip, self.tops.take(spins), self.windows.take(spins, axis=0))

    def fallen(self, gone: Array) -> "FallingReel":
        rows = self.windows.shape[1]
        which = gone @ (1 << np.arange(rows))
        above = self.strip.take(np.arange(len(self.strip))[:, None] + np.arange(-rows, 0), mode="wrap")
        cells = np.hstack([above.take(self.tops, axis=0), self.windows])
        sources = _sources(rows).take(which, axis=0)
        windows = cells.take(sources + 2 * rows * np.arange(len(cells))[:, None])
        return FallingReel(self.strip, (self.tops - np.bitwise_count(which)) % len(self.strip), windows)


def endless_cascade(first_stops: list[int]) -> NoPrice:
    stops = ", ".join(map(str, first_stops))
    return NoPrice(f"A spin may have {MOST_STEPS} steps, but one whose first stops are {stops} has more.")


@cache
def _sources(rows: int) -> Array:
    """For each set of rows that go, as bits: where the new window's cells come from, among those above and in it."""
    kept = ([cell for cell in range(2 * rows) if cell < rows or not gone >> cell - rows & 1] for gone in range(2**rows))
    return np.array([cells[-rows:] for cells in kept])
