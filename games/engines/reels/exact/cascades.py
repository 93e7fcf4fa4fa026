"""Counting what a cascading spin wins: on average and, where there is room for it, result by result.

Only runs of three and scatters make a cascade go on, so the first three reels fix its steps. A *chain* is the state of
every track at each of those steps. Each later reel only lengthens runs, and equal chains go on alike.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from math import prod

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton
from games.engines.reels.exact.budget import Budget
from games.engines.reels.exact.cascade_wins import CascadeWins
from games.engines.reels.exact.falling import FallingReel, endless_cascade
from games.engines.reels.exact.means import Means
from games.engines.reels.rules import CASCADING_REELS, MOST_STEPS
from games.sdk import Strips

AT_A_TIME = 20_000  # combinations, which keeps the arrays in the processor's cache
_TOO_MANY_CHAINS = "its cascades can go too many different ways"


class _Chains:
    """Numbers the chains as it meets them, and counts the combinations of stops that have each.

    The number 0 stands for the chain in which no run is going.
    """

    def __init__(self, automaton: Automaton, count_type: type) -> None:
        self._step = automaton.start
        self._numbers: defaultdict[bytes, int] = defaultdict(count(1).__next__)
        self._combinations: Array = np.zeros(1, count_type)

    def add(self, chains: Array, combinations: Array) -> Array:
        """Count these chains, which are indexed by spin, step and track, and return each one's number."""
        flat, numbers = chains.reshape(len(chains), prod(chains.shape[1:])), np.zeros(len(chains), np.int64)
        if len(running := np.flatnonzero(flat.any(axis=1))):
            # As bytes, a chain loses the zeros at its end.
            rows = flat.take(running, axis=0).view(f"S{flat.shape[1] * flat.itemsize}").ravel().tolist()
            numbers[running] = np.fromiter(map(self._numbers.__getitem__, rows), np.int64, len(rows))
            if len(self._numbers) >= len(self._combinations):
                room = np.zeros(len(self._numbers) + 1, self._combinations.dtype)
                self._combinations = np.concatenate([self._combinations, room])
            np.add.at(self._combinations, numbers[running], combinations.take(running))
        return numbers

    def require_room(self, budget: Budget, stops: int) -> None:
        """Give up now if the budget cannot pay for reading this many more stops, and so before most of the work."""
        steps = sum(map(len, self._numbers)) // self._step.nbytes + len(self._numbers) // 2
        budget.require(steps * stops * _cost_of_a_step(self._step.size), _TOO_MANY_CHAINS)

    def in_parts(self, size: int) -> Iterator[tuple[Array, Array, Array]]:
        """Yield some chains of equal length at a time: their states, their rising numbers, and their combinations."""
        by_steps = defaultdict(list)
        for chain in self._numbers:
            by_steps[-(-len(chain) // self._step.nbytes)].append(chain)
        for steps, chains in by_steps.items():
            for part in (chains[start : start + size] for start in range(0, len(chains), size)):
                states = np.array(part, f"S{steps * self._step.nbytes}").view(self._step.dtype)
                numbers = np.array([self._numbers[each] for each in part])
                yield states.reshape(len(part), steps, -1), numbers, self._combinations.take(numbers)


def with_cascades(automaton: Automaton, strips: Strips, budget: Budget, wins: CascadeWins | None = None) -> Means:
    """Return a spin's means. If `wins` is given, it is told of every combination on the way."""
    means, lengths = Means(combinations=prod(map(len, strips))), list(map(len, strips))
    numbered, step_cost = list(map(automaton.numbered, strips)), _cost_of_a_step(automaton.tracks)
    chains = _first_reels(automaton, strips, means, budget, wins)
    for reel in range(CASCADING_REELS, len(strips)):
        chains.require_room(budget, lengths[reel])
        longer = _Chains(automaton, automaton.count_type(strips))
        if wins:
            wins.begin_reel(lengths[reel])
        for states, numbers, combinations in chains.in_parts(max(AT_A_TIME // lengths[reel], 1)):
            budget.spend(states[..., 0].size * lengths[reel] * step_cost, _TOO_MANY_CHAINS)
            onward = _read_reel(automaton, reel, numbered[reel], states)
            ended = lengths[reel] - (onward != 0).sum(axis=1, dtype=np.uint16).astype(np.int64)
            _pay(automaton, means, reel, states, ended * combinations[:, None, None], prod(lengths[reel + 1 :]))
            next_numbers = longer.add(onward.reshape(-1, *states.shape[1:]), combinations.repeat(lengths[reel]))
            if wins:
                wins.add_moves(reel, numbers, states, onward, next_numbers)
        chains = longer
    if wins:  # the runs that fill every reel end as if at one more, which has a single blank stop
        wins.begin_reel(1)
    for states, numbers, combinations in chains.in_parts(AT_A_TIME):
        _pay(automaton, means, len(strips), states, np.broadcast_to(combinations[:, None, None], states.shape), 1)
        if wins:
            wins.add_moves(len(strips), numbers, states, np.zeros_like(states[:, None]), np.zeros_like(numbers))
    return means


def _first_reels(
    automaton: Automaton, strips: Strips, means: Means, budget: Budget, wins: CascadeWins | None
) -> _Chains:
    """Play out every combination of the first three reels. It adds the scatters' figures and hit rate to `means`."""
    rules, numbered = automaton.rules, list(map(automaton.numbered, strips[:CASCADING_REELS]))
    lengths, later_stops = list(map(len, numbered)), sum(map(len, strips[CASCADING_REELS:]))
    count_type = automaton.count_type(strips)
    chains, total, step_cost = _Chains(automaton, count_type), prod(lengths), _cost_of_a_step(automaton.tracks)
    awards = np.array([rules.scatter.award(shown) for shown in range(CASCADING_REELS * rules.rows + 1)])
    too_many = f"its first three reels have {total:,} combinations of stops"
    budget.require(total * step_cost * 2, too_many)
    sums = Counter[str]()
    for start in range(0, total, AT_A_TIME):
        spins = np.arange(start, min(start + AT_A_TIME, total))
        stops = np.unravel_index(spins, lengths)
        reels = [FallingReel.at(automaton, strip, each) for strip, each in zip(numbered, stops, strict=True)]
        steps = np.zeros((len(spins), 0, automaton.tracks), automaton.start.dtype)
        stakes_so_far, spins_so_far = np.zeros((2, len(spins)), np.int64)
        for step in range(MOST_STEPS):
            budget.spend(len(spins) * step_cost * 2, too_many)
            states = automaton.start
            for number, reel in enumerate(reels):
                states = automaton.advance(states, number, reel.windows)
            scatters = [automaton.scatters(reel.windows) for reel in reels]
            stakes, spins_won = awards.take(np.hstack(scatters).sum(axis=1), axis=0).T
            scatters_go = (stakes | spins_won) != 0
            goes_on = states.any(axis=1) | scatters_go
            numbers = chains.add(steps[~goes_on], np.ones(len(spins), count_type))
            if wins:
                wins.add_first_reels(numbers, step, stakes_so_far[~goes_on], spins_so_far[~goes_on])
            sums.update(stakes=int(stakes.sum()) * rules.step_multiplier(step), spins=int(spins_won.sum()))
            sums.update(bonuses=int((spins_won > 0)[spins_so_far == 0].sum()), hits=0 if step else int(goes_on.sum()))
            if not len(left := np.flatnonzero(goes_on)):
                break
            spins, states, spins_so_far = spins[left], states[left], (spins_so_far + spins_won)[left]
            stakes_so_far = (stakes_so_far + stakes * rules.step_multiplier(step))[left]
            steps = np.concatenate([steps[left], states[:, None]], axis=1)
            for number, reel in enumerate(each.only(left) for each in reels):
                winning = automaton.winning_cells(states, number, reel.windows)
                reels[number] = reel.fallen(winning | scatters[number][left] & scatters_go[left, None])
        else:
            raise endless_cascade(list(map(int, np.unravel_index(spins[0], lengths))))
        if start % (10 * AT_A_TIME) == 0:
            chains.require_room(budget, later_stops)
    means.by_symbol[rules.scatter.symbol or ""] += sums["stakes"] * rules.credits * (means.combinations // total)
    means.spins_won, means.bonus_chance = Fraction(sums["spins"], total), Fraction(sums["bonuses"], total)
    means.hit_rate = Fraction(sums["hits"], total)
    return chains


def _read_reel(automaton: Automaton, number: int, strip: Array, chains: Array) -> Array:
    """Each chain after each of the reel's stops: by chain, stop, step and track."""
    reel = FallingReel.at(automaton, strip, np.tile(np.arange(len(strip)), len(chains)))
    onward = chains.repeat(len(strip), axis=0)
    for step in range(steps := chains.shape[1]):
        onward[:, step] = states = automaton.advance(onward[:, step], number, reel.windows)
        if step + 1 < steps:
            reel = reel.fallen(automaton.winning_cells(states, number, reel.windows))
    return onward.reshape(len(chains), len(strip), steps, -1)


def _pay(automaton: Automaton, means: Means, reel: int, chains: Array, ended: Array, times: int) -> None:
    layer = automaton.layers[reel]
    for step in range(chains.shape[1]):
        by_state = np.zeros(len(layer.pays), ended.dtype)
        np.add.at(by_state, chains[:, step].ravel(), ended[:, step].ravel())
        means.add_ended(layer, by_state, times * automaton.rules.step_multiplier(step))


def _cost_of_a_step(tracks: int) -> int:
    return 200 + 12 * tracks
