"""The hall's exact figures. All cards are alike, so each returns the pot's share of its price, whoever else plays."""

from fractions import Fraction
from math import comb

from games.engines.bingo_hall.rules import Rules
from games.sdk import BINGO_BALLS, BetReturn, Breakdown, Row, Sheet, bingo_line_chances

LARGEST_POT = 1_000_000  # bets, which is far more than one spin can take. It only keeps payouts below 2^53.

_NUMBERS_NEEDED = {"corners": 4, "blackout": 24}


def chance_by(pattern: str, call: int) -> Fraction:
    """Return the chance that one card has completed a pattern once this many balls have been called."""
    if pattern == "line":
        return 1 - bingo_line_chances(call)[0]
    return Fraction(comb(call, _NUMBERS_NEEDED[pattern]), comb(BINGO_BALLS, _NUMBERS_NEEDED[pattern]))


def mean_calls(pattern: str) -> Fraction:
    """Return how many calls one card takes to complete a pattern, on average."""
    return sum((1 - chance_by(pattern, call) for call in range(BINGO_BALLS)), Fraction())


def sheet(rules: Rules) -> Sheet:
    """Return the sheet. It has no hit rate or variance, because those depend on how many cards are in the pot."""
    rtp = Fraction(rules.return100, 100)
    parts = tuple(Row(pattern.capitalize(), rtp=rtp * share / 100) for pattern, share in rules.shares.items())
    breakdowns = (Breakdown("Prize", parts), *map(_calls_needed, rules.shares))
    return Sheet((BetReturn("stake", rtp, cap_cost=Fraction(), hit_rate=None, variance=None),), breakdowns)


def most_paid(rules: Rules) -> Fraction:
    return Fraction(LARGEST_POT * rules.return100, 100)


def _calls_needed(pattern: str) -> Breakdown:
    chances = {call: chance_by(pattern, call) - chance_by(pattern, call - 1) for call in range(1, BINGO_BALLS + 1)}
    rows = tuple(Row(str(call), chance) for call, chance in chances.items() if chance)
    return Breakdown(f"Calls to one card’s {pattern}", rows, is_distribution=True)
