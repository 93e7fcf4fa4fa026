"""Judging a sample of one rules version. Nothing here reads the database."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import log

from games.sdk import bounds
from games.sdk.contract import Share
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn
from games.sdk.simulation import Tally

FALSE_ALARMS = 0.001  # the chance that an honest version ever raises one, shared among its tests
SAFETY = 2  # on what is only estimated: a simulated mean square, and what open bonuses will pay
WIDEST_USEFUL_BAND = 0.1
FEWEST_EXPECTED = 25
LOOK_EVERY = 0.05
FEWEST_BETWEEN_LOOKS = 100


class Verdict(StrEnum):
    TOO_FEW = "Too few rounds"
    WAITING = "Waiting for its simulation"
    FINE = "As expected"
    ALARM = "Alarm"


@dataclass
class Sums:
    """Of payouts in stakes, so that every round weighs the same, whatever was staked."""

    rounds: int = 0
    total: float = 0
    squares: float = 0


@dataclass
class Sample:
    rounds: int = 0
    bets: dict[str, Sums] = field(default_factory=dict)
    seen: dict[str, int] = field(default_factory=dict)

    def add(self, shares: Mapping[str, Share], seen: Iterable[str], *, before_cap: bool) -> None:
        self.rounds += 1
        for bet, share in shares.items():
            sums = self.bets.setdefault(bet, Sums())
            paid = (share.payout + share.taken_by_cap * before_cap) / share.stake
            sums.rounds, sums.total, sums.squares = sums.rounds + 1, sums.total + paid, sums.squares + paid**2
        for label, times in Counter(seen).items():
            self.seen[label] = self.seen.get(label, 0) + times


@dataclass(frozen=True, slots=True)
class Return:
    bet: str
    rounds: int
    exact: float
    verdict: Verdict
    observed: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Frequency:
    label: str
    expected: float
    observed: int
    verdict: Verdict


class Judge:
    def __init__(self, ruleset: Ruleset, simulated: Mapping[str, Tally] | None) -> None:
        self._bets = ruleset.sheet.bets
        self._means = {bet.bet: float(bet.net_return) for bet in self._bets}
        self._mean_squares = {bet.bet: _mean_square(bet, simulated) for bet in self._bets}
        self._lowest_means = {bet.bet: _lowest_mean(bet, ruleset) for bet in self._bets}
        self._mean_bonuses = {bet.bet: float(bet.mean_bonus) for bet in self._bets}
        chances = ruleset.engine.frequencies.chances(ruleset.rules)
        self._chances = {label: float(chance) for label, chance in chances.items()}
        self._per_bonus = ruleset.engine.frequencies.per_bonus
        self._evidence = log((2 * len(self._bets) + len(chances)) / FALSE_ALARMS)

    def returns(self, sample: Sample, open_bonuses: int) -> list[Return]:
        return [self._return(bet, sample.bets.get(bet, Sums()), open_bonuses) for bet in self._means]

    def frequencies(self, sample: Sample, open_bonuses: int) -> list[Frequency]:
        draws, found = sum(sample.seen.values()), []
        for label, chance in self._chances.items():
            observed, expected = sample.seen.get(label, 0), chance * draws
            # What open rounds drew is not counted yet. It may be all that is missing, or else make the rest seem many.
            if observed < expected:
                allowed = min(observed + open_bonuses * self._per_bonus, expected)
            else:
                allowed = max(observed * sample.rounds / max(sample.rounds + open_bonuses, 1), expected)
            is_alarm = bounds.evidence_against(chance, allowed, draws) > self._evidence
            found.append(Frequency(label, expected, observed, _verdict(is_alarm, too_few=expected < FEWEST_EXPECTED)))
        return found

    def _return(self, bet: str, sums: Sums, open_bonuses: int) -> Return:
        exact, mean_square, rounds = self._means[bet], self._mean_squares[bet], sums.rounds
        if not rounds:
            return Return(bet, 0, exact, Verdict.TOO_FEW)
        observed = sums.total / rounds
        if mean_square is None:
            return Return(bet, rounds, exact, Verdict.WAITING, observed)
        # Bonuses settle later than other rounds, so the sample lacks them: wins on their bet, and losses on the rest.
        pending = SAFETY * open_bonuses / rounds
        shortfall = bounds.most_shortfall(rounds, mean_square, self._evidence) + pending * self._mean_bonuses[bet]
        excess = bounds.most_excess(rounds, sums.total, sums.squares, exact, self._evidence) + pending * exact
        low, high = max(self._lowest_means[bet] - shortfall, 0), exact + excess
        verdict = _verdict(not low <= observed <= high, too_few=shortfall > WIDEST_USEFUL_BAND)
        return Return(bet, rounds, exact, verdict, observed, low, high)


def next_look(rounds: int) -> int:
    return rounds + max(int(rounds * LOOK_EVERY), FEWEST_BETWEEN_LOOKS)


def _verdict(is_alarm: bool, *, too_few: bool) -> Verdict:
    return Verdict.ALARM if is_alarm else Verdict.TOO_FEW if too_few else Verdict.FINE


def _lowest_mean(bet: BetReturn, ruleset: Ruleset) -> float:
    """Where choices matter, players who choose badly must raise no alarm."""
    if bet.worst_play:
        return float(bet.worst_play.lowest_rtp)
    return 0 if ruleset.engine.strategy else float(bet.net_return)


def _mean_square(bet: BetReturn, simulated: Mapping[str, Tally] | None) -> float | None:
    if bet.worst_play:
        return float(bet.worst_play.highest_mean_square)
    if bet.variance is not None:
        return float(bet.variance + bet.net_return**2)
    return SAFETY * simulated[bet.bet].mean_square_before_cap if simulated else None
