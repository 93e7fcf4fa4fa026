"""What an engine says of a game: its PAR sheet of exact figures, and its rules in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction


@dataclass(frozen=True, slots=True)
class TopAward:
    pays: Fraction  # in stakes, the stake included
    chance: Fraction


@dataclass(frozen=True, slots=True)
class WorstPlay:
    """Bounds that hold however a bet is played, for the return monitor. The payout is in stakes."""

    lowest_rtp: Fraction
    highest_mean_square: Fraction


@dataclass(frozen=True, slots=True)
class BetReturn:
    """One bet's figures, per coin staked. All but `rtp` are after any cap. None where only simulation can tell."""

    bet: str
    rtp: Fraction
    cap_cost: Fraction | None
    hit_rate: Fraction | None
    variance: Fraction | None
    top_award: TopAward | None = None
    mean_bonus: Fraction = Fraction()  # what it pays, on average, in a round that stops for its player
    worst_play: WorstPlay | None = None  # where choices matter, and the other figures are for the best of them
    results: tuple[tuple[Fraction, Fraction], ...] = field(default=(), compare=False, repr=False)  # as given to `of`

    @classmethod
    def of(cls, bet: str, results: Sequence[tuple[Fraction, Fraction]]) -> "BetReturn":
        """For a bet with no cap, from each result's chance and what it pays in stakes."""
        rtp = sum((chance * pays for chance, pays in results), Fraction())
        highest = max(pays for chance, pays in results if chance)
        return cls(
            bet,
            rtp,
            cap_cost=Fraction(),
            hit_rate=sum((chance for chance, pays in results if pays), Fraction()),
            variance=sum((chance * (pays - rtp) ** 2 for chance, pays in results), Fraction()),
            top_award=TopAward(highest, sum((chance for chance, pays in results if pays == highest), Fraction())),
            results=tuple(results),
        )

    @property
    def net_return(self) -> Fraction:
        return self.rtp - (self.cap_cost or 0)

    def cost(self, staked: int) -> Fraction:
        """What staking this many coins loses, on average."""
        return staked * (1 - self.net_return)


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    probability: Fraction | None = None
    pays: Fraction | None = None  # in stakes
    rtp: Fraction | None = None  # its part of the return
    per_round: Fraction | None = None  # how many to expect, of something that can come more than once in a round
    mean_prize: Fraction | None = None


@dataclass(frozen=True, slots=True)
class Breakdown:
    title: str
    rows: tuple[Row, ...]


@dataclass(frozen=True, slots=True)
class Sheet:
    bets: tuple[BetReturn, ...]
    breakdowns: tuple[Breakdown, ...]


@dataclass(frozen=True, slots=True)
class Topic:
    """A part of the rules, in words. The first row of `table` is its heading."""

    title: str
    paragraphs: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()
