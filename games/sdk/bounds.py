"""Limits that an honest game keeps to at every number of rounds at once, so looking often raises no more alarms.

Each rests on a product that is a martingale if the game is honest. By Ville's inequality it ever reaches e^evidence
with a chance of at most e^−evidence. docs/audit.md has the formulas.
"""

from math import lgamma, log, log1p

# No one rate suits every number of rounds, so all are tried, and that chance is divided among them.
_RATES: list[float] = [0.8 / 2**halvings for halvings in range(20)]
_PENALTIES = [-log1p(-rate) - rate for rate in _RATES]
_FOR_THE_CHOICE = log(len(_RATES))


def most_shortfall(rounds: int, mean_square: float, evidence: float) -> float:
    """How far the mean payout can fall below the true one. A payout is never negative, so its square is enough."""
    needed = (evidence + _FOR_THE_CHOICE) / rounds
    return min(needed / rate + rate * mean_square / 2 for rate in _RATES)


def most_excess(rounds: int, total: float, squares: float, mean: float, evidence: float) -> float:
    """How far it can rise above. This goes by the payouts seen, so a rare large win widens the limit for itself."""
    spread = max(squares / mean**2 - 2 * total / mean + rounds, 0)
    needed = evidence + _FOR_THE_CHOICE
    return (
        mean
        / rounds
        * min((needed + penalty * spread) / rate for rate, penalty in zip(_RATES, _PENALTIES, strict=True))
    )


def evidence_against(chance: float, hits: float, draws: int) -> float:
    """That something with this chance came up so often: the Bayes factor of a beta prior with that mean."""
    if not 0 < chance < 1:
        return 0 if hits == chance * draws else float("inf")
    misses, rest = draws - hits, (1 - chance) / chance
    mixed = log(rest) + lgamma(hits + 1) + lgamma(misses + rest) - lgamma(draws + 1 + rest)
    return mixed - hits * log(chance) - misses * log1p(-chance)
