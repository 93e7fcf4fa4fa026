"""What an engine says of a game: its PAR sheet of figures, and its rules in words.

Amounts are measured in stakes. In a game whose rounds can stake more than once, that means the first stake.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from math import inf

from games.sdk.reading import Path

BANDS = (0, 1, 2, 5, 10, 50, 100, 500)  # upper ends, in stakes; one more band takes the rest
BAND_NAMES = ("0", *(f"≤ {end}" for end in BANDS[1:]), f"> {BANDS[-1]}")


@dataclass(frozen=True, slots=True)
class TopAward:
    """The most that any play of a bet can win, and the chance of winning it."""

    pays: Fraction  # the whole payout, in first stakes
    chance: Fraction


@dataclass(frozen=True, slots=True)
class WorstPlay:
    """Bounds on a round's result that hold however the bet is played, for the return monitor."""

    lowest_rtp: Fraction
    highest_mean_square: Fraction


@dataclass(frozen=True, slots=True, kw_only=True)
class Margins:
    """Declares which of a bet's figures come from a simulation, by giving the margin of error of each.

    A margin is half the width of the figure's 95% confidence interval. A figure that has no margin here is exact.
    """

    rtp: float | None = None
    hit_rate: float | None = None
    variance: float | None = None
    top_award_chance: float | None = None

    def __post_init__(self) -> None:
        for margin in (self.rtp, self.hit_rate, self.variance, self.top_award_chance):
            if margin is not None and not 0 <= margin < inf:
                raise ValueError(f"A margin of error must be a finite number and not negative, but one is {margin}.")


NOTHING_SIMULATED = Margins()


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
    """One bet's figures, for each coin of its first stake. A figure is None if the engine cannot compute it.

    `rtp` and `variance` are those of a round's result, which is its payout less any further stakes.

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
    results: tuple[tuple[Fraction, Fraction], ...] = field(default=(), compare=False, repr=False)  # (chance, result)
    stakes: float = 1  # how many of the game's stakes it costs, as a bought bonus costs many
    free_spin_worth: Fraction = Fraction()  # on average, with those that it wins: for spins that a cap cuts off
    variance_before_cap: Fraction | None = None  # needed only where `cap_cost` is known, and is not 0
    after_cap: ReturnEstimate | None = None  # where `cap_cost` is None. Pricing simulates it if the engine gives none
    simulated: Margins = NOTHING_SIMULATED

    @classmethod
    def of(cls, bet: str, results: Sequence[Sequence[Fraction]]) -> "BetReturn":
        """Work out the figures of a bet that has no cap, from `(chance, pays)` for each way that a round can end.

        An ending that has staked more is `(chance, pays, staked)`, in which `staked` counts the first stake as 1.
        """
        payouts = [(chance, pays) for chance, pays, *_ in results]
        net = [(chance, pays - (staked[0] - 1) if staked else pays) for chance, pays, *staked in results]
        rtp = sum((chance * result for chance, result in net), Fraction())
        highest = max(pays for chance, pays in payouts if chance)
        return cls(
            bet,
            rtp,
            cap_cost=Fraction(),
            hit_rate=sum((chance for chance, pays in payouts if pays), Fraction()),
            variance=sum((chance * (result - rtp) ** 2 for chance, result in net), Fraction()),
            top_award=TopAward(highest, sum((chance for chance, pays in payouts if pays == highest), Fraction())),
            results=tuple(net),
        )

    @property
    def net_return(self) -> Fraction:
        """Return what the bet pays after its cap. Every return that is shown or checked is this one."""
        if self.cap_cost is not None:
            return Fraction(self.rtp - self.cap_cost)
        return Fraction(self.after_cap.value if self.after_cap else self.rtp)

    @property
    def net_interval(self) -> tuple[float, float] | None:
        """Return the range in which the true `net_return` lies, or None if `net_return` is exact."""
        if self.cap_cost is None:
            return (self.after_cap.low, self.after_cap.high) if self.after_cap else (0.0, float(self.rtp))
        if (margin := self.simulated.rtp) is None:
            return None
        return float(self.net_return) - margin, float(self.net_return) + margin

    @property
    def is_rtp_exact(self) -> bool:
        """Whether `rtp`, the return before any cap, is exact."""
        return self.simulated.rtp is None

    @property
    def is_simulated(self) -> bool:
        """Whether `net_return` rests on a simulation, either of the whole return or of what the cap takes."""
        is_cap_simulated = self.cap_cost is None and self.after_cap is not None and self.after_cap.is_simulated
        return is_cap_simulated or not self.is_rtp_exact

    @property
    def uncapped_variance(self) -> Fraction | None:
        return self.variance_before_cap if self.cap_cost else self.variance

    def cost(self, staked: int) -> Fraction:
        """Return what the bet loses on average, in rounds whose first stakes come to this many coins."""
        return staked * Fraction(self.stakes) * (1 - self.net_return)


@dataclass(frozen=True, slots=True)
class BetResult:
    """What one bet of the sheet staked and won in one round, in coins."""

    first_stake: int
    payout: int
    taken_by_cap: int = 0
    further_stakes: int = 0

    @property
    def in_coins(self) -> int:
        """The round's result: its payout less its further stakes. It can be negative."""
        return self.payout - self.further_stakes

    @property
    def in_stakes(self) -> float:
        """The round's result in first stakes. The mean of this over many rounds is the bet's RTP."""
        return self.in_coins / self.first_stake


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
    is_simulated: bool = False  # then its figures are labelled as estimates, and never given as fractions


def win_bands(title: str, weights: Mapping[int, int] | Mapping[Fraction, int], stake: int) -> Breakdown:
    """Group wins into bands by size. `weights` has each win's weight, in units of which one stake has `stake`."""
    ends, total = [end * stake for end in BANDS], sum(weights.values())
    chances, wins = [0] * len(BAND_NAMES), list[Fraction | int]([0] * len(BAND_NAMES))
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
class FamilyReturns:
    """What pricing found of a whole family of bets. It is the same size however many members the family has."""

    members: int
    listed: tuple[tuple[int, str], ...]  # the value and the name of each member that the sheet lists, in order
    lowest: BetReturn  # the member with the lowest return
    highest: BetReturn
    top: BetReturn  # the member with the highest top award

    def group_of(self, value: int) -> str:
        """Return the name under which rounds on a value are counted: that of the first listed member at or above it."""
        return self.listed[min(bisect_left(self.listed, (value, "")), len(self.listed) - 1)][1]

    def group_titles(self, name_of: Callable[[str], str] = str) -> dict[str, str]:
        """Return each group's title, by the group's name. The first group has only the family's first member."""
        names = [name for _, name in self.listed]
        wider = {name: f"above {name_of(below)}, up to {name_of(name)}" for below, name in pairwise(names)}
        return {names[0]: name_of(names[0]), **wider}


@dataclass(frozen=True, slots=True)
class Price:
    """All that is worked out from a set of rules."""

    sheet: Sheet
    most_paid: Fraction
    families: tuple[FamilyReturns, ...] = ()  # in the order of the engine's `families`

    @property
    def bets_with_extremes(self) -> list[BetReturn]:
        """The sheet's bets, and those members of each family that have its lowest and its highest return."""
        extremes = (bet for family in self.families for bet in (family.lowest, family.highest))
        listed = {bet.bet for bet in self.sheet.bets}
        return [*self.sheet.bets, *{bet.bet: bet for bet in extremes if bet.bet not in listed}.values()]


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
