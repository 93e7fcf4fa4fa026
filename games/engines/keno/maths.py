"""Keno's exact odds: the number of hits is hypergeometric."""

from fractions import Fraction
from math import comb

from games.engines.keno.rules import Rules, bet_name
from games.sdk import BetReturn, Sheet


def sheet(rules: Rules) -> Sheet:
    rows = ((risk, picks, row) for risk, table in rules.risks.items() for picks, row in enumerate(table, 1))
    return Sheet(
        tuple(BetReturn.of(bet_name(risk, picks), results(rules, picks, row)) for risk, picks, row in rows), ()
    )


def most_paid(rules: Rules) -> Fraction:
    return max(bet.top_award.pays for bet in sheet(rules).bets if bet.top_award)


def ball_chances(rules: Rules) -> dict[str, Fraction]:
    return {str(number): Fraction(1, rules.numbers) for number in range(1, rules.numbers + 1)}


def results(rules: Rules, picks: int, pay100: tuple[int, ...]) -> list[tuple[Fraction, Fraction]]:
    """For each number of hits, its chance and what it pays in stakes."""
    missed, ways = rules.numbers - rules.balls, comb(rules.numbers, picks)
    return [
        (Fraction(comb(rules.balls, hits) * comb(missed, picks - hits), ways), Fraction(pays, 100))
        for hits, pays in enumerate(pay100)
    ]
