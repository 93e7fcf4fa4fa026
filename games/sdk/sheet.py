"""What an engine says of a game: its PAR sheet of exact figures, and its rules in words."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from games.sdk.reading import Path

BANDS = (0, 1, 2, 5, 10, 50, 100, 500)  # upper ends, in stakes; one more band takes the rest
BAND_NAMES = ("0", *(f"≤ {end}" for end in BANDS[1:]), f"> {BANDS[-1]}")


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
    """One bet's figures, per coin staked. None where only simulation can tell.

    `rtp` is before any cap. The others are after it if `cap_cost` is known, and before it if not.
    """

    bet: str
    rtp: Fraction
    cap_cost: Fraction | None
    hit_rate: Fraction | None
    variance: Fraction | None
    top_award: TopAward | None = None
    mean_bonus: Fraction = Fraction()  # what it pays, on average, in a round that stops for its player
    worst_play: WorstPlay | None = None  # where choices matter, and the other figures are for the best of them
    results: tuple[tuple[Fraction, Fraction], ...] = field(default=(), compare=False, repr=False)  # as given to `of`
    stakes: int = 1  # how many of the game's stakes it costs, as a bought bonus costs many
    free_spin_worth: Fraction = Fraction()  # on average, with those that it wins: for spins that a cap cuts off
    variance_before_cap: Fraction | None = None  # needed only where `cap_cost` is known, and is not 0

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

    @property
    def uncapped_variance(self) -> Fraction | None:
        return self.variance_before_cap if self.cap_cost else self.variance

    def cost(self, staked: int) -> Fraction:
        """What it loses on average, in rounds whose stakes come to so many coins."""
        return staked * self.stakes * (1 - self.net_return)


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
    is_distribution: bool = False  # then its chances sum to 1, and are charted


def win_bands(title: str, weights: Mapping[int, int], stake: int) -> Breakdown:
    """From the weight of each win, in units of which a stake has `stake`."""
    ends, total = [end * stake for end in BANDS], sum(weights.values())
    chances, wins = [0] * len(BAND_NAMES), [0] * len(BAND_NAMES)
    for win, weight in weights.items():
        chances[band := bisect_left(ends, win)] += weight
        wins[band] += win * weight
    rows = (
        Row(name, Fraction(chance, total), mean_prize=Fraction(won, chance * stake) if won else None)
        for name, chance, won in zip(BAND_NAMES, chances, wins, strict=True)
    )
    return Breakdown(title, tuple(rows), is_distribution=True)


@dataclass(frozen=True, slots=True)
class Sheet:
    bets: tuple[BetReturn, ...]
    breakdowns: tuple[Breakdown, ...]


@dataclass(frozen=True, slots=True)
class Price:
    """All that an engine works out from a set of rules."""

    sheet: Sheet
    most_paid: Fraction


class NoPrice(Exception):
    """Raised by `sheet`, for a problem with the rules that only pricing can find."""

    def __init__(self, message: str, path: Path = ()) -> None:
        super().__init__(message)
        self.path = path


@dataclass(frozen=True, slots=True)
class Topic:
    """A part of the rules, in words. The first row of `table` is its heading."""

    title: str
    paragraphs: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()
