"""The exact figures. A cash-out by hand has those of a target at the same multiplier, so the sheet lists targets."""

from fractions import Fraction

from games.engines.crash.rules import Rules
from games.sdk import Sheet


def sheet(rules: Rules) -> Sheet:
    return Sheet(bets=tuple(map(rules.multipliers.bet_return, rules.multipliers.listed_targets)), breakdowns=())


def most_paid(rules: Rules) -> Fraction:
    return Fraction(rules.multipliers.max100, 100)
