"""Lines and ways as one finite automaton, which reads the reels from left to right.

It has a track for each line or, with ways, for each paying symbol. A track's state is its run so far, or 0 once that
has ended. At each reel a track reads one input: the symbol on its line, or how many cells show its symbol or a wild.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from games.engines.reels.rules import Rules
from games.engines.reels.wins import Pay, Run
from games.sdk import Strips

Array = NDArray[Any]
S = TypeVar("S", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Layer:
    """The states that a track can be in after some number of reels."""

    pays: list[Pay | None]  # if its run ends there
    credits: Array
    next: Array  # by state and input. It is empty after the last reel


class Automaton:
    """It depends on the paytable alone, so it serves any strips."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._numbers = {symbol: number for number, symbol in enumerate(rules.symbols)}
        if rules.lines:
            self._rows = np.array(rules.lines).T  # by reel and line
            self.layers = _line_layers(rules)
            start = [1] * len(rules.lines)
        else:
            counts_as = [[cell in (symbol.id, rules.wild) for symbol in rules.paying] for cell in rules.symbols]
            self._counts_as = np.array(counts_as, np.uint8)  # by cell and track
            self.layers = _ways_layers(rules)
            start = list(range(1, len(rules.paying) + 1))
        self.start = np.array([start], self.layers[0].next.dtype)
        self.tracks = len(start)

    def count_type(self, strips: Strips) -> type:
        """Return a type that can count these strips' combinations of stops, on every track, without overflowing."""
        return np.int64 if prod(map(len, strips)) * self.tracks < 2**63 else object

    def numbered(self, strip: Sequence[str]) -> Array:
        return np.array([self._numbers[symbol] for symbol in strip], np.uint8)

    def windows(self, strip: Array) -> Array:
        """By stop and row."""
        return strip.take(np.arange(len(strip))[:, None] + np.arange(self.rules.rows), mode="wrap")

    def scatters(self, windows: Array) -> Array:
        """Which cells show one."""
        return np.asarray(windows == self._numbers.get(self.rules.scatter.symbol or "", len(self._numbers)))

    def inputs(self, reel: int, windows: Array) -> Array:
        """For each track, in place of the windows' rows."""
        if self.rules.lines:
            return np.asarray(windows.take(self._rows[reel], axis=-1))
        return np.asarray(sum(self._counts_as.take(windows[..., row], axis=0) for row in range(self.rules.rows)))

    def advance(self, states: Array, reel: int, windows: Array) -> Array:
        table = self.layers[reel].next
        return np.asarray(table.take(states.astype(np.int32) * table.shape[1] + self.inputs(reel, windows)))

    def winning_cells(self, states: Array, reel: int, windows: Array) -> Array:
        """Those that belong to a run which has not ended."""
        is_running = states != 0
        if self.rules.lines:
            on_row = self._rows[reel][:, None] == np.arange(self.rules.rows)
            return np.asarray(is_running.astype(np.float32) @ on_row.astype(np.float32) > 0)
        return np.asarray(np.einsum("nrt,nt->nr", self._counts_as.take(windows, axis=0), is_running) > 0)

    def alike_after(self, reel: int) -> list[list[int]]:
        """Groups of lines that go on along the same rows, so that it no longer matters which is in which state."""
        groups: dict[tuple[int, ...], list[int]] = {}
        for track, line in enumerate(self.rules.lines or ()):
            groups.setdefault(line[reel + 1 :], []).append(track)
        return [tracks for tracks in groups.values() if len(tracks) > 1]


def _line_layers(rules: Rules) -> list[Layer]:
    def prospects(run: Run) -> Hashable:
        """Runs with the same are one state."""
        if run.symbol is None:
            return run
        lengths, wilds = range(run.length, rules.reels + 1), (run.has_wild, True)
        return run.symbol, *(run._replace(length=n, has_wild=wild).pay(rules) for n in lengths for wild in wilds)

    cells = list(rules.symbols)
    return _layers(
        rules, [Run()], lambda run: [run.extended(rules, cell) for cell in cells], lambda run: run.pay(rules), prospects
    )


def _ways_layers(rules: Rules) -> list[Layer]:
    def extended(run: tuple[str, int, int]) -> list[tuple[str, int, int] | None]:
        symbol, length, ways = run
        return [(symbol, length + 1, ways * shown) if shown else None for shown in range(rules.rows + 1)]

    def pay(run: tuple[str, int, int]) -> Pay | None:
        symbol, length, ways = run
        credits = rules.symbols[symbol].pays.get(length)
        return Pay(symbol, length, credits * ways) if credits else None

    return _layers(rules, [(symbol.id, 0, 1) for symbol in rules.paying], extended, pay, lambda run: run)


def _layers(
    rules: Rules,
    runs: list[S],
    extended: Callable[[S], Sequence[S | None]],
    pay: Callable[[S], Pay | None],
    identity: Callable[[S], Hashable],
) -> list[Layer]:
    found = []
    for _ in range(rules.reels):
        states: dict[Hashable, tuple[int, S]] = {}
        table = [
            [states.setdefault(identity(each), (len(states) + 1, each))[0] if each else 0 for each in extended(run)]
            for run in runs
        ]
        found.append(([None, *map(pay, runs)], [[0] * len(table[0]), *table]))
        runs = [run for _, run in states.values()]
    found.append(([None, *map(pay, runs)], []))
    state_type = np.min_scalar_type(max(len(pays) for pays, _ in found))
    return [
        Layer(pays, np.array([each.credits if each else 0 for each in pays], np.int64), np.array(table, state_type))
        for pays, table in found
    ]
