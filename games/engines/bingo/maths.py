"""Bingo's exact odds."""

from fractions import Fraction

from games.engines.bingo.rules import Rules, lines_label
from games.sdk import BetReturn, Breakdown, Row, Sheet, bingo_line_chances


def line_chances(rules: Rules) -> dict[str, Fraction]:
    return {lines_label(lines): chance for lines, chance in enumerate(bingo_line_chances(rules.balls))}


def sheet(rules: Rules) -> Sheet:
    results = _results(rules)
    rows = (Row(str(lines), chance, pays, chance * pays) for lines, (chance, pays) in enumerate(results))
    return Sheet((BetReturn.of("stake", results),), (Breakdown("Lines", tuple(rows)),))


def most_paid(rules: Rules) -> Fraction:
    return max(pays for chance, pays in _results(rules) if chance)


def _results(rules: Rules) -> list[tuple[Fraction, Fraction]]:
    """For each number of lines, its chance and what it pays in stakes."""
    chances = bingo_line_chances(rules.balls)
    return [(chance, Fraction(rules.pay100_for(lines), 100)) for lines, chance in enumerate(chances)]
