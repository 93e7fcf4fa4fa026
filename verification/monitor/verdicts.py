"""Judges whether a sample of one rules version's rounds fits its rules. Nothing here reads the database."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import log
from typing import Any

import msgspec

from games.sdk import bounds
from games.sdk.contract import Share
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn
from games.sdk.simulation import Tally

FALSE_ALARMS = 0.001  # the chance that an honest version ever raises one, shared among its tests
SAFETY = 2  # on what is only estimated: a simulated mean square or interval, and what open bonuses will pay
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
    """Sums of one bet's payouts. A payout is measured in stakes, so that every round weighs the same."""

    rounds: int = 0
    total: float = 0
    squares: float = 0
    rounds_before_cap: int = 0  # those that version 0.1.0 added. It summed them before a cap whose cost was not exact
    taken_by_cap: float = 0  # what must be added to `total` to give the sum before the cap
    squares_taken_by_cap: float = 0  # the same for `squares`


@dataclass
class Sample:
    """What the monitor has seen of a version: each bet's sums, and how often each draw came up."""

    rounds: int = 0
    bets: dict[str, Sums] = field(default_factory=dict)
    seen: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Sample":
        """Read a stored sample. Sums that do not say how many rounds are before the cap were stored by 0.1.0."""
        bets = {bet: {"rounds_before_cap": sums["rounds"], **sums} for bet, sums in stored.get("bets", {}).items()}
        return msgspec.convert({**stored, "bets": bets}, cls)

    def add(self, shares: Mapping[str, Share], seen: Iterable[str]) -> None:
        """Add a round, given what each of its bets staked and won, and the labels of its draws."""
        self.rounds += 1
        for bet, share in shares.items():
            sums = self.bets.setdefault(bet, Sums())
            paid = share.payout / share.stake
            sums.rounds, sums.total, sums.squares = sums.rounds + 1, sums.total + paid, sums.squares + paid**2
            taken = share.taken_by_cap / share.stake
            sums.taken_by_cap += taken
            sums.squares_taken_by_cap += (paid + taken) ** 2 - paid**2
        for label, times in Counter(seen).items():
            self.seen[label] = self.seen.get(label, 0) + times


@dataclass(frozen=True, slots=True)
class Return:
    """A bet's observed and expected RTP, and the band from `low` to `high` in which honest play stays."""

    bet: str
    rounds: int
    expected: float  # after the cap, as the other figures are
    verdict: Verdict
    observed: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Frequency:
    """How often one draw, such as a wheel's segment, has come up, and how often it should have."""

    label: str
    expected: float
    observed: int
    verdict: Verdict


