"""Estimating what `max_win` takes from a slot machine's spins. It loads NumPy, so only pricing imports it.

A small machine's grids are all tried. On a larger one, lines share cells, so the distribution of a spin's win is out of
reach, and the wins that pass a cap are too rare for plain simulation to find. But if a spin wins W and the cap is c,
each of its lines loses the share 1 − c/W of its own win. So the cap's cost is the sum, over the runs that a line can
make, of the run's exact part of the return times the mean share that it loses. Only that share is simulated: a run is
put on a line, and the other cells are drawn as usual. This is importance sampling, and it tries the rarest prizes as
often as they matter.
"""

from collections.abc import Mapping
from functools import reduce
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.engines.slots.lines import run_of, ways_to_make_runs
from games.engines.slots.rules import Rules
from games.sdk import ReturnEstimate

MOST_GRIDS_TRIED = 600_000
ROUNDING_ERROR = 1e-9  # far above what floating point loses in summing over them
SPINS_AT_A_TIME = 10_000
WANTED_MARGIN = 0.00005  # on either side, which makes an interval of 0.01 points
MOST_CELLS_READ = 15 * 10**8  # a few seconds' work
Z_95 = 1.959964

Array = NDArray[Any]
Spins = Mapping[int, Mapping[int, float]]
"""How many spins to expect in a round: by the chances that their cells have had to stick, and then by multiplier."""


def return_after_cap(rules: Rules, rtp: float, spins: Spins) -> ReturnEstimate:
    is_small = len(rules.weights) ** (rules.reels * rules.rows) <= MOST_GRIDS_TRIED
    cost, margin = (_cost_over_every_grid(rules, spins), ROUNDING_ERROR) if is_small else _sampled_cost(rules, spins)
    value = min(max(rtp - cost, 0), rtp)
    return ReturnEstimate(value, max(value - margin, 0), min(value + margin, rtp), is_simulated=not is_small)


def _cost_over_every_grid(rules: Rules, spins: Spins) -> float:
    shape, weights = (len(rules.weights),) * (rules.reels * rules.rows), np.array(rules.weights[:-1], float)
    cells = np.indices(shape, np.uint8).reshape(len(shape), -1)
    wins, which = np.unique(_Lines(rules).wins(cells) / len(rules.lines), return_inverse=True)
    cost = 0.0
    for chances_to_stick, by_multiplier in spins.items():
        plain = _plain_chance(rules, chances_to_stick)
        of_a_cell = np.append(plain * weights / weights.sum(), 1 - plain)
        chances = np.bincount(which, reduce(np.multiply.outer, [of_a_cell] * len(shape)).ravel())
        for multiplier, expected in by_multiplier.items():
            cost += expected * float(np.maximum(multiplier * wins - rules.max_win, 0) @ chances)
    return cost


