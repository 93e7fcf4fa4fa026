"""Each mode's exact figures, from the sums that its rules carry. They are measured in what a round of it costs."""

from fractions import Fraction

from games.engines.books.rules import Rules
from games.sdk import BetReturn, BookMode, Breakdown, Sheet, TopAward, win_bands


def sheet(rules: Rules) -> Sheet:
    return Sheet(tuple(map(_figures, rules.modes)), tuple(map(_wins, rules.modes)))


def most_paid(rules: Rules) -> Fraction:
    """Return the highest payout in base stakes or, for a mode that costs less than one, in what that mode costs."""
    return max(Fraction(mode.content.top_pay100, 100) / min(mode.cost, Fraction(1)) for mode in rules.modes)


def _figures(mode: BookMode) -> BetReturn:
    content, total, cost100 = mode.content, mode.total_weight, 100 * mode.cost
    rtp = Fraction(sum(int(paid) for _, paid in content.bands), total) / cost100
    hit_rate = 1 - Fraction(int(content.bands[0][0]), total)
    return BetReturn(
        mode.name,
        rtp,
        cap_cost=Fraction(),
        hit_rate=hit_rate,
        variance=Fraction(int(content.squares), total) / cost100**2 - rtp**2,
        top_award=TopAward(content.top_pay100 / cost100, Fraction(int(content.top_weight), total)),
        mean_bonus=rtp / hit_rate if hit_rate else Fraction(),  # Every round that wins waits for its player.
        stakes=float(mode.cost),
    )


def _wins(mode: BookMode) -> Breakdown:
    bands = ((int(weight), int(paid)) for weight, paid in mode.content.bands)
    mean_wins = {Fraction(paid, weight): weight for weight, paid in bands if weight}
    return win_bands(f"Wins in {mode.name}, at its base stake", mean_wins, 100)
