"""What a game with reel strips adds for its designers: strips from and to a spreadsheet, and a tuner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Generic, TypeVar

from games.sdk.reading import Node, Path
from games.sdk.stream import Stream

R = TypeVar("R")

Strips = tuple[tuple[str, ...], ...]
"""For each reel, its symbols' ids in order."""


@dataclass(frozen=True, slots=True)
class Target:
    """What a tuner aims at. `rtp` and `hit_rate` are for the first bet of the sheet.

    A designer asks for a return after the cap. An engine's `tune` is given the returns before the cap that should come
    to that, and is called again with corrected ones if they do not.
    """

    rtp: Fraction
    hit_rate: Fraction | None = None
    other_rtps: Mapping[str, Fraction] = field(default_factory=dict)  # for the sheet's other bets, by name
    after_cap: Fraction | None = None  # what the designer asked for, for a tuner that can measure that itself

    RTP_WITHIN = Fraction(2, 10_000)
    HIT_RATE_WITHIN = Fraction(5, 1000)

    def is_met(self, rtp: Fraction, hit_rate: Fraction | None) -> bool:
        has_hit_rate = self.hit_rate is None or abs((hit_rate or 0) - self.hit_rate) <= self.HIT_RATE_WITHIN
        return has_hit_rate and abs(rtp - self.rtp) <= self.RTP_WITHIN


@dataclass(frozen=True, kw_only=True)
class StripGame(Generic[R]):
    places: Mapping[str, Path]
    """Where a document has its sets of strips, by a name for each. The first is the base game's."""
    symbols: Callable[[Node], Mapping[str, str]]
    """A document's symbols: each one's name, by its id. The document need not be valid."""
    tune: Callable[[R, Target, Stream, Callable[[float], None]], Mapping[str, Strips]]
    """The sets that it changed, as near to the target as it came. It reports its progress, from 0 to 1."""
