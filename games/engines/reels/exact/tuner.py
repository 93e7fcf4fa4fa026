"""Changing strips until a machine has a given return and hit rate.

It is a local search. Each pass measures some small random edits, predicts by addition which of them go best together,
and keeps the best that it has really measured. Strips keep their lengths, scatters their places, and each reel every
symbol that it has.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from games.engines.reels.exact.automaton import Array
from games.engines.reels.exact.budget import ONE_MINUTE
from games.engines.reels.exact.gauge import Gauge, around
from games.engines.reels.rules import Rules
from games.sdk import NoPrice, Stream, Strips, Target

EDITS_A_PASS = 36
MOST_TOGETHER = 3  # of which every choice is tried. Beyond that, they are added one at a time
TRIES_A_PASS = 4
MOST_PASSES = 300
MOST_PASSES_WITHOUT_GAIN = 12
MOST_WORK = 3 * ONE_MINUTE
STOPS_FOR_EACH_CHANGE = 100  # on a longer strip, one edit may change several stops

_RETURN_WEIGHT = 0.5  # against the hit rate's miss. A return is the easier one to mend afterwards

Edit = tuple[tuple[int, int, str], ...]  # the reel, stop and new symbol of each cell that it changes
Figures = tuple[float, ...]


@dataclass(frozen=True)
class _Goal:
    measure: Callable[[Strips], Figures]
    lows: Sequence[float]
    highs: Sequence[float]
    weights: Sequence[float]

    def miss(self, figures: Array | Figures) -> Array:
        """Of each row of figures. It is 0 once all are within bounds."""
        values = np.asarray(figures)
        beyond = np.maximum(np.maximum(self.lows - values, values - self.highs), 0)
        return np.asarray(sum(beyond[..., index] * weight for index, weight in enumerate(self.weights)))


def tune(rules: Rules, target: Target, stream: Stream, progress: Callable[[float], None]) -> dict[str, Strips]:
    """A bonus that can be bought, and has strips of its own, is first brought to its own target."""
    tuner, tuned = _Tuner(rules, target, stream), {}
    if rules.buy and rules.free_spins and rules.free_spins.strips:
        tuned["free"] = tuner.search(rules.free_strips, tuner.goal_of_buying(), lambda done: progress(done / 2))
    goal, done_before = tuner.goal(tuned.get("free")), len(tuned) / 2
    return tuned | {"base": tuner.search(rules.strips, goal, lambda done: progress(max(done, done_before)))}


class _Tuner:
    def __init__(self, rules: Rules, target: Target, stream: Stream) -> None:
        self._rules, self._target, self._stream, self._gauge = rules, target, stream, Gauge(rules, target)

    def goal_of_buying(self) -> _Goal:
        def measure(strips: Strips) -> Figures:
            free = self._gauge.counts(strips)
            return (self._gauge.rtp("buy", free, free),)

        return _Goal(measure, *zip((*self._gauge.bounds("buy"), 1.0), strict=True))

    def goal(self, free_strips: Strips | None) -> _Goal:
        rules, gauge, wanted_hits = self._rules, self._gauge, self._target.hit_rate
        free_strips = free_strips or (rules.free_spins.strips if rules.free_spins else None)
        fixed = gauge.counts(free_strips) if free_strips else None
        bounds = [(*gauge.bounds("stake"), _RETURN_WEIGHT)]
        if wanted_hits is not None:
            bounds.append((*around(wanted_hits, self._target.HIT_RATE_WITHIN), 1))
        if guards_buying := rules.buy and not fixed:
            bounds.append((*gauge.safe_bounds("buy"), 1))

        def measure(strips: Strips) -> Figures:
            base = gauge.counts(strips)
            figures = [gauge.rtp("stake", base, fixed or base)]
            if wanted_hits is not None:
                figures.append(gauge.hit_rate(strips, base))
            if guards_buying:
                figures.append(gauge.rtp("buy", base, base))
            return tuple(figures)

        return _Goal(measure, *zip(*bounds, strict=True))

    def search(self, strips: Strips, goal: _Goal, progress: Callable[[float], None]) -> Strips:
        figures, idle = goal.measure(strips), 0
        first_miss = miss = float(goal.miss(figures))
        for number in range(MOST_PASSES):
            if not miss or idle >= MOST_PASSES_WITHOUT_GAIN or self._gauge.work > MOST_WORK:
                break
            singles = dict(self._measured(strips, ((edit,) for edit in self._edits(strips)), goal))
            promising = _promising([edit for (edit,) in singles], np.array(list(singles.values())), figures, goal)
            tried = {(): figures} | singles | dict(self._measured(strips, promising, goal))
            best = min(tried, key=lambda edits: float(goal.miss(tried[edits])))
            strips, figures, before, miss = _edited(strips, best), tried[best], miss, float(goal.miss(tried[best]))
            idle = idle + 1 if miss > 0.995 * before else 0
            progress(max(1 - (miss / first_miss) ** 0.25, number / MOST_PASSES, min(self._gauge.work / MOST_WORK, 1)))
        return strips

    def _measured(
        self, strips: Strips, choices: Iterator[tuple[Edit, ...]], goal: _Goal
    ) -> Iterator[tuple[tuple[Edit, ...], Figures]]:
        for edits in choices:
            edited = _edited(strips, edits)
            if self._gauge.work <= MOST_WORK and list(map(set, edited)) == list(map(set, strips)):
                try:
                    yield edits, goal.measure(edited)
                except NoPrice:
                    continue

    def _edits(self, strips: Strips) -> Iterator[Edit]:
        """No two touch one stop, so any of them can be made together."""
        scatter, below, touched = self._rules.scatter.symbol, self._stream.below, set[tuple[int, int]]()
        order_matters = self._rules.cascade or not self._rules.lines or self._target.hit_rate is not None
        found = 0
        for _ in range(10 * EDITS_A_PASS):
            strip = strips[reel := below(len(strips))]
            here, there = below(len(strip)), below(len(strip))
            if order_matters and not below(3):
                edit: Edit = ((reel, here, strip[there]), (reel, there, strip[here]))
            else:  # a rare symbol is as likely to be added as a common one
                symbol, most = sorted(set(strip))[below(len(set(strip)))], len(strip) // STOPS_FOR_EACH_CHANGE
                alike = [stop for stop, cell in enumerate(strip) if cell == strip[here] and stop != here]
                more = self._stream.take(alike, min(below(most), len(alike))) if most > 1 else []
                edit = tuple((reel, stop, symbol) for stop in (here, *more))
            cells = {(reel, stop) for _, stop, _ in edit}
            if strip[here] != edit[0][2] and scatter not in (strip[here], edit[0][2]) and not cells & touched:
                touched |= cells
                yield edit
                if (found := found + 1) == EDITS_A_PASS:
                    return


def _promising(edits: list[Edit], measured: Array, now: Figures, goal: _Goal) -> Iterator[tuple[Edit, ...]]:
    """The sets of edits that would come nearest, if their effects added up."""
    if len(edits) < MOST_TOGETHER:
        return
    effects, sizes = measured - now, range(2, MOST_TOGETHER + 1)
    sets = [np.array(list(combinations(range(len(edits)), size))) for size in sizes]
    misses = np.concatenate([goal.miss(now + effects[each].sum(axis=1)) for each in sets])
    every = [indices for each in sets for indices in each.tolist()]
    best = [every[index] for index in np.argsort(misses, kind="stable")[:TRIES_A_PASS]]
    grown = list(best[0])
    while len(grown) < len(edits):
        predicted = now + effects[grown].sum(axis=0)
        with_one_more = goal.miss(predicted + effects)
        with_one_more[grown] = np.inf
        if with_one_more.min() >= goal.miss(predicted):
            break
        grown.append(int(with_one_more.argmin()))
    yield from (tuple(edits[index] for index in indices) for indices in [*best, *[grown] * (grown != best[0])])


def _edited(strips: Strips, edits: Sequence[Edit]) -> Strips:
    cells = list(map(list, strips))
    for reel, stop, symbol in (cell for edit in edits for cell in edit):
        cells[reel][stop] = symbol
    return tuple(map(tuple, cells))
