"""The exact figures."""

from fractions import Fraction
from math import comb

from games.sdk import BetReturn, Sheet

from .rules import SIDES, Rules, Table


def slot_chance(rows: int, slot: int) -> Fraction:
    return Fraction(comb(rows, slot), 2**rows)


def bet_return(table: Table) -> BetReturn:
    results = [(slot_chance(table.rows, slot), Fraction(pay100, 100)) for slot, pay100 in enumerate(table.pay100)]
    return BetReturn.of(table.name, results)


def sheet(rules: Rules) -> Sheet:
    return Sheet(bets=tuple(bet_return(table) for table in rules.tables), breakdowns=())


def most_paid(rules: Rules) -> Fraction:
    return Fraction(max(max(table.pay100) for table in rules.tables), 100)


def bounce_chances(rules: Rules) -> dict[str, Fraction]:
    return dict.fromkeys(SIDES, Fraction(1, 2))
