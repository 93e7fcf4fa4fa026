"""Checking that a sheet's figures agree with each other. Nothing is played, so even a small error shows."""

from collections.abc import Iterator
from fractions import Fraction

from games.sdk.expectations import SAFETY, lowest_result
from games.sdk.ruleset import InvalidRules, Ruleset
from games.sdk.sheet import BetReturn

ROUNDING = 1e-9  # Figures may differ by this share of their size, as fractions that were made from floats do.


def check_sheet(ruleset: Ruleset) -> Iterator[str]:
    """Yield each figure that the rest of the sheet rules out."""
    for bet in ruleset.price.bets_with_extremes:
        yield from check_bet(bet, ruleset)
    for part in ruleset.sheet.breakdowns:
        total = sum((row.probability or Fraction() for row in part.rows), Fraction())
        if part.is_distribution and part.rows and not part.is_simulated and _differ(total, 1):
            yield f"The breakdown {part.title!r} is a distribution, but its chances add up to {_shown(total)}, not 1."


def explain_refusal(ruleset: Ruleset, refusal: InvalidRules) -> Iterator[str]:
    """Explain a return that is out of bounds. A fault in the sheet comes first, since it may be the cause."""
    yield from check_sheet(ruleset)
    yield f"{refusal} Either the prizes in shipped/{ruleset.slug}.json are wrong, or sheet() works them out wrongly."


def check_bet(bet: BetReturn, ruleset: Ruleset) -> Iterator[str]:
    """Yield each of a bet's figures that its endings, or its other figures, rule out."""
    for check in (_check_chances, _check_against_endings, _check_worst_play, _check_mean_bonus):
        yield from (f"For the bet {bet.bet}, {problem}" for problem in check(bet, ruleset))


def _check_chances(bet: BetReturn, ruleset: Ruleset) -> Iterator[str]:
    chances = [chance for chance, _ in bet.results]
    if chances and _is_above(0, min(chances)):
        yield f"an ending that BetReturn.of() was given has a negative chance, {_shown(min(chances))}."
    if chances and _differ(total := sum(chances, Fraction()), 1):
        yield (
            f"the chances that BetReturn.of() was given add up to {_shown(total)}, not 1. "
            "List every way that a round can end exactly once, including those that pay nothing."
        )


def _check_against_endings(bet: BetReturn, ruleset: Ruleset) -> Iterator[str]:
    """Work the figures out again from the bet's endings, since `dataclasses.replace` may have changed either."""
    if not any(chance for chance, _ in bet.results):
        return
    worked_out, margins = BetReturn.of(bet.bet, bet.results), bet.simulated
    if bet.cap_cost is None and _is_above(bet.rtp, worked_out.rtp):
        return  # The endings may be after a cap whose cost is unknown, while the figures are before it.
    name_of_return = "`rtp` less `cap_cost`" if bet.cap_cost else "`rtp`"
    claims = [
        (name_of_return, bet.rtp - (bet.cap_cost or 0), worked_out.rtp, margins.rtp),
        ("`variance`", bet.variance, worked_out.variance, margins.variance),
    ]
    if not ruleset.can_stake_more:
        claims.append(("`hit_rate`", bet.hit_rate, worked_out.hit_rate, margins.hit_rate))
    for name, claimed, found, margin in claims:
        if claimed is not None and found is not None and _differ(claimed, found, margin):
            yield f"{name} is {_shown(claimed)}, but the endings that BetReturn.of() was given make it {_shown(found)}."
    # After further stakes, a result of 0 or less may hide a payout, so the endings set only a lower bound.
    surely_paid = sum((chance for chance, result in bet.results if result > 0), Fraction())
    if bet.hit_rate is not None and _is_above(surely_paid, bet.hit_rate, margins.hit_rate):
        yield f"`hit_rate` is {_shown(bet.hit_rate)}, but its endings make it at least {_shown(surely_paid)}."
    if bet.top_award and (best := worked_out.top_award) and _is_above(best.pays, bet.top_award.pays):
        yield f"the top award is {_shown(bet.top_award.pays)}, but an ending pays at least {_shown(best.pays)}."


def _check_worst_play(bet: BetReturn, ruleset: Ruleset) -> Iterator[str]:
    """Test the bounds on the sheet's own way to play, which is one of the ways that they must hold for."""
    if not (worst := bet.worst_play):
        return
    lowest, margins = f"`worst_play.lowest_rtp` is {_shown(worst.lowest_rtp)}", bet.simulated
    if _is_above(worst.lowest_rtp, best := bet.rtp - (bet.cap_cost or 0), margins.rtp):
        yield f"{lowest}, but the best play returns only {_shown(best)}. Give the return of the worst way to play."
    if _is_above(floor := lowest_result(ruleset), worst.lowest_rtp):
        yield f"{lowest}, but no round can have a result below {floor:g}."
    least_return = bet.net_interval[0] if bet.net_interval else bet.net_return
    # Where the cap's cost is unknown, the variance is before the cap, and says nothing of the results after it.
    variance = bet.variance if bet.variance is not None and bet.cap_cost is not None else 0
    if _is_above(mean_square := variance + least_return**2, worst.highest_mean_square, margins.variance):
        yield (
            f"`worst_play.highest_mean_square` is {_shown(worst.highest_mean_square)}, but the best play alone reaches "
            f"{_shown(mean_square)}. Give the highest `variance + rtp**2` of any way to play."
        )


def _check_mean_bonus(bet: BetReturn, ruleset: Ruleset) -> Iterator[str]:
    claim = f"`mean_bonus` is {_shown(bet.mean_bonus)}"
    advice = "Give the mean result, in stakes, of the rounds that wait for their player."
    most = bet.top_award.pays if bet.top_award else ruleset.price.most_paid
    if bet.cap_cost == 0 and _is_above(bet.mean_bonus, most):  # With a cap, the figure may be the mean before it.
        yield f"{claim}, but no round pays more than {_shown(most)}. {advice}"
    if _is_above(floor := lowest_result(ruleset), bet.mean_bonus):
        yield f"{claim}, but no round can have a result below {floor:g}. {advice}"


def _is_above(first: Fraction | float, second: Fraction | float, margin: float | None = None) -> bool:
    """Return whether `first` is above `second` by more than rounding, or a simulated figure's margin, can explain."""
    return first - second > ROUNDING * max(abs(float(first)), abs(float(second)), 1) + SAFETY * (margin or 0)


def _differ(first: Fraction | float, second: Fraction | float, margin: float | None = None) -> bool:
    return _is_above(first, second, margin) or _is_above(second, first, margin)


def _shown(figure: Fraction | float) -> str:
    return f"{float(figure):.10g}"
