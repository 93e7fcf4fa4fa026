"""Checking the members of a family of bets that the sheet does not list, from all over the family's range."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

from casino.core.documents import canonical
from casino.core.refusals import Refusal
from games.conformance import arithmetic
from games.sdk import playing, simulation
from games.sdk.contract import EngineError, State
from games.sdk.expectations import Expectation, MemberSums, lowest_result
from games.sdk.families import BetFamily, spread
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import NOTHING_SIMULATED, BetResult, BetReturn, FamilyReturns
from games.sdk.stream import Seeds

ROUNDS_OF_A_MEMBER = 20
FEWEST_MEMBERS = 100

EXTREME_SEEDS = (Seeds("0" * 64, "extreme", 3_632_506), Seeds("0" * 64, "extreme", 665_389))
"""The first word of one stream is in the lowest millionth of all words, and that of the other in the highest.

A member that wins once in 10,000 rounds would never win in its few random ones. In a game that is decided by one draw,
these seeds make every member both win and lose.
"""


@dataclass(frozen=True, slots=True)
class _Member:
    """One member of a family, bet at one stake."""

    ruleset: Ruleset
    figures: BetReturn
    opening: State
    in_words: str

    def play(self, seeds: Seeds) -> BetResult:
        """Play one round by the engine's strategy. Raise `EngineError` if the member's figures rule its result out."""
        state = playing.play(self.ruleset, self.opening, seeds, simulation.best_player(self.ruleset))
        figures, results = self.figures, self.ruleset.results(self.opening, state)
        if not (result := results.get(figures.bet)):
            raise EngineError(f"For {self.in_words}, split() gives {sorted(results)}, and figures() {figures.bet}.")
        paid = f"For {self.in_words}, a round paid {result.payout:,}"
        if figures.top_award and result.payout > figures.top_award.pays * result.first_stake:
            raise EngineError(f"{paid}: more than its top award of {figures.top_award.pays} stakes.")
        possible = [pays for chance, pays in figures.results if chance and figures.simulated == NOTHING_SIMULATED]
        if possible and Fraction(result.in_coins, result.first_stake) not in possible:
            raise EngineError(f"{paid}, which is not among the results that its figures list.")
        return result


def check_members(ruleset: Ruleset, rounds: int, evidence: float, note: Callable[[str], None]) -> Iterator[str]:
    """Play about this many rounds on each family, and yield each way in which they disagree with its figures."""
    for family, returns in zip(ruleset.engine.families, ruleset.price.families, strict=True):
        values = family.values(ruleset.rules)
        tried = spread(values, max(rounds // ROUNDS_OF_A_MEMBER, FEWEST_MEMBERS))
        yield from _check_ends(ruleset, family, values)
        yield from _check_play(ruleset, family, returns, tried, max(rounds // len(tried), 1), evidence)
        first, last = returns.listed[0][1], returns.listed[-1][1]
        note(f"{ruleset.slug}: {len(tried):,} of the {len(values):,} bets from {first} to {last} were played.")


def _check_ends(ruleset: Ruleset, family: BetFamily[Any, Any], values: range) -> Iterator[str]:
    """Yield a problem if the engine takes a bet just beyond either end of the family, which would have no figures."""
    for value in (values[0] - values.step, values[-1] + values.step):
        try:
            opening = playing.start(ruleset, bet := family.bet(ruleset.stakes.allowed[0], value))
        except Refusal:
            continue
        if family.value_of(opening) is not None:
            yield f"start() took {canonical(bet).decode()}, which is outside its family's {values}."


def _check_play(
    ruleset: Ruleset, family: BetFamily[Any, Any], returns: FamilyReturns, tried: list[int], each: int, evidence: float
) -> Iterator[str]:
    """Play `each` rounds on every value that is tried, and test each group of members as the return monitor does."""
    groups, nonces = defaultdict[str, MemberSums](MemberSums), count()
    for value in tried:
        figures = family.figures(ruleset.rules, value)
        yield from arithmetic.check_bet(figures, ruleset)
        if not returns.lowest.net_return <= figures.net_return <= returns.highest.net_return:
            yield f"The bet {figures.bet} returns {float(figures.net_return):.4%}, which is beyond the extremes()."
        if figures.top_award and returns.top.top_award and figures.top_award.pays > returns.top.top_award.pays:
            yield f"The bet {figures.bet} has a higher top award than any of the extremes()."
        members = [_member(ruleset, family, value, ruleset.stakes.allowed[end], figures) for end in (0, -1)]
        for member in members:
            for seeds in EXTREME_SEEDS:
                member.play(seeds)
        sums, expected = groups[returns.group_of(value)], Expectation.of_strategy(figures, ruleset)
        for nonce in (next(nonces) for _ in range(each)):
            sums.add(members[nonce % 2].play(Seeds(ruleset.hash, "members", nonce)), figures, expected)
    for name, sums in groups.items():
        (low, high), observed = sums.band(evidence, lowest_result(ruleset)), sums.total / sums.rounds
        if not low <= observed <= high:
            returned = f"{returns.group_titles()[name]} returned {observed:.2%} in {sums.rounds:,} rounds"
            yield f"The bet {returned}. By their figures, that lies within {max(low, 0):.2%} to {high:.2%}."


def _member(ruleset: Ruleset, family: BetFamily[Any, Any], value: int, stake: int, figures: BetReturn) -> _Member:
    """Place a member's bet. Raise `EngineError` if it is refused, or is not recognised as that member."""
    in_words = f"the bet {canonical(bet := family.bet(stake, value)).decode()}"
    try:
        opening = playing.start(ruleset, bet)
    except Refusal as refusal:
        raise EngineError(f"start() refused {in_words}, which is in its family's range: {refusal.detail}") from None
    if family.value_of(opening) != value:
        raise EngineError(f"For {in_words}, value_of() gives {family.value_of(opening)}, and not {value}.")
    return _Member(ruleset, figures, opening, in_words)
