"""The exact variance of a slot machine's spin, before its cap.

Two lines are alike, and independent but for the cells that they share. So the mean of their product is the mean,
over those cells, of the square of what one line can then expect.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from operator import eq

from games.engines.slots.lines import winning_runs
from games.engines.slots.rules import WILD, Rules

Runs = Mapping[tuple[str | None, int], int]
"""The weight of each run that is still going, by its symbol (None for wilds alone) and its wilds."""


def mean_square_of_spin(rules: Rules) -> Fraction:
    """In stakes."""
    # How many pairs of lines there are, by the reels on which they read the same cell.
    overlaps = Counter(tuple(map(eq, one, other)) for one, other in product(rules.lines, repeat=2))
    total, top = sum(rules.weights), rules.symbols[0].id
    every_cell = {symbol.id: symbol.weight for symbol in rules.symbols} | {WILD: rules.wild.weight}
    pays = {(run.symbol, run.length, run.wilds): run.line_bets for run in winning_runs(rules)}

    def worth(runs: Runs, length: int) -> int:
        return sum(weight * pays.get((symbol or top, length, wilds), 0) for (symbol, wilds), weight in runs.items())

    def read(runs: Runs, won: int, reel: int, cells: Mapping[str, int], of: int) -> tuple[Runs, int]:
        """One more cell, which is each of these with its weight, out of `of`."""
        longer, wild = defaultdict[tuple[str | None, int], int](int), cells.get(WILD, 0)
        won *= of
        for (symbol, wilds), weight in runs.items():
            if wild:
                longer[symbol, wilds + 1] += weight * wild
            for cell in (symbol,) if symbol else cells.keys() - {WILD}:
                if cell in cells:
                    longer[cell, wilds] += weight * cells[cell]
            if symbol:
                won += weight * (of - wild - cells.get(symbol, 0)) * pays.get((symbol, reel, wilds), 0)
        return longer, won

    @cache
    def pairs_with(start: tuple[bool, ...]) -> int:
        return sum(pairs for overlap, pairs in overlaps.items() if overlap[: len(start)] == start)

    def squares(runs: Runs, won: int, shared: tuple[bool, ...]) -> int:
        """Summed over the pairs whose overlap begins so, and out of `total` squared for each reel."""
        reel = len(shared)
        if reel == rules.reels or not runs:
            return int(pairs_with(shared) * (won + worth(runs, reel)) ** 2 * total ** (2 * (rules.reels - reel)))
        found = 0
        if pairs_with(apart := (*shared, False)):
            found += squares(*read(runs, won, reel, every_cell, total), apart)
        if pairs_with(together := (*shared, True)):
            running = {symbol for symbol, _ in runs}
            cells = {cell: weight for cell, weight in every_cell.items() if cell == WILD or running & {cell, None}}
            for cell, weight in (cells | {"": total - sum(cells.values())}).items():  # the last ends every run
                found += weight and total * weight * squares(*read(runs, won, reel, {cell: 1}, 1), together)
        return found

    return Fraction(squares({(None, 0): 1}, 0, ()), total ** (2 * rules.reels) * len(rules.lines) ** 2)
