"""What a line wins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb
from operator import itemgetter
from weakref import WeakKeyDictionary

from games.engines.slots.rules import SHORTEST_RUN, WILD, Jackpot, Rules, Symbol


@dataclass(frozen=True, slots=True)
class Run:
    symbol: str
    length: int
    wilds: int
    line_bets: int
    jackpot: str | None


def run_of(rules: Rules, symbol: Symbol, length: int, wilds: int) -> Run:
    if length < SHORTEST_RUN:
        return Run(symbol.id, length, wilds, 0, None)
    labels = rules.jackpots if symbol is rules.symbols[0] else ()
    jackpot = next((each.name for each in labels if each.length == length and each.min_wilds <= wilds), None)
    return Run(symbol.id, length, wilds, symbol.pays[length] * rules.wild.factor(wilds), jackpot)


def winning_runs(rules: Rules) -> Iterator[Run]:
    """Every run that can win. Wilds alone make a run only if they fill the line, and it is then the top symbol's."""
    for symbol, length in product(rules.symbols, range(SHORTEST_RUN, rules.reels + 1)):
        fills_line = symbol is rules.symbols[0] and length == rules.reels
        yield from (run_of(rules, symbol, length, wilds) for wilds in range(length + fills_line))


def ways_to_make_runs(rules: Rules, chances_to_stick: int) -> tuple[dict[Run, int], int]:
    """Count the ways in which one line can make each winning run, and the ways in which it can be drawn at all.

    A cell is wild if any of its last `chances_to_stick` draws was. Counting in whole numbers over one
    denominator keeps this quick when that has thousands of digits.
    """
    total, plain = sum(rules.weights), sum(rules.weights) - rules.wild.weight
    ways = total**chances_to_stick
    wild = ways - plain**chances_to_stick
    of_symbol = {symbol.id: symbol.weight * plain ** (chances_to_stick - 1) for symbol in rules.symbols}

    def ways_to_make(run: Run) -> int:
        same, beyond = of_symbol[run.symbol], rules.reels - run.length
        ending = (ways - wild - same) * ways ** (beyond - 1) if beyond else 1
        return int(comb(run.length, run.wilds) * wild**run.wilds * same ** (run.length - run.wilds) * ending)

    return {run: ways_to_make(run) for run in winning_runs(rules)}, ways**rules.reels


def jackpot_line_bets(rules: Rules, jackpot: Jackpot) -> int:
    return run_of(rules, rules.symbols[0], jackpot.length, jackpot.min_wilds).line_bets


def jackpot_after_cap(rules: Rules, jackpot: Jackpot) -> int:
    """Return the line bets that a jackpot really pays, which is what players are shown."""
    return min(jackpot_line_bets(rules, jackpot), rules.max_win * len(rules.lines))


def jackpot_values(rules: Rules, stake: int) -> dict[str, int]:
    return {each.name: jackpot_after_cap(rules, each) * stake // len(rules.lines) for each in rules.jackpots}


class LineReader:
    """Reads the lines of a grid whose cells are listed reel by reel."""

    def __init__(self, rules: Rules) -> None:
        self._top_symbol = rules.symbols[0].id
        self._runs = {(run.symbol, run.length, run.wilds): run for run in winning_runs(rules)}
        places = [[reel * rules.rows + row for reel, row in enumerate(line)] for line in rules.lines]
        self._lines = [
            (number, itemgetter(*each[:SHORTEST_RUN]), itemgetter(*each)) for number, each in enumerate(places)
        ]
        self._winning_starts = {
            start for each in rules.symbols for start in product((each.id, WILD), repeat=SHORTEST_RUN)
        }

    def wins(self, cells: Sequence[str]) -> list[tuple[int, Run]]:
        # Nearly every line is ruled out by its first three cells.
        starts = self._winning_starts
        return [(number, self.run(line(cells))) for number, start, line in self._lines if start(cells) in starts]

    def run(self, line: Sequence[str]) -> Run:
        symbol, length = None, 0
        for cell in line:
            if cell != WILD and cell != (symbol := symbol or cell):
                break
            length += 1
        symbol, wilds = symbol or self._top_symbol, line[:length].count(WILD)
        return self._runs.get((symbol, length, wilds)) or Run(symbol, length, wilds, 0, None)


_readers: WeakKeyDictionary[Rules, LineReader] = WeakKeyDictionary()


def reader_for(rules: Rules) -> LineReader:
    """Return the reader of these rules. It is kept for as long as they are, however many machines there are."""
    return _readers.get(rules) or _readers.setdefault(rules, LineReader(rules))
