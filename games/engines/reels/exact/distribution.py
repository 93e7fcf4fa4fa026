"""How many combinations of stops give each win, on a machine without cascades.

It is built reel by reel. A *pattern* is the state of every track. Combinations that have the same pattern, have won the
same and show as many scatters go on alike, so they are counted together.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton
from games.engines.reels.exact.budget import ONE_MINUTE, Budget
from games.sdk import NoPrice, Strips

# A key holds a pattern's number, credits and scatters in one integer, so that the last two can be added at once.
SCATTER_BITS, CREDIT_BITS = 6, 35
_WON_BITS = SCATTER_BITS + CREDIT_BITS
_WON = (1 << _WON_BITS) - 1

# These bound the memory.
KEYS_AT_A_TIME, PATTERNS_AT_A_TIME = 500_000, 1000
MOST_KEYS, MOST_PATTERNS = 10_000_000, 2_000_000

_COST_OF_A_TRACK, _COST_OF_A_MOVE, _COST_OF_A_KEY, _COST_OF_A_RESULT = 3, 80, 70, 5000
_TOO_MANY_PATTERNS = "too many different sets of runs can be going at once"
_TOO_MANY_WINS = "its spins can win too many different amounts"

Counted = tuple[Array, Array]  # keys in order, and how many combinations have each


def distribution(
    automaton: Automaton, strips: Strips, budget: Budget, *, only_losses: bool = False
) -> Iterator[tuple[int, int, int]]:
    """Credits, scatters, and the combinations that give just those. It is far quicker for no credits alone."""
    if int(max(layer.credits.max() for layer in automaton.layers)) * automaton.tracks >> CREDIT_BITS:
        raise NoPrice(f"Its best run, on every line or for every symbol, must pay under {2**CREDIT_BITS:,} credits.")
    patterns, counted = automaton.start, (np.zeros(1, np.int64), np.ones(1, np.int64))
    lengths, cost_of_a_stop = list(map(len, strips)), _COST_OF_A_TRACK * automaton.tracks + _COST_OF_A_MOVE
    for reel, strip in enumerate(strips):
        budget.spend(len(patterns) * len(strip) * cost_of_a_stop, _TOO_MANY_PATTERNS)
        moves = _Moves(automaton, reel, automaton.windows(automaton.numbered(strip)), only_losses=only_losses)
        # Looking two reels ahead brings a refusal before most of the work.
        counted = _read_reel(moves, patterns, counted, budget, sum(lengths[reel + 1 : reel + 3]) * cost_of_a_stop)
        patterns = moves.patterns()
    keys, combinations = counted
    budget.spend(len(keys) * _COST_OF_A_RESULT, _TOO_MANY_WINS)
    scatters = keys & ((1 << SCATTER_BITS) - 1)
    return zip((keys >> SCATTER_BITS).tolist(), scatters.tolist(), combinations.tolist(), strict=True)


def _read_reel(moves: "_Moves", patterns: Array, counted: Counted, budget: Budget, cost_to_come: int) -> Counted:
    """`cost_to_come` is what each new pattern will cost at later reels."""
    keys, combinations = counted
    firsts = np.searchsorted(keys >> _WON_BITS, np.arange(len(patterns) + 1))
    parts: list[Counted] = []
    for start in range(0, len(patterns), PATTERNS_AT_A_TIME):
        onward = moves.from_patterns(patterns[start : start + PATTERNS_AT_A_TIME])
        budget.require(len(moves.numbers) * max(cost_to_come, ONE_MINUTE // MOST_PATTERNS), _TOO_MANY_PATTERNS)
        held = slice(firsts[start], firsts[min(start + PATTERNS_AT_A_TIME, len(patterns))])
        for part in _joined(keys[held] - (start << _WON_BITS), combinations[held], onward, budget):
            parts.append(part)
            if sum(len(each) for each, _ in parts[1:]) > max(len(parts[0][0]), KEYS_AT_A_TIME):
                parts = [_merged(parts, budget)]
    return _merged(parts, budget)


class _Moves:
    """Where one reel's stops take a pattern. It numbers the new patterns as it meets them."""

    def __init__(self, automaton: Automaton, reel: int, windows: Array, *, only_losses: bool) -> None:
        layer, following = automaton.layers[reel : reel + 2]
        self._is_last, self._only_losses = reel + 1 == automaton.rules.reels, only_losses
        won = np.where(layer.next == 0, layer.credits[:, None], 0)
        if self._is_last or only_losses:
            won = won + following.credits[layer.next]
        inputs = automaton.inputs(reel, windows).T
        self._next, self._won = ([table.take(each, axis=1) for each in inputs] for table in (layer.next, won))
        self._scatters = automaton.scatters(windows).sum(axis=1)
        self._alike, self._type = automaton.alike_after(reel), automaton.start.dtype
        self._row = np.dtype((np.bytes_, automaton.start.nbytes))  # which drops the zeros at its end
        self.numbers: defaultdict[bytes, int] = defaultdict(count(1).__next__, {b"": 0})

    def patterns(self) -> Array:
        return np.array(list(self.numbers), self._row).view(self._type).reshape(len(self.numbers), -1)

    def from_patterns(self, patterns: Array) -> tuple[Array, Array, Array]:
        """Each different move: the index of the pattern that it leaves, its key, and how many stops make it."""
        won = np.zeros((len(patterns), len(self._scatters)), np.int64)
        for table, states in zip(self._won, patterns.T, strict=True):
            running = np.flatnonzero(states)
            won[running] += table.take(states[running], axis=0)
        keys = won << SCATTER_BITS | self._scatters
        if not self._is_last:
            keys |= self._numbered(patterns, wanted=won == 0 if self._only_losses else True) << _WON_BITS
        if self._only_losses:
            keys[won != 0] = -1
        keys.sort(axis=1)
        is_first = np.ones(keys.shape, bool)
        is_first[:, 1:] = keys[:, 1:] != keys[:, :-1]
        firsts = np.flatnonzero(is_first)
        stops, different = np.diff(firsts, append=keys.size), keys.take(firsts)
        kept = different >= 0
        return firsts[kept] // keys.shape[1], different[kept], stops[kept]

    def _numbered(self, patterns: Array, wanted: Array | bool) -> Array:
        onward = np.stack([table.take(states, axis=0) for table, states in zip(self._next, patterns.T, strict=True)])
        is_running = onward.any(axis=0) & wanted
        met: defaultdict[bytes, int] = defaultdict(count().__next__)
        order = self._look_up(met, onward[:, is_running].T)
        different = np.array(list(met), self._row).view(self._type).reshape(-1, len(onward))
        for tracks in self._alike:
            different[:, tracks] = np.sort(different[:, tracks], axis=1)
        numbers = np.zeros(is_running.shape, np.int64)
        numbers[is_running] = self._look_up(self.numbers, different).take(order)
        return numbers

    def _look_up(self, numbers: defaultdict[bytes, int], patterns: Array) -> Array:
        rows: list[Any] = np.ascontiguousarray(patterns).view(self._row).ravel().tolist()
        return np.fromiter(map(numbers.__getitem__, rows), np.int64, len(rows))


