"""Judges whether a sample of one rules version's rounds fits its rules. Nothing here reads the database."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import log
from typing import Any

import msgspec

from games.sdk import bounds
from games.sdk.contract import State
from games.sdk.expectations import SAFETY, Expectation, MemberSums, lowest_result
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetResult, BetReturn, FamilyReturns
from games.sdk.simulation import Tally

FALSE_ALARMS = 0.001  # the chance that an honest version ever raises one, shared among its tests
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
    """Sums of one bet's results. A result is measured in first stakes, so that every round weighs the same."""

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
    groups: dict[str, MemberSums] = field(default_factory=dict)  # of families' members, by `FamilyReturns.group_of`

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Sample":
        """Read a stored sample. Sums that do not say how many rounds are before the cap were stored by 0.1.0."""
        bets = {bet: {"rounds_before_cap": sums["rounds"], **sums} for bet, sums in stored.get("bets", {}).items()}
        return msgspec.convert({**stored, "bets": bets}, cls)

    def add_round(self, ruleset: Ruleset, opening: State, state: State) -> None:
        """Add a settled round, given its first state and its last. If the engine raises, nothing is added."""
        results, seen = ruleset.results(opening, state), list(ruleset.engine.frequencies.seen(state))
        members = [
            (family.group_of(value), results.pop(member.bet), member, _expected_of_member(member, family, ruleset))
            for family, value, member in ruleset.members(state)
        ]
        for group, result, member, expected in members:
            self.groups.setdefault(group, MemberSums()).add(result, member, expected)
        self.add(results, seen)

    def add(self, results: Mapping[str, BetResult], seen: Iterable[str]) -> None:
        """Add a round, given the results of its bets that are in no family, and the labels of its draws."""
        self.rounds += 1
        for bet, result in results.items():
            sums, paid = self.bets.setdefault(bet, Sums()), result.in_stakes
            sums.rounds, sums.total, sums.squares = sums.rounds + 1, sums.total + paid, sums.squares + paid**2
            taken = result.taken_by_cap / result.first_stake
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
    is_estimate: bool = False  # whether `expected` is not exact
    above_top_award: int = 0  # how many rounds on a family's members paid more than their member can pay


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
        self._bets, self._floor = ruleset.sheet.bets, lowest_result(ruleset)
        self._expected = {bet.bet: _expected(bet, ruleset, simulated) for bet in self._bets}
        self._was_summed_before_cap = any(bet.cap_cost is None for bet in self._bets)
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
        """Test each bet's return, allowing for the rounds that wait for their players and have yet to settle.

        A member of a family that the sheet lists stands for its whole group.
        """
        return [
            self._return_of_group(bet, sample.groups[bet.bet], open_bonuses)
            if bet.bet in sample.groups
            else self._return(bet, sample.bets.get(bet.bet, Sums()), open_bonuses)
            for bet in self._bets
        ]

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

    def _return(self, bet: BetReturn, sums: Sums, open_bonuses: int) -> Return:
        expected, rounds, floor = self._expected[bet.bet], sums.rounds, self._floor
        found = Return(bet.bet, rounds, float(bet.net_return), Verdict.TOO_FEW, is_estimate=bool(bet.net_interval))
        if not rounds:
            return found
        # Rounds that were summed before the cap raise the mean by this much, so it is taken off again.
        cap_cost = float(bet.rtp - bet.net_return) if self._was_summed_before_cap else 0
        uncapped = cap_cost * sums.rounds_before_cap / rounds
        observed = max(sums.total / rounds - uncapped, floor)
        if expected.mean_square is None:
            return replace(found, verdict=Verdict.WAITING, observed=observed)
        missing_wins, missing_losses = self._allowances(bet, open_bonuses / rounds)
        shortfall = bounds.most_shortfall(rounds, expected.mean_square, self._evidence, floor) + missing_wins
        highest = expected.highest
        excess = bounds.most_excess(rounds, sums.total, sums.squares, highest + uncapped, self._evidence, floor)
        low, high = max(expected.lowest - shortfall, floor), highest + excess + missing_losses
        if bet.bet in self._bounds_before_cap:
            (lowest, highest), taken = self._bounds_before_cap[bet.bet], uncapped + sums.taken_by_cap / rounds
            total, squares = sums.total + sums.taken_by_cap, sums.squares + sums.squares_taken_by_cap
            excess = bounds.most_excess(rounds, total, squares, highest, self._evidence, floor)
            excess += missing_losses + SAFETY * open_bonuses / rounds * (highest - found.expected)
            low, high = max(low, lowest - shortfall - taken), min(high, highest + excess - taken)
        verdict = _verdict(not low <= observed <= high, too_few=shortfall > WIDEST_USEFUL_BAND)
        return replace(found, verdict=verdict, observed=observed, low=low, high=high)

    def _return_of_group(self, bet: BetReturn, sums: MemberSums, open_bonuses: int) -> Return:
        missing_wins, missing_losses = self._allowances(bet, open_bonuses / sums.rounds)
        (low, high), observed = sums.band(self._evidence, self._floor), sums.total / sums.rounds
        low, high = max(low - missing_wins, self._floor), high + missing_losses
        verdict = _verdict(
            sums.above_top_award > 0 or not low <= observed <= high,
            too_few=sums.shortfall(self._evidence, self._floor) + missing_wins > WIDEST_USEFUL_BAND,
        )
        expected, is_estimate = sums.expected / sums.rounds, bool(bet.net_interval)
        return Return(bet.bet, sums.rounds, expected, verdict, observed, low, high, is_estimate, sums.above_top_award)

    def _allowances(self, bet: BetReturn, open_for_each_settled: float) -> tuple[float, float]:
        """Return how far the rounds that are still open may lower the sample's mean, and how far they may raise it.

        Rounds that wait for their players settle late, so the sample lacks them. They may be the wins, as bonuses are.
        They may also be the losses, if players walk away from bad hands, with all the further stakes placed on them.
        """
        wins, losses = SAFETY * max(float(bet.mean_bonus), 0), SAFETY * float(bet.net_return) - self._floor
        return open_for_each_settled * wins, open_for_each_settled * losses


