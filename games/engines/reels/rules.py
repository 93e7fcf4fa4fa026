"""What the rules document of a machine with reel strips says."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from games.sdk import Node, Stakes, Strips, quote, report_repeats

FIELDS = ("rows", "credits", "symbols", "wild", "scatter", "lines", "strips", "cascade", "free_spins", "max_win")

FEWEST_REELS, MOST_REELS, MOST_ROWS = 3, 7, 6
MOST_STOPS = 1000
CASCADING_REELS = 3  # they alone decide whether a cascade goes on
MOST_STEPS = 50
MOST_SPINS = 1000
MOST_PAY = 10**9
MOST_MULTIPLIER = 10**6


@dataclass(frozen=True, slots=True)
class Symbol:
    id: str
    pays: dict[int, int]  # credits, by the length of the run
    name: str
    icon: str


@dataclass(frozen=True, slots=True)
class Scatter:
    symbol: str | None  # None if the machine has none
    pays: dict[int, int]  # stakes, by count
    spins: dict[int, int]

    def award(self, count: int) -> tuple[int, int]:
        """In stakes and in free spins."""
        return _highest_not_above(count, self.pays), _highest_not_above(count, self.spins)


@dataclass(frozen=True, slots=True)
class Buy:
    cost: int  # in stakes
    spins: int


@dataclass(frozen=True, slots=True)
class FreeSpins:
    strips: Strips | None  # None for the base game's
    multiplier: int
    retrigger: bool
    buy: Buy | None


@dataclass(frozen=True, eq=False)
class Rules:
    stakes: Stakes
    rows: int
    credits: int
    symbols: dict[str, Symbol]
    wild: str | None
    wild_multiplier: int
    scatter: Scatter
    lines: tuple[tuple[int, ...], ...] | None  # None for ways
    strips: Strips
    cascade: tuple[int, ...] | None  # its multipliers
    free_spins: FreeSpins | None
    max_win: int

    @property
    def reels(self) -> int:
        return len(self.strips)

    @property
    def free_strips(self) -> Strips:
        return (self.free_spins and self.free_spins.strips) or self.strips

    @property
    def buy(self) -> Buy | None:
        return self.free_spins.buy if self.free_spins else None

    @cached_property
    def paying(self) -> tuple[Symbol, ...]:
        return tuple(symbol for symbol in self.symbols.values() if symbol.pays)

    def step_multiplier(self, step: int) -> int:
        """Steps count from 0."""
        return self.cascade[min(step, len(self.cascade) - 1)] if self.cascade else 1


def read(node: Node, stakes: Stakes) -> Rules:
    rows = node["rows"].integer(1, MOST_ROWS)
    # Where the rows, the ids or the number of strips are themselves wrong, nothing else is measured against them.
    ids = symbol_names(node) or None
    strips = _strips(node["strips"], ids, (FEWEST_REELS, MOST_REELS))
    reels = len(strips) if FEWEST_REELS <= len(strips) <= MOST_REELS else None
    width = (reels, reels) if reels else (FEWEST_REELS, MOST_REELS)
    symbols = [_symbol(each, reels) for each in node["symbols"].items(1)]
    report_repeats([node["symbols"][index]["id"] for index in range(len(symbols))], "Ids must not repeat")
    wild, scatter, lines, cascade = (node[name] for name in ("wild", "scatter", "lines", "cascade"))
    if _is_given(wild):
        wild.fields("symbol", "multiplier")
    if _is_given(scatter):
        scatter.fields("symbol", "pays", "spins")
    if _is_given(cascade):
        cascade.fields("multipliers")
    return Rules(
        stakes=stakes,
        rows=rows,
        credits=node["credits"].integer(1),
        symbols={symbol.id: symbol for symbol in symbols},
        wild=_id(wild["symbol"], ids) or None,
        wild_multiplier=wild["multiplier"].integer(1, MOST_MULTIPLIER),
        scatter=Scatter(
            _id(scatter["symbol"], ids) or None,
            _by_number(scatter["pays"], MOST_REELS * MOST_ROWS, MOST_PAY),
            _by_number(scatter["spins"], MOST_REELS * MOST_ROWS, MOST_SPINS),
        ),
        lines=_lines(lines, width, rows if node["rows"].sound else MOST_ROWS) if _is_given(lines) else None,
        strips=strips,
        cascade=tuple(each.integer(1, MOST_MULTIPLIER) for each in cascade["multipliers"].items(1)) or None,
        free_spins=_free_spins(node["free_spins"], ids, width) if _is_given(node["free_spins"]) else None,
        max_win=node["max_win"].integer(1),
    )


def symbol_names(document: Node) -> dict[str, str]:
    """By id, even if the rest of the document is wrong."""
    entries = document["symbols"].value
    symbols = [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []
    return {each["id"]: str(each.get("name", each["id"])) for each in symbols if isinstance(each.get("id"), str)}


def _is_given(node: Node) -> bool:
    return node.present and node.value is not None


def _id(node: Node, ids: Collection[str] | None) -> str:
    if (text := node.text()) and ids and text not in ids:
        node.report(f"No symbol has the id {quote(text)}.")
    return text


def _strips(node: Node, ids: Collection[str] | None, width: tuple[int, int]) -> Strips:
    return tuple(tuple(_id(stop, ids) for stop in strip.items(1, MOST_STOPS)) for strip in node.items(*width))


def _lines(node: Node, width: tuple[int, int], rows: int) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(row.integer(0, rows - 1) for row in line.items(*width)) for line in node.items(1))


def _symbol(node: Node, reels: int | None) -> Symbol:
    node.fields("id", "pays", optional=("name", "icon"))
    pays = _by_number(node["pays"], reels or MOST_REELS, MOST_PAY)
    if pays and reels and (missing := [str(length) for length in range(min(pays), reels + 1) if length not in pays]):
        node["pays"].report(f"Must go on from its shortest run up to {reels}, but has no {' or '.join(missing)}.")
    symbol_id = node["id"].text()
    return Symbol(symbol_id, pays, node["name"].text() or symbol_id, node["icon"].text())


def _by_number(node: Node, highest_key: int, most: int) -> dict[int, int]:
    keys, found = {str(number): number for number in range(1, highest_key + 1)}, {}
    for key, value in node.entries(least=0):
        if key in keys:
            found[keys[key]] = value.integer(1, most)
        else:
            value.report(f"A key here must be a whole number from 1 to {highest_key}.")
    return dict(sorted(found.items()))


def _free_spins(node: Node, ids: Collection[str] | None, width: tuple[int, int]) -> FreeSpins:
    node.fields("strips", "multiplier", "retrigger", "buy")
    if can_buy := _is_given(buy := node["buy"]):
        buy.fields("cost", "spins")
    return FreeSpins(
        strips=_strips(node["strips"], ids, width) if _is_given(node["strips"]) else None,
        multiplier=node["multiplier"].integer(1, MOST_MULTIPLIER),
        retrigger=node["retrigger"].boolean(),
        buy=Buy(buy["cost"].integer(1), buy["spins"].integer(1, MOST_SPINS)) if can_buy else None,
    )


def _highest_not_above(count: int, rising: dict[int, int]) -> int:
    return next((rising[key] for key in reversed(rising) if key <= count), 0)
