"""What a grid wins on its lines or ways."""

from collections.abc import Iterator, Sequence
from math import prod
from operator import getitem
from typing import NamedTuple
from weakref import WeakKeyDictionary, proxy

from games.engines.reels.rules import Rules

Grid = tuple[tuple[str, ...], ...]


class Pay(NamedTuple):
    symbol: str
    length: int
    credits: int


class Run(NamedTuple):
    """The start of a line, unbroken so far."""

    length: int = 0
    leading_wilds: int = 0
    symbol: str | None = None  # the first that is not wild
    has_wild: bool = False

    def extended(self, rules: Rules, cell: str) -> "Run | None":
        if cell == rules.wild:
            return Run(self.length + 1, self.leading_wilds + (self.symbol is None), self.symbol, True)
        if self.symbol in (None, cell) and rules.symbols[cell].pays:
            return Run(self.length + 1, self.leading_wilds, cell, self.has_wild)
        return None

    def pay(self, rules: Rules) -> Pay | None:
        """If it ends here."""
        as_wilds = rules.symbols[rules.wild].pays.get(self.leading_wilds, 0) if rules.wild else 0
        if self.symbol and (credits := rules.symbols[self.symbol].pays.get(self.length, 0)):
            credits *= rules.wild_multiplier if self.has_wild else 1
            if credits >= as_wilds:
                return Pay(self.symbol, self.length, credits)
        return Pay(rules.wild, self.leading_wilds, as_wilds) if rules.wild and as_wilds else None


class Found(NamedTuple):
    pay: Pay  # for each way
    line: int | None
    ways: int

    def cells(self, rules: Rules, grid: Grid) -> Iterator[tuple[int, int]]:
        """As (reel, row)."""
        if rules.lines and self.line is not None:
            return enumerate(rules.lines[self.line][: self.pay.length])
        cells = ((reel, row) for reel in range(self.pay.length) for row in range(rules.rows))
        return ((reel, row) for reel, row in cells if grid[reel][row] in (self.pay.symbol, rules.wild))


def wins_of(rules: Rules, grid: Grid) -> list[Found]:
    if rules.lines is None:
        return list(_ways(rules, grid))
    (first, second, third), may_win = grid[:3], _starts.get(rules) or _starts.setdefault(rules, _Starts(rules))
    pays = (
        (number, _line_pay(rules, map(getitem, grid, line)))
        for number, line in enumerate(rules.lines)
        if may_win[first[line[0]], second[line[1]], third[line[2]]]
    )
    return [Found(pay, number, 1) for number, pay in pays if pay]


class _Starts(dict[tuple[str, ...], bool]):
    """Remembers whether a line that starts with three given cells may win. Nearly every line is ruled out so."""

    def __init__(self, rules: Rules) -> None:
        self._rules: Rules = proxy(rules)  # weak, so that this is forgotten along with the rules

    def __missing__(self, start: tuple[str, ...]) -> bool:
        run = _run(self._rules, iter(start))
        may_win = run.length == len(start) or run.pay(self._rules) is not None
        if len(self) < _MOST_STARTS:
            self[start] = may_win
        return may_win


_MOST_STARTS = 2**15  # of one machine, which is every start of 32 symbols
_starts: WeakKeyDictionary[Rules, _Starts] = WeakKeyDictionary()


def _line_pay(rules: Rules, cells: Iterator[str]) -> Pay | None:
    return _run(rules, cells).pay(rules)


def _run(rules: Rules, cells: Iterator[str]) -> Run:
    run = Run()
    for cell in cells:
        if not (longer := run.extended(rules, cell)):
            break
        run = longer
    return run


def _ways(rules: Rules, grid: Grid) -> Iterator[Found]:
    for symbol in rules.paying:
        if symbol.id in grid[0]:  # where there is no wild
            shown = list(_shown(rules, symbol.id, grid))
            if credits := symbol.pays.get(len(shown)):
                yield Found(Pay(symbol.id, len(shown), credits), None, prod(shown))


def _shown(rules: Rules, symbol: str, grid: Sequence[Sequence[str]]) -> Iterator[int]:
    for window in grid:
        if not (count := window.count(symbol) + window.count(rules.wild)):
            return
        yield count
