"""Playing many rounds through the real engine, for the figures that cannot be had exactly."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import sqrt

from games.sdk import playing
from games.sdk.contract import State
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BANDS, BetResult
from games.sdk.stream import Seeds

Z_95 = 1.959964


@dataclass(frozen=True, slots=True)
class Estimate:
    """A simulated figure, with the ends of its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass
class Tally:
    """Counts the simulated rounds of one bet. They all have the same first stake, which is `stake`."""

    stake: int
    payouts: Counter[int] = field(default_factory=Counter)  # by the coins that were paid
    results: Counter[int] = field(default_factory=Counter)  # by the coins that were paid, less any further stakes
    capped: Counter[int] = field(default_factory=Counter)  # by the coins that the cap took
    squares_before_cap: int = 0  # of the results

    def count(self, result: BetResult) -> None:
        self.payouts[result.payout] += 1
        self.results[result.in_coins] += 1
        self.capped[result.taken_by_cap] += 1
        self.squares_before_cap += (result.in_coins + result.taken_by_cap) ** 2

    def add(self, other: "Tally") -> None:
        self.payouts.update(other.payouts)
        self.results.update(other.results)
        self.capped.update(other.capped)
        self.squares_before_cap += other.squares_before_cap

    @property
    def mean_square_before_cap(self) -> float:
        return self.squares_before_cap / self.stake**2 / self.rounds

    @property
    def rounds(self) -> int:
        return self.payouts.total()

    @property
    def returned(self) -> Estimate:
        return self._mean(self.results, lambda stakes: stakes)

    @property
    def rounds_capped(self) -> int:
        return self.rounds - self.capped[0]

    @property
    def cap_cost(self) -> Estimate:
        return self._mean(self.capped, lambda stakes: stakes)

    @property
    def standard_deviation(self) -> Estimate:
        mean = self.returned.value
        variance = self._mean(self.results, lambda stakes: (stakes - mean) ** 2)
        return Estimate(sqrt(variance.value), sqrt(variance.low), sqrt(variance.high))

    @property
    def hit_rate(self) -> Estimate:
        return self._share(self.rounds - self.payouts[0])

    @property
    def best_seen(self) -> tuple[float, Estimate]:
        """The highest payout, in stakes, and the share of rounds that had it."""
        return max(self.payouts) / self.stake, self._share(self.payouts[max(self.payouts)])

    @property
    def distribution(self) -> list[Estimate]:
        """The share of rounds in each band."""
        counts = [0] * (len(BANDS) + 1)
        for payout, rounds in self.payouts.items():
            counts[bisect_left(BANDS, payout / self.stake)] += rounds
        return list(map(self._share, counts))

    def _mean(self, coins: Counter[int], measure: Callable[[float], float]) -> Estimate:
        """Estimate a mean by the normal approximation, whose interval is too narrow until the rare wins come up."""
        values = [(measure(amount / self.stake), rounds) for amount, rounds in sorted(coins.items())]
        mean = sum(value * rounds for value, rounds in values) / self.rounds
        margin = Z_95 * sqrt(sum((value - mean) ** 2 * rounds for value, rounds in values)) / self.rounds
        least = min(0, *(value for value, _ in values))
        return Estimate(mean, max(mean - margin, least), mean + margin)

    def _share(self, count: int) -> Estimate:
        """Estimate a share of the rounds by Wilson's interval, which holds for shares near zero too."""
        rounds = self.rounds
        centre = (count + Z_95**2 / 2) / (rounds + Z_95**2)
        margin = Z_95 * sqrt(count * (rounds - count) / rounds + Z_95**2 / 4) / (rounds + Z_95**2)
        return Estimate(count / rounds, max(centre - margin, 0) if count else 0, min(centre + margin, 1))


def rounds_of(ruleset: Ruleset, opening: State, nonces: range) -> Iterator[State]:
    """Play a round for each nonce by the engine's strategy, and yield its last state.

    The rules' hash is the server seed, so the same rules always give the same rounds.
    """
    for nonce in nonces:
        yield playing.play(ruleset, opening, seeds_of(ruleset, nonce), best_player(ruleset))


def seeds_of(ruleset: Ruleset, nonce: int) -> Seeds:
    return Seeds(ruleset.hash, "simulation", nonce)


def best_player(ruleset: Ruleset) -> playing.Player:
    """Return the way of playing that the sheet's figures are for."""
    return ruleset.engine.strategy or ruleset.engine.default_action


def simulate(ruleset: Ruleset, nonces: range, bets: Iterable[Mapping[str, object]] | None = None) -> dict[str, Tally]:
    """Play each of these bets on these nonces. Unless they are given, the bets are the sheet's, at the lowest stake."""
    tallies: dict[str, Tally] = {}
    for bet in ruleset.engine.every_bet(ruleset.rules, ruleset.stakes.allowed[0]) if bets is None else bets:
        opening = playing.start(ruleset, bet)
        for state in rounds_of(ruleset, opening, nonces):
            count_round(tallies, ruleset.results(opening, state))
    return tallies


def count_round(tallies: dict[str, Tally], results: Mapping[str, BetResult]) -> None:
    for name, result in results.items():
        (tallies.get(name) or tallies.setdefault(name, Tally(result.first_stake))).count(result)


def add_up(tallies: dict[str, Tally], others: Mapping[str, Tally]) -> None:
    for name, other in others.items():
        tallies.setdefault(name, Tally(other.stake)).add(other)