def next_look(rounds: int) -> int:
    """Return how many rounds a sample must have before it is tested again."""
    return rounds + max(int(rounds * LOOK_EVERY), FEWEST_BETWEEN_LOOKS)


def _verdict(is_alarm: bool, *, too_few: bool) -> Verdict:
    return Verdict.ALARM if is_alarm else Verdict.TOO_FEW if too_few else Verdict.FINE


def _expected(bet: BetReturn, ruleset: Ruleset, simulated: Mapping[str, Tally] | None) -> Expectation:
    """Return what to expect of a bet. If its sheet has no variance, the mean square waits for its simulation."""
    expected = Expectation.of_any_play(bet, ruleset)
    if expected.mean_square is None and simulated:
        return replace(expected, mean_square=SAFETY * simulated[bet.bet].mean_square_before_cap)
    return expected


def _expected_of_member(member: BetReturn, family: FamilyReturns, ruleset: Ruleset) -> Expectation:
    """Return what to expect of a family's member, which is never more than the family's published highest return."""
    expected = Expectation.of_any_play(member, ruleset)
    if member.net_return <= family.highest.net_return:
        return expected
    highest = Expectation.of_strategy(family.highest, ruleset).highest
    return replace(expected, lowest=min(expected.lowest, highest), highest=highest)


def _mean_bounds_before_cap(bet: BetReturn, ruleset: Ruleset) -> tuple[float, float]:
    """Return the lowest and the highest mean that honest play can have, if what the cap took is added back."""
    if bet.worst_play:
        return float(bet.worst_play.lowest_rtp), float(bet.rtp)
    return lowest_result(ruleset) if ruleset.engine.strategy else float(bet.rtp), float(bet.rtp)
