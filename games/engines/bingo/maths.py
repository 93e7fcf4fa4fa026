"""Bingo's exact odds, by inclusion and exclusion over the 4,096 sets of lines."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb

from games.engines.bingo.rules import FREE_CELL, LINES, NUMBERS, Rules, lines_label
from games.sdk import BetReturn, Breakdown, Row, Sheet


@cache
def line_count_probabilities(balls: int) -> tuple[Fraction, ...]:
    """The chance of exactly 0, 1, … 12 complete lines."""
    counts = range(len(LINES) + 1)
    draws = [_draws_completing_sets(size, balls) for size in counts]
    exactly = (sum((-1) ** (size - n) * comb(size, n) * draws[size] for size in counts[n:]) for n in counts)
    return tuple(Fraction(ways, comb(NUMBERS, balls)) for ways in exactly)


def line_chances(rules: Rules) -> dict[str, Fraction]:
    return {lines_label(lines): chance for lines, chance in enumerate(line_count_probabilities(rules.balls))}


def sheet(rules: Rules) -> Sheet:
    results = _results(rules)
    rows = (Row(str(lines), chance, pays, chance * pays) for lines, (chance, pays) in enumerate(results))
    return Sheet((BetReturn.of("stake", results),), (Breakdown("Lines", tuple(rows)),))


def most_paid(rules: Rules) -> Fraction:
    return max(pays for chance, pays in _results(rules) if chance)


def _results(rules: Rules) -> list[tuple[Fraction, Fraction]]:
    """For each number of lines, its chance and what it pays in stakes."""
    chances = line_count_probabilities(rules.balls)
    return [(chance, Fraction(rules.pay100_for(lines), 100)) for lines, chance in enumerate(chances)]


def _draws_completing_sets(size: int, balls: int) -> int:
    """Summed over every set of `size` lines: how many draws complete at least those lines."""
    needs = Counter(len(set().union(*lines) - {FREE_CELL}) for lines in combinations(LINES, size))
    return sum(sets * comb(NUMBERS - cells, balls - cells) for cells, sets in needs.items() if cells <= balls)
