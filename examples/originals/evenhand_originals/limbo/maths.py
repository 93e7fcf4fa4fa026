"""The exact figures of the listed targets, and the chances that the return monitor counts against."""

from fractions import Fraction

from games.sdk import Sheet

from .rules import Rules, bands


def sheet(rules: Rules) -> Sheet:
    return Sheet(bets=tuple(map(rules.multipliers.bet_return, rules.multipliers.listed_targets)), breakdowns=())


def most_paid(rules: Rules) -> Fraction:
    return Fraction(rules.multipliers.max100, 100)


def band_chances(rules: Rules) -> dict[str, Fraction]:
    chance_of_reaching = rules.multipliers.chance_of_reaching
    return {
        label: chance_of_reaching(band.start) - chance_of_reaching(band.stop) for label, band in bands(rules).items()
    }