def _joined(keys: Array, combinations: Array, moves: tuple[Array, Array, Array], budget: Budget) -> Iterator[Counted]:
    """Every key with every move from its pattern, in parts."""
    leaves, move_keys, stops = moves
    first, beyond = (np.searchsorted(leaves, keys >> _WON_BITS, side=side) for side in ("left", "right"))
    ends = np.cumsum(sizes := beyond - first)
    total = int(sizes.sum())
    budget.spend(total * _COST_OF_A_KEY, _TOO_MANY_WINS)
    for start, stop in pairwise([0, *np.searchsorted(ends, range(KEYS_AT_A_TIME, total, KEYS_AT_A_TIME)), len(keys)]):
        which = np.repeat(np.arange(start, stop), sizes[start:stop])
        move = np.arange(len(which)) + (ends[start - 1] if start else 0) + (beyond - ends).take(which)
        yield _summed((keys.take(which) & _WON) + move_keys.take(move), combinations.take(which) * stops.take(move))


def _merged(parts: list[Counted], budget: Budget) -> Counted:
    keys, combinations = map(np.concatenate, zip(*parts, strict=True))
    budget.require(len(keys) * (ONE_MINUTE // MOST_KEYS), _TOO_MANY_WINS)
    budget.spend(len(keys) * _COST_OF_A_KEY, _TOO_MANY_WINS)
    return _summed(keys, combinations)


def _summed(keys: Array, combinations: Array) -> Counted:
    order = np.argsort(keys)
    keys = keys.take(order)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys.take(firsts), np.add.reduceat(combinations.take(order), firsts)