class Judge:
    """Holds a version's expected figures, and tests samples against them. docs/audit.md gives the method."""

    def __init__(self, ruleset: Ruleset, simulated: Mapping[str, Tally] | None) -> None:
        self._bets = ruleset.sheet.bets
        self._means = {bet.bet: float(bet.net_return) for bet in self._bets}
        self._mean_squares = {bet.bet: _mean_square(bet, simulated) for bet in self._bets}
        self._mean_bounds = {bet.bet: _mean_bounds(bet, ruleset) for bet in self._bets}
        was_summed_before_cap = any(bet.cap_cost is None for bet in self._bets)
        self._cap_costs = {bet.bet: float(bet.rtp - bet.net_return) * was_summed_before_cap for bet in self._bets}
        self._mean_bonuses = {bet.bet: float(bet.mean_bonus) for bet in self._bets}
        chances = ruleset.engine.frequencies.chances(ruleset.rules)
        self._chances = {label: float(chance) for label, chance in chances.items()}
        self._per_bonus = ruleset.engine.frequencies.per_bonus
        # An estimate's interval never narrows, so such a bet is also held to its exact return before the cap.
        self._bounds_before_cap = {
            bet.bet: _mean_bounds_before_cap(bet, ruleset)
            for bet in self._bets
            if bet.net_interval and bet.is_rtp_exact
        }
        bands = len(self._bets) + len(self._bounds_before_cap)
        self._evidence = log((2 * bands + len(chances)) / FALSE_ALARMS)

    def returns(self, sample: Sample, open_bonuses: int) -> list[Return]:
        """Test each bet's return, allowing for the bonus rounds that have yet to settle."""
        return [self._return(bet, sample.bets.get(bet, Sums()), open_bonuses) for bet in self._means]

    def frequencies(self, sample: Sample, open_bonuses: int) -> list[Frequency]:
        """Test how often each draw came up, allowing for the bonus rounds that have yet to settle."""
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
        expected, mean_square, rounds = self._means[bet], self._mean_squares[bet], sums.rounds
        if not rounds:
            return Return(bet, 0, expected, Verdict.TOO_FEW)
        # Rounds that were summed before the cap raise the mean by this much, so it is taken off again.
        uncapped = self._cap_costs[bet] * sums.rounds_before_cap / rounds
        observed = max(sums.total / rounds - uncapped, 0)
        if mean_square is None:
            return Return(bet, rounds, expected, Verdict.WAITING, observed)
        # Bonuses settle later than other rounds, so the sample lacks them: wins on their bet, and losses on the rest.
        pending, (lowest, highest) = SAFETY * open_bonuses / rounds, self._mean_bounds[bet]
        shortfall = bounds.most_shortfall(rounds, mean_square, self._evidence) + pending * self._mean_bonuses[bet]
        excess = bounds.most_excess(rounds, sums.total, sums.squares, highest + uncapped, self._evidence)
        low, high = max(lowest - shortfall, 0), highest + excess + pending * expected
        if bet in self._bounds_before_cap:
            (lowest, highest), taken = self._bounds_before_cap[bet], uncapped + sums.taken_by_cap / rounds
            total, squares = sums.total + sums.taken_by_cap, sums.squares + sums.squares_taken_by_cap
            excess = bounds.most_excess(rounds, total, squares, highest, self._evidence) + pending * highest
            low, high = max(low, lowest - shortfall - taken), min(high, highest + excess - taken)
        verdict = _verdict(not low <= observed <= high, too_few=shortfall > WIDEST_USEFUL_BAND)
        return Return(bet, rounds, expected, verdict, observed, low, high)


def next_look(rounds: int) -> int:
    """Return how many rounds a sample must have before it is tested again."""
    return rounds + max(int(rounds * LOOK_EVERY), FEWEST_BETWEEN_LOOKS)


def _verdict(is_alarm: bool, *, too_few: bool) -> Verdict:
    return Verdict.ALARM if is_alarm else Verdict.TOO_FEW if too_few else Verdict.FINE


def _mean_bounds(bet: BetReturn, ruleset: Ruleset) -> tuple[float, float]:
    """Return the lowest and the highest mean payout that honest play can have."""
    mean = float(bet.net_return)
    lowest, highest = bet.net_interval or (mean, mean)
    if bet.is_simulated:
        lowest, highest = mean - SAFETY * (mean - lowest), mean + SAFETY * (highest - mean)
    if bet.worst_play:  # players who choose badly must raise no alarm. Their return may be stated before the cap
        unknown_cap_cost = float(bet.rtp) - lowest if bet.net_interval else 0
        return float(bet.worst_play.lowest_rtp) - unknown_cap_cost, highest
    return 0 if ruleset.engine.strategy else lowest, highest


def _mean_bounds_before_cap(bet: BetReturn, ruleset: Ruleset) -> tuple[float, float]:
    """Return the lowest and the highest mean that honest play can have, if what the cap took is added back."""
    if bet.worst_play:
        return float(bet.worst_play.lowest_rtp), float(bet.rtp)
    return 0 if ruleset.engine.strategy else float(bet.rtp), float(bet.rtp)


def _mean_square(bet: BetReturn, simulated: Mapping[str, Tally] | None) -> float | None:
    """Return a bound on the mean square of a bet's payouts, or None until its simulation has finished."""
    if bet.worst_play:
        return float(bet.worst_play.highest_mean_square)
    if bet.variance is not None:  # without an exact cap's cost this is before the cap, and so an upper bound
        return float(bet.variance + (bet.rtp if bet.cap_cost is None else bet.net_return) ** 2)
    return SAFETY * simulated[bet.bet].mean_square_before_cap if simulated else None
