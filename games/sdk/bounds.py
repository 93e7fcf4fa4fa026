"""Limits that an honest game keeps to at every number of rounds at once, so looking often raises no more alarms.

Each limit rests on a product that is a supermartingale if the game is honest. By Ville's inequality, that product ever
reaches e^evidence with a chance of at most e^−evidence. docs/audit.md has the formulas.

A round's result is never below `floor`, which is 0 unless the round can lose further stakes as well as its first.
"""

from math import expm1, lgamma, log, log1p

# No one rate suits every number of rounds, so all are tried, and that chance is divided among them.
_RATES: list[float] = [0.8 / 2**halvings for halvings in range(20)]
_PENALTIES = [-log1p(-rate) - rate for rate in _RATES]
_FOR_THE_CHOICE = log(len(_RATES))
_LARGEST_EXPONENT = 700  # e to a higher power than this overflows a float


def most_shortfall(rounds: int, mean_square: float, evidence: float, floor: float = 0) -> float:
    """Return how far the mean result can fall below the true mean, given a bound on the results' mean square.

    This is Bennett's inequality: if x ≥ floor, then e^(−rate × x) ≤ 1 − rate × x + curvature × x².
    """
    needed = (evidence + _FOR_THE_CHOICE) / rounds

    def curvature(rate: float) -> float:
        return (expm1(-rate * floor) + rate * floor) / floor**2 if floor else rate**2 / 2

    usable = (rate for rate in _RATES if -rate * floor < _LARGEST_EXPONENT)
    return min(((needed + curvature(rate) * mean_square) / rate for rate in usable), default=float("inf"))


def most_excess(rounds: int, total: float, squares: float, mean: float, evidence: float, floor: float = 0) -> float:
    """Return how far the mean result can rise above the true `mean`, given the results' total and sum of squares.

    The limit follows the results that were seen, so a rare large win widens the limit for itself.
    """
    furthest_below = mean - floor
    spread = max(squares - 2 * total * mean + rounds * mean**2, 0) / furthest_below**2
    needed = evidence + _FOR_THE_CHOICE
    least = min((needed + penalty * spread) / rate for rate, penalty in zip(_RATES, _PENALTIES, strict=True))
    return furthest_below * least / rounds


def evidence_against(chance: float, hits: float, draws: int) -> float:
    """Return the evidence that something which came up `hits` times does not have this chance.

    It is the logarithm of the Bayes factor of a beta prior whose mean is that chance.
    """
    if not 0 < chance < 1:
        return 0 if hits == chance * draws else float("inf")
    misses, rest = draws - hits, (1 - chance) / chance
    mixed = log(rest) + lgamma(hits + 1) + lgamma(misses + rest) - lgamma(draws + 1 + rest)
    return mixed - hits * log(chance) - misses * log1p(-chance)
