"""Measuring the strips that the tuner tries.

If the cap costs anything to speak of, each edit is measured after the cap. On a large machine that takes too long, so
the search aims at the return before the cap that the server suggests. Where even a cascade's mean takes too long, it
measures the first step alone, scaled by what the whole cascade wins on the strips that it was given. The server prices
the result in full, and tunes again if it misses.
"""

from fractions import Fraction
from statistics import fmean

from games.engines.reels.exact import cap
from games.engines.reels.exact.automaton import Automaton
from games.engines.reels.exact.budget import ONE_MINUTE, Budget, TooLarge
from games.engines.reels.exact.figures import Bonus, Counts, counts_of, hit_rate, means_of
from games.engines.reels.exact.means import without_cascades
from games.engines.reels.exact.sheet import sheet
from games.engines.reels.rules import Rules
from games.sdk import Strips, Target

MOST_WORK_OF_A_MEASUREMENT = ONE_MINUTE // 100
SAFE_RETURNS = (0.76, 0.995)  # after the cap, for a bought bonus that shares the strips being tuned

_AIM = 0.5  # of each tolerance, so that a rounded figure still reads as the target
_NEGLIGIBLE_CAP_COST = 5e-5
_WORK_OF_A_CAP = 2 * 10**7


class Gauge:
    """Measures a machine's figures on trial strips, as closely as there is time for, and adds up the work."""

    def __init__(self, rules: Rules, target: Target) -> None:
        self.work, self._rules, self._target, self._automaton = 0, rules, target, Automaton(rules)
        self._bets = {bet.bet: bet for bet in sheet(rules).bets}
        has_cap = any(bet.rtp - bet.net_return > _NEGLIGIBLE_CAP_COST for bet in self._bets.values())
        trials = [self._trial(strips) for strips in {rules.strips, rules.free_strips} if has_cap or rules.cascade]
        self._is_first_step_only = not all(each.means for each in trials)
        self._is_after_cap = has_cap and target.after_cap is not None and all(each.results for each in trials)
        base, free = self.counts(rules.strips), self.counts(rules.free_strips)
        self._measured_at_first = {name: self.rtp(name, base, free) for name in self._bets}

    def counts(self, strips: Strips) -> Counts:
        """Count as much of these strips as `rtp` needs."""
        if self._is_first_step_only:
            return Counts(without_cascades(self._automaton, strips), None)
        budget = Budget()
        if self._is_after_cap:
            counts = counts_of(self._automaton, strips, budget)
        else:
            counts = Counts(means_of(self._automaton, strips, budget), None)
        self.work += ONE_MINUTE - budget.left
        return counts

    def rtp(self, bet: str, base: Counts, free: Counts) -> float:
        """Return the measure of a bet's return that `bounds` applies to."""
        rules = self._rules
        if not (base.means and free.means and (not self._is_after_cap or (base.results and free.results))):
            raise TooLarge("These strips are too large to count.")
        bonus = Bonus.of(rules, free.means)
        rtp = float(bonus.rtp_if_bought(rules) if bet == "buy" else bonus.rtp(rules, base.means))
        if base.results and free.results:
            self.work += _WORK_OF_A_CAP
            first, later = cap.first_spin(rules, bet, base.results), cap.free_spin(rules, free.results)
            rtp -= fmean(cap.taken(rules, first, later, int(self._bets[bet].stakes), enough=_NEGLIGIBLE_CAP_COST))
        return rtp

    def hit_rate(self, strips: Strips, counts: Counts) -> float:
        rate = hit_rate(self._automaton, strips, counts, budget := Budget())
        self.work += ONE_MINUTE - budget.left
        return float(rate)

    def bounds(self, bet: str) -> tuple[float, float]:
        """Return the least and the most that `rtp` may give for this bet, if the target is to be met."""
        target = self._target
        if self._is_after_cap and target.after_cap is not None:
            return around(target.after_cap, target.RTP_WITHIN)
        low, high = around(target.other_rtps.get(bet, target.rtp), target.RTP_WITHIN)
        scale = self._scale(bet, self._bets[bet].rtp) if self._is_first_step_only else 1
        return low * scale, high * scale

    def safe_bounds(self, bet: str) -> tuple[float, float]:
        """Return the bounds on `rtp` that keep a bet publishable, when it cannot be tuned by itself."""
        scale = self._scale(bet, self._bets[bet].net_return)
        return SAFE_RETURNS[0] * scale, SAFE_RETURNS[1] * scale

    def _scale(self, bet: str, true_figure: Fraction) -> float:
        return self._measured_at_first[bet] / true_figure if self._measured_at_first[bet] and true_figure else 1

    def _trial(self, strips: Strips) -> Counts:
        return counts_of(self._automaton, strips, Budget(MOST_WORK_OF_A_MEASUREMENT))


def around(target: Fraction, tolerance: Fraction) -> tuple[float, float]:
    return float(target) - _AIM * float(tolerance), float(target) + _AIM * float(tolerance)
