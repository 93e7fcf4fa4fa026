"""What a spin wins on average. Each track is followed by itself, since a mean needs no joint chances."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import prod

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton, Layer
from games.sdk import Strips


@dataclass
class Means:
    """Of one spin, before the free spins' multiplier."""

    by_symbol: Counter[str] = field(default_factory=Counter)  # credits, summed over every combination of stops
    combinations: int = 1
    spins_won: Fraction = Fraction()
    bonus_chance: Fraction = Fraction()
    hit_rate: Fraction | None = None

    @classmethod
    def estimated(cls, credits: Fraction, spins_won: Fraction, bonus_chance: Fraction) -> "Means":
        """Make the means of a simulation, which does not tell one symbol's wins from another's."""
        return cls(Counter({"any": credits.numerator}), credits.denominator, spins_won, bonus_chance)

    @property
    def credits(self) -> Fraction:
        return Fraction(self.by_symbol.total(), self.combinations)

    def add_ended(self, layer: Layer, ended: Array, times: int) -> None:
        """`ended` counts, for each state, the runs that go no further."""
        for pay, runs in zip(layer.pays, ended.tolist(), strict=True):
            if pay and runs:
                self.by_symbol[pay.symbol] += pay.credits * runs * times


def without_cascades(automaton: Automaton, strips: Strips) -> Means:
    rules, lengths = automaton.rules, list(map(len, strips))
    means, count_type = Means(combinations=prod(lengths)), automaton.count_type(strips)
    windows = [automaton.windows(automaton.numbered(strip)) for strip in strips]
    for reel, ended in enumerate(_ended_runs(automaton, windows, count_type)):
        means.add_ended(automaton.layers[reel], ended, prod(lengths[reel + 1 :]))
    by_count: Array = np.ones(1, count_type)
    for each in windows:
        by_count = np.convolve(by_count, np.bincount(automaton.scatters(each).sum(axis=1)))
    for count, combinations in enumerate(by_count.tolist()):
        stakes, spins = rules.scatter.award(count)
        means.by_symbol[rules.scatter.symbol or ""] += stakes * rules.credits * combinations
        means.spins_won += Fraction(spins * combinations, means.combinations)
        means.bonus_chance += Fraction(bool(spins) * combinations, means.combinations)
    return means


def _ended_runs(automaton: Automaton, windows: list[Array], count_type: type) -> Iterator[Array]:
    """For each reel, and then beyond the last: by state, how often a run ends there, over all the tracks."""
    tracks = np.arange(automaton.tracks)
    running: Array = np.zeros((automaton.tracks, len(automaton.layers[0].pays)), count_type)
    running[tracks, automaton.start[0]] = 1
    for reel, (layer, following) in enumerate(zip(automaton.layers, automaton.layers[1:], strict=False)):
        stops = np.zeros((automaton.tracks, layer.next.shape[1]), np.int64)  # by track and input
        np.add.at(stops, (tracks, automaton.inputs(reel, windows[reel])), 1)
        onward = running[:, :, None] * stops[:, None, :]
        yield (onward * (layer.next == 0)).sum(axis=(0, 2))
        running = np.zeros((automaton.tracks, len(following.pays)), count_type)
        np.add.at(running, (tracks[:, None, None], layer.next), onward)
    yield running.sum(axis=0)
