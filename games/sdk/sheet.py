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
class ReturnEstimate:
    """What a bet returns after its cap, where that is not known exactly.

    The true return is certain to lie from `low` to `high`, unless `is_simulated`. Those two are then the ends of a 95%
    confidence interval.
    """

    value: float
    low: float
    high: float
    is_simulated: bool = False

    @classmethod
    def from_simulation(
        cls, rtp: float, *, paid: tuple[float, float], less_taken: tuple[float, float], unseen: float
    ) -> "ReturnEstimate":
        """Combine a simulation's two measures of the return, each given as a mean and its 95% margin.

        `paid` is what the simulated rounds paid. `less_taken` is the return before the cap, `rtp`, less what the cap
        took from those rounds. It is usually far more precise, but it misses a cap on wins that were too rare to come
        up, so only `paid` can set the lower end. `unseen` is the most that such wins could add to `paid`.
        """
        (mean_paid, paid_margin), (value, margin) = paid, less_taken
        high = value + margin
        if paid_margin + unseen < margin or value > mean_paid + 2 * paid_margin + unseen:
            value, high = mean_paid, min(high, mean_paid + paid_margin + unseen)
        value = min(value, rtp)
        return cls(value, max(min(value, mean_paid) - paid_margin, 0), min(max(high, value), rtp), is_simulated=True)


@dataclass(frozen=True, slots=True)
class BetReturn:
    """One bet's figures, per coin staked. A figure is None where only simulation can tell it.

    `rtp` is before any cap, and `net_return` is what the bet really pays. The hit rate, the variance and the top award
    are after the cap if `cap_cost` is known, and before it if not.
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
    after_cap: ReturnEstimate | None = None  # where `cap_cost` is None. Pricing simulates it if the engine gives none
    is_rtp_exact: bool = True  # False if even `rtp` is simulated, which needs `after_cap`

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
        """Return what the bet pays after its cap. Every return that is shown or checked is this one."""
        if self.cap_cost is not None:
            return self.rtp - self.cap_cost
        return Fraction(self.after_cap.value) if self.after_cap else self.rtp

    @property
    def net_interval(self) -> tuple[float, float] | None:
        """Return the range in which the true `net_return` lies, or None if `net_return` is exact."""
        if self.cap_cost is not None:
            return None
        return (self.after_cap.low, self.after_cap.high) if self.after_cap else (0.0, float(self.rtp))

    @property
    def is_simulated(self) -> bool:
        return self.cap_cost is None and self.after_cap is not None and self.after_cap.is_simulated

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
    """A part of the rules, in words. The first row of `table` is its heading.

    `legend` lists up to eight `(mark, meaning)` pairs, and makes the table a chart: a grid of short marks, each
    coloured by its place in the legend.
    """

    title: str
    paragraphs: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()
    legend: tuple[tuple[str, str], ...] = ()
