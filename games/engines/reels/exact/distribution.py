"""How many combinations of stops give each win, on a machine without cascades.

It is built reel by reel. A *pattern* is the state of every track. Combinations that have the same pattern, have won the
same and show as many scatters go on alike, so they are counted together.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton
from games.engines.reels.exact.budget import ONE_MINUTE, Budget, TooLarge
from games.engines.reels.exact.counts import CREDIT_BITS, SCATTER_BITS, WON_BITS, Counted, Moves, Tally
from games.sdk import Strips

MOVES_AT_A_TIME, MOST_PATTERNS = 100_000, 2_000_000  # these bound the memory

_COST_OF_A_TRACK, _COST_OF_A_MOVE = 3, 80
_TOO_MANY_PATTERNS = "too many different sets of runs can be going at once"


def distribution(
    automaton: Automaton, strips: Strips, budget: Budget, *, only_losses: bool = False
) -> Iterator[tuple[int, int, int]]:
    """Return each result of a spin: its credits, its scatters, and how many combinations of stops give just those.

    With `only_losses`, it returns only the results of no credits, which is far quicker.
    """
    if int(max(layer.credits.max() for layer in automaton.layers)) * automaton.tracks >> CREDIT_BITS:
        raise TooLarge(f"Its best run, on every line or for every symbol, pays {2**CREDIT_BITS:,} credits or more.")
    patterns, counted = automaton.start, Counted(np.zeros(1, np.int64), np.ones(1, automaton.count_type(strips)))
    reels = [_Reel(automaton, number, strip, only_losses=only_losses) for number, strip in enumerate(strips)]
    for number, reel in enumerate(reels):
        budget.spend(len(patterns) * reel.cost_of_a_pattern, _TOO_MANY_PATTERNS)
        # Looking two reels ahead gives up on a machine that is too large before most of the work.
        cost_to_come = sum(later.cost_of_a_pattern for later in reels[number + 1 : number + 3])
        counted = _read_reel(reel, patterns, counted, budget, cost_to_come)
        patterns = reel.patterns()
    return counted.results(budget)


def _read_reel(reel: "_Reel", patterns: Array, counted: Counted, budget: Budget, cost_to_come: int) -> Counted:
    """Count the keys after one more reel. `cost_to_come` is what each new pattern will cost at later reels."""
    tally, size = Tally(budget), MOVES_AT_A_TIME // reel.different_windows
    for start in range(0, len(patterns), size):
        moves = reel.moves_from(part := patterns[start : start + size])
        budget.require(len(reel.numbers) * max(cost_to_come, ONE_MINUTE // MOST_PATTERNS), _TOO_MANY_PATTERNS)
        tally.add_joined(counted.with_runs(np.arange(start, start + len(part))), moves)
    return tally.merged()


class _Reel:
    """Where one reel's stops take a pattern. It numbers the new patterns as it meets them."""

    def __init__(self, automaton: Automaton, reel: int, strip: tuple[str, ...], *, only_losses: bool) -> None:
        windows, self._stops = _different_windows(automaton, reel, strip)
        self.different_windows = len(windows)
        self.cost_of_a_pattern = len(windows) * (_COST_OF_A_TRACK * automaton.tracks + _COST_OF_A_MOVE)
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

    def moves_from(self, patterns: Array) -> Moves:
        won = np.zeros((len(patterns), len(self._scatters)), np.int64)
        for table, states in zip(self._won, patterns.T, strict=True):
            running = np.flatnonzero(states)
            won[running] += table.take(states[running], axis=0)
        keys = won << SCATTER_BITS | self._scatters
        if not self._is_last:
            keys |= self._numbered(patterns, wanted=won == 0 if self._only_losses else True) << WON_BITS
        if self._only_losses:
            keys[won != 0] = -1
        return Moves.of(keys, self._stops)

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


def _different_windows(automaton: Automaton, reel: int, strip: tuple[str, ...]) -> tuple[Array, Array]:
    """Return one of each set of windows that the tracks read alike, and how many stops show a window of that set."""
    windows = automaton.windows(automaton.numbered(strip))
    as_read = np.column_stack([automaton.inputs(reel, windows), automaton.scatters(windows).sum(axis=1)])
    rows = as_read.astype(np.uint8, order="C").view(f"S{as_read.shape[1]}").ravel()
    _, firsts, stops = np.unique(rows, return_index=True, return_counts=True)
    return windows[firsts], stops
