"""The formula for the multiplier, and the exact figures of any target."""

from fractions import Fraction

from games.sdk import BetReturn, Sheet

from .rules import LOWEST_RESULT, Rules, bands, listed_targets, targets

DRAWS = 2**52  # how many different numbers a round can draw


def multiplier(rules: Rules, drawn: int) -> int:
    """Return the multiplier for a drawn number. The formula is Bustabit's, with a cap."""
    return min(rules.max100, max(LOWEST_RESULT, rules.return100 * DRAWS // (DRAWS - drawn)))


def chance_of_reaching(rules: Rules, target100: int) -> Fraction:
    """Return the chance that the multiplier is at least this high.

    A target is reached exactly when `DRAWS - drawn`, which runs from 1 to DRAWS, is at most return100 × DRAWS ÷ target.
    """
    if target100 <= LOWEST_RESULT:
        return Fraction(1)
    if target100 > rules.max100:
        return Fraction(0)
    return Fraction(rules.return100 * DRAWS // target100, DRAWS)


def bet_return(rules: Rules, target100: int) -> BetReturn:
    chance = chance_of_reaching(rules, target100)
    return BetReturn.of(str(target100), [(chance, Fraction(target100, 100)), (1 - chance, Fraction(0))])


def extreme_targets(rules: Rules) -> list[int]:
    """Return the targets that have the lowest return, the highest return and the highest top award.

    A target's return falls short of `return100` in proportion to the remainder of the division in `chance_of_reaching`.
    A power of two, such as 128, leaves no remainder, and so has the highest return.
    """
    worst_target, largest_remainder = rules.max100, 0
    for target100 in reversed(targets(rules)):
        if target100 <= largest_remainder:  # A remainder is less than its divisor, so no lower target can be worse.
            break
        if (remainder := rules.return100 * DRAWS % target100) > largest_remainder:
            worst_target, largest_remainder = target100, remainder
    return [worst_target, 128, rules.max100]


def sheet(rules: Rules) -> Sheet:
    return Sheet(bets=tuple(bet_return(rules, target100) for target100 in listed_targets(rules)), breakdowns=())


def most_paid(rules: Rules) -> Fraction:
    return Fraction(rules.max100, 100)


def band_chances(rules: Rules) -> dict[str, Fraction]:
    return {
        label: chance_of_reaching(rules, band.start) - chance_of_reaching(rules, band.stop)
        for label, band in bands(rules).items()
    }