def _sampled_cost(rules: Rules, spins: Spins) -> tuple[float, float]:
    """Return the cap's cost and its 95% margin, once that is small enough or the work allowed is done."""
    sampler, generator = _Sampler(rules, spins), np.random.default_rng(0)
    cells_read = SPINS_AT_A_TIME * rules.reels * (len(rules.lines) + 10 * rules.rows + 40)
    total = squared_differences = cost = margin = 0.0
    for batches in range(1, MOST_CELLS_READ // cells_read + 1):
        costs, count = sampler.costs(generator), batches * SPINS_AT_A_TIME
        total += float(costs.sum())
        squared_differences += float(((costs[::2] - costs[1::2]) ** 2).sum())
        # The second term allows for a loss that no spin has shown yet, by the rule of three.
        cost, margin = total / count, (Z_95 * sqrt(squared_differences) + 3 * sampler.total_weight) / count
        if margin <= WANTED_MARGIN:
            break
    return cost, margin


class _Lines:
    """Reads the lines of many grids at once. A cell is its symbol's index, and the wild comes last."""

    def __init__(self, rules: Rules) -> None:
        self.places = np.array(rules.lines) + rules.rows * np.arange(rules.reels)  # by line and reel
        self._next_state, self._line_bets = _line_automaton(rules)

    def wins(self, cells: Array) -> Array:
        """Return what each grid wins on all its lines, in line bets. `cells` is indexed by cell and grid."""
        won = np.zeros(cells.shape[1])
        for line in self.places:
            states = np.zeros(cells.shape[1], np.intp)
            for place in line:
                states = self._next_state.take(states + cells[place])
            won += self._line_bets.take(states)
        return won


class _Sampler:
    """Draws spins in which one line makes a winning run."""

    def __init__(self, rules: Rules, spins: Spins) -> None:
        self._rules, self._spins, self._wild = rules, spins, len(rules.symbols)
        self._cap = float(rules.max_win * len(rules.lines))  # in line bets
        self._lines = _Lines(rules)
        self._symbol_weights = np.array([symbol.weight for symbol in rules.symbols], float)
        indices = {symbol.id: index for index, symbol in enumerate(rules.symbols)}
        cases, returns, weights = [], [], []
        for chances_to_stick, by_multiplier in spins.items():
            ways_by_run, all_lines = ways_to_make_runs(rules, chances_to_stick)
            for run, ways in ways_by_run.items():
                cases.append((chances_to_stick, indices[run.symbol], run.length, run.wilds))
                returns.append(ways * run.line_bets / all_lines)
                # Any positive weights give the right mean. These favour runs that come near the cap by themselves.
                nearness = sum(
                    expected * multiplier * sqrt(min(multiplier * run.line_bets / self._cap, 1))
                    for multiplier, expected in by_multiplier.items()
                )
                weights.append(returns[-1] * nearness)
        self._cases, self._returns, self._weights = np.array(cases), np.array(returns), np.array(weights)
        self.total_weight = float(self._weights.sum())

    def costs(self, generator: np.random.Generator) -> Array:
        """Return unbiased estimates of the cap's cost. Each two in a row come from one stratum of the runs."""
        strata = (np.arange(SPINS_AT_A_TIME) // 2 + generator.random(SPINS_AT_A_TIME)) / (SPINS_AT_A_TIME // 2)
        chosen = _index_by_weight(self._weights, strata)
        chances_to_stick, symbol, length, wilds = self._cases[chosen].T
        cells = self._grids(generator, chances_to_stick)
        lines = self._lines.places[generator.integers(len(self._rules.lines), size=SPINS_AT_A_TIME)].T
        self._put_runs(generator, cells, lines, symbol, length, wilds)
        room = self._cap / self._lines.wins(cells)  # the multiplier at which each spin would reach the cap
        lost = np.zeros(SPINS_AT_A_TIME)
        for group, by_multiplier in self._spins.items():
            members = np.flatnonzero(chances_to_stick == group)
            for multiplier, expected in by_multiplier.items():
                lost[members] += expected * np.maximum(multiplier - room[members], 0)
        return np.asarray(lost * self._returns[chosen] * self.total_weight / self._weights[chosen])

    def _grids(self, generator: np.random.Generator, chances_to_stick: Array) -> Array:
        """Draw every cell as play does. The result is indexed by cell and spin."""
        rules, plain_chance = self._rules, _plain_chance(self._rules, chances_to_stick)
        draws = generator.random((rules.reels * rules.rows, SPINS_AT_A_TIME))
        cells = np.zeros(draws.shape, np.uint8)
        for end in np.cumsum(self._symbol_weights) / self._symbol_weights.sum():
            cells += draws >= end * plain_chance
        return cells

    def _put_runs(
        self, generator: np.random.Generator, cells: Array, lines: Array, symbol: Array, length: Array, wilds: Array
    ) -> None:
        """Write each spin's run along its line: the wilds at random places in it, and another symbol to end it."""
        spins, wilds_left = np.arange(SPINS_AT_A_TIME), wilds.copy()
        others = np.cumsum(self._symbol_weights * (np.arange(self._wild) != symbol[:, None]), axis=1)
        ending = (others[:, :-1] <= generator.random((SPINS_AT_A_TIME, 1)) * others[:, -1:]).sum(axis=1)
        for reel, places in enumerate(lines):
            is_wild = (reel < length) & (generator.random(SPINS_AT_A_TIME) * (length - reel) < wilds_left)
            wilds_left -= is_wild
            cases = [is_wild, reel < length, reel == length]
            cells[places, spins] = np.select(cases, [self._wild, symbol, ending], cells[places, spins])


def _plain_chance(rules: Rules, chances_to_stick: int | Array) -> Any:
    """Return the chance that a cell is not wild, after so many draws."""
    return (1 - rules.wild.weight / sum(rules.weights)) ** chances_to_stick


def _index_by_weight(weights: Array, fractions: Array) -> Array:
    """Return the entry that lies at each of these fractions of the total weight, and never one of no weight."""
    totals = np.cumsum(weights)
    return np.asarray(np.minimum(totals.searchsorted(fractions * totals[-1], "right"), np.flatnonzero(weights)[-1]))


def _line_automaton(rules: Rules) -> tuple[Array, Array]:
    """Return two tables that read a line cell by cell: the next state, and what a line that ends in a state wins.

    States are numbered from 0 in steps of the number of different cells, so that `state + cell` indexes the first.
    """
    wild = len(rules.symbols)
    states: list[tuple[int, int, int, bool]] = [(wild, 0, 0, False)]  # symbol, length, wilds, and whether it has ended
    numbers, next_states, line_bets = {states[0]: 0}, [], []
    for symbol, length, wilds, has_ended in states:  # which grows as new states are met
        line_bets.append(float(run_of(rules, rules.symbols[0 if symbol == wild else symbol], length, wilds).line_bets))
        for cell in range(wild + 1):
            if has_ended or length == rules.reels or (symbol != wild and cell not in (symbol, wild)):
                state = (symbol, length, wilds, True)
            else:
                state = (min(symbol, cell), length + 1, wilds + (cell == wild), False)
            if state not in numbers:
                numbers[state] = len(states) * (wild + 1)
                states.append(state)
            next_states.append(numbers[state])
    return np.array(next_states, np.intp), np.repeat(line_bets, wild + 1)
