"""What a line wins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from operator import itemgetter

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


def jackpot_line_bets(rules: Rules, jackpot: Jackpot) -> int:
    return run_of(rules, rules.symbols[0], jackpot.length, jackpot.min_wilds).line_bets


def jackpot_values(rules: Rules, stake: int) -> dict[str, int]:
    return {each.name: jackpot_line_bets(rules, each) * stake // len(rules.lines) for each in rules.jackpots}


class LineReader:
    """Reads the lines of a grid whose cells are listed reel by reel."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._symbols = {symbol.id: symbol for symbol in rules.symbols}
        self._runs = {(run.symbol, run.length, run.wilds): run for run in winning_runs(rules)}
        places = [[reel * rules.rows + row for reel, row in enumerate(line)] for line in rules.lines]
        self._lines = [
            (number, itemgetter(*each[:SHORTEST_RUN]), itemgetter(*each)) for number, each in enumerate(places)
        ]
        self._winning_starts = {start for name in self._symbols for start in product((name, WILD), repeat=SHORTEST_RUN)}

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
        symbol, wilds = symbol or self._rules.symbols[0].id, line[:length].count(WILD)
        return self._runs.get((symbol, length, wilds)) or run_of(self._rules, self._symbols[symbol], length, wilds)


reader_for = lru_cache(maxsize=256)(LineReader)
