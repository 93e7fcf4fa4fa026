"""What a cascading spin wins on average.

Only runs of three and scatters make a cascade go on, so the first three reels fix its steps. A *chain* is the state of
every track at each of those steps. Each later reel only lengthens runs, and equal chains go on alike.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import prod

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton
from games.engines.reels.exact.budget import Budget
from games.engines.reels.exact.means import Means
from games.engines.reels.rules import CASCADING_REELS, MOST_STEPS
from games.sdk import NoPrice, Strips

AT_A_TIME = 20_000  # combinations, which keeps the arrays in the processor's cache
_TOO_MANY_CHAINS = "its cascades can go too many different ways"


@dataclass(frozen=True, slots=True)
class _Reel:
    """One reel, in many spins at once."""

    strip: Array
    tops: Array
    windows: Array

    @classmethod
    def at(cls, automaton: Automaton, strip: Array, stops: Array) -> "_Reel":
        return cls(strip, stops, automaton.windows(strip).take(stops, axis=0))

    def only(self, spins: Array) -> "_Reel":
        return _Reel(self.strip, self.tops.take(spins), self.windows.take(spins, axis=0))

    def fallen(self, gone: Array) -> "_Reel":
        rows = self.windows.shape[1]
        which = gone @ (1 << np.arange(rows))
        above = self.strip.take(np.arange(len(self.strip))[:, None] + np.arange(-rows, 0), mode="wrap")
        cells = np.hstack([above.take(self.tops, axis=0), self.windows])
        sources = _sources(rows).take(which, axis=0)
        windows = cells.take(sources + 2 * rows * np.arange(len(cells))[:, None])
        return _Reel(self.strip, (self.tops - np.bitwise_count(which)) % len(self.strip), windows)


class _Chains:
    """How many combinations of stops have each chain."""

    def __init__(self, automaton: Automaton) -> None:
        self._step = automaton.start
        self._combinations: defaultdict[bytes, int] = defaultdict(int)

    def add(self, chains: Array, combinations: Array) -> None:
        """By spin, step and track. As bytes, a chain loses the zeros at its end."""
        flat = chains.reshape(len(chains), prod(chains.shape[1:]))
        if not len(running := np.flatnonzero(flat.any(axis=1))):
            return
        rows = flat.take(running, axis=0).view(f"S{flat.shape[1] * flat.itemsize}").ravel()
        for chain, times in zip(rows.tolist(), combinations.take(running).tolist(), strict=True):
            self._combinations[chain] += times

    def require_room(self, budget: Budget, stops: int) -> None:
        """To read this many more stops, so that a refusal comes before most of the work."""
        steps = sum(map(len, self._combinations)) // self._step.nbytes + len(self._combinations) // 2
        budget.require(steps * stops * _cost_of_a_step(self._step.size), _TOO_MANY_CHAINS)

    def in_parts(self, size: int) -> Iterator[tuple[Array, Array]]:
        """Each part's chains have as many steps."""
        by_steps = defaultdict(list)
        for chain in self._combinations:
            by_steps[-(-len(chain) // self._step.nbytes)].append(chain)
        for steps, chains in by_steps.items():
            for part in (chains[start : start + size] for start in range(0, len(chains), size)):
                states = np.array(part, f"S{steps * self._step.nbytes}").view(self._step.dtype)
                yield states.reshape(len(part), steps, -1), np.array([self._combinations[each] for each in part])


def with_cascades(automaton: Automaton, strips: Strips, budget: Budget) -> Means:
    means, lengths = Means(combinations=prod(map(len, strips))), list(map(len, strips))
    numbered, step_cost = list(map(automaton.numbered, strips)), _cost_of_a_step(automaton.tracks)
    chains = _first_reels(automaton, numbered[:CASCADING_REELS], means, budget, sum(lengths[CASCADING_REELS:]))
    for reel in range(CASCADING_REELS, len(strips)):
        chains.require_room(budget, lengths[reel])
        longer = _Chains(automaton)
        for states, combinations in chains.in_parts(max(AT_A_TIME // lengths[reel], 1)):
            budget.spend(states[..., 0].size * lengths[reel] * step_cost, _TOO_MANY_CHAINS)
            onward = _read_reel(automaton, reel, numbered[reel], states)
            ended = lengths[reel] - (onward != 0).sum(axis=1, dtype=np.uint8).astype(np.int64)
            _pay(automaton, means, reel, states, ended * combinations[:, None, None], prod(lengths[reel + 1 :]))
            longer.add(onward.reshape(-1, *states.shape[1:]), combinations.repeat(lengths[reel]))
        chains = longer
    for states, combinations in chains.in_parts(AT_A_TIME):
        _pay(automaton, means, len(strips), states, np.broadcast_to(combinations[:, None, None], states.shape), 1)
    return means


def _first_reels(automaton: Automaton, strips: list[Array], means: Means, budget: Budget, later_stops: int) -> _Chains:
    """It adds the scatters' figures and the hit rate to `means`."""
    rules, lengths, chains = automaton.rules, list(map(len, strips)), _Chains(automaton)
    total, step_cost = prod(lengths), _cost_of_a_step(automaton.tracks)
    awards = np.array([rules.scatter.award(count) for count in range(CASCADING_REELS * rules.rows + 1)])
    too_many = f"its first three reels have {total:,} combinations of stops"
    budget.require(total * step_cost * 2, too_many)
    sums = Counter[str]()
    for start in range(0, total, AT_A_TIME):
        spins = np.arange(start, min(start + AT_A_TIME, total))
        stops = np.unravel_index(spins, lengths)
        reels = [_Reel.at(automaton, strip, each) for strip, each in zip(strips, stops, strict=True)]
        steps = np.zeros((len(spins), 0, automaton.tracks), automaton.start.dtype)
        had_bonus = np.zeros(len(spins), bool)
        for step in range(MOST_STEPS):
            budget.spend(len(spins) * step_cost * 2, too_many)
            states = automaton.start
            for number, reel in enumerate(reels):
                states = automaton.advance(states, number, reel.windows)
            scatters = [automaton.scatters(reel.windows) for reel in reels]
            stakes, spins_won = awards.take(np.hstack(scatters).sum(axis=1), axis=0).T
            scatters_go = (stakes | spins_won) != 0
            goes_on = states.any(axis=1) | scatters_go
            chains.add(steps[~goes_on], np.ones(len(spins), np.int64))
            sums.update(stakes=int(stakes.sum()) * rules.step_multiplier(step), spins=int(spins_won.sum()))
            sums.update(bonuses=int(((spins_won > 0) & ~had_bonus).sum()), hits=0 if step else int(goes_on.sum()))
            if not len(left := np.flatnonzero(goes_on)):
                break
            spins, states, had_bonus = spins[left], states[left], (had_bonus | (spins_won > 0))[left]
            steps = np.concatenate([steps[left], states[:, None]], axis=1)
            for number, reel in enumerate(each.only(left) for each in reels):
                winning = automaton.winning_cells(states, number, reel.windows)
                reels[number] = reel.fallen(winning | scatters[number][left] & scatters_go[left, None])
        else:
            first = ", ".join(str(stop) for stop in np.unravel_index(spins[0], lengths))
            raise NoPrice(f"A spin may have {MOST_STEPS} steps, but one whose first stops are {first} has more.")
        if start % (10 * AT_A_TIME) == 0:
            chains.require_room(budget, later_stops)
    means.by_symbol[rules.scatter.symbol or ""] += sums["stakes"] * rules.credits * (means.combinations // total)
    means.spins_won, means.bonus_chance = Fraction(sums["spins"], total), Fraction(sums["bonuses"], total)
    means.hit_rate = Fraction(sums["hits"], total)
    return chains


def _read_reel(automaton: Automaton, number: int, strip: Array, chains: Array) -> Array:
    """Each chain after each of the reel's stops: by chain, stop, step and track."""
    reel = _Reel.at(automaton, strip, np.tile(np.arange(len(strip)), len(chains)))
    onward = chains.repeat(len(strip), axis=0)
    for step in range(steps := chains.shape[1]):
        onward[:, step] = states = automaton.advance(onward[:, step], number, reel.windows)
        if step + 1 < steps:
            reel = reel.fallen(automaton.winning_cells(states, number, reel.windows))
    return onward.reshape(len(chains), len(strip), steps, -1)


def _pay(automaton: Automaton, means: Means, reel: int, chains: Array, ended: Array, times: int) -> None:
    layer = automaton.layers[reel]
    for step in range(chains.shape[1]):
        by_state = np.zeros(len(layer.pays), np.int64)
        np.add.at(by_state, chains[:, step].ravel(), ended[:, step].ravel())
        means.add_ended(layer, by_state, times * automaton.rules.step_multiplier(step))


def _cost_of_a_step(tracks: int) -> int:
    return 200 + 12 * tracks


@cache
def _sources(rows: int) -> Array:
    """For each set of rows that go, as bits: where the new window's cells come from, among those above and in it."""
    kept = ([cell for cell in range(2 * rows) if cell < rows or not gone >> cell - rows & 1] for gone in range(2**rows))
    return np.array([cells[-rows:] for cells in kept])
