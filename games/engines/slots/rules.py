"""What a slot machine's rules document says."""

from dataclasses import dataclass

from games.sdk import MAX_ITEMS, Node, Stakes

FIELDS = ("reels", "rows", "symbols", "wild", "lines", "jackpots", "bonus_reel", "free_spins", "max_win")

WILD = "wild"
SHORTEST_RUN = 3
WINDOWS = 3
CASES = 3
MOST_REELS = 8
MOST_SPINS = 100


@dataclass(frozen=True, slots=True)
class Symbol:
    id: str
    weight: int
    pays: dict[int, int]  # line bets, by the length of the run
    label: str
    icon: str = ""


@dataclass(frozen=True, slots=True)
class Wild:
    weight: int
    multiplier: int
    cap: int

    def factor(self, wilds: int) -> int:
        return min(int(self.multiplier**wilds), self.cap)


@dataclass(frozen=True, slots=True)
class Jackpot:
    name: str
    length: int
    min_wilds: int


@dataclass(frozen=True, slots=True)
class FreeSpins:
    cases: tuple[int, ...]
    start: int
    step: int
    max: int
    sticky_wilds: bool
    extra_spins: int
    max_spins: int

    def multiplier(self, spin: int) -> int:
        """Spins count from 0."""
        return min(self.start + self.step * spin, self.max)

    def after_scatters(self, awarded: int) -> int:
        return min(awarded + self.extra_spins, self.max_spins)

    @property
    def longest(self) -> int:
        return self.max_spins if self.extra_spins else min(max(self.cases, default=0), self.max_spins)


@dataclass(frozen=True, eq=False)
class Rules:
    stakes: Stakes
    reels: int
    rows: int
    symbols: tuple[Symbol, ...]  # highest first
    wild: Wild
    lines: tuple[tuple[int, ...], ...]
    jackpots: tuple[Jackpot, ...]
    scatter: int
    blank: int
    free_spins: FreeSpins
    max_win: int

    @property
    def weights(self) -> list[int]:
        return [*(symbol.weight for symbol in self.symbols), self.wild.weight]


def read(node: Node, stakes: Stakes) -> Rules:
    reels, rows = node["reels"].integer(SHORTEST_RUN, MOST_REELS), node["rows"].integer(1, 8)
    # Where `reels` or `rows` is itself wrong, nothing else is measured against it.
    width = (reels, reels) if node["reels"].sound else (SHORTEST_RUN, MOST_REELS)
    lowest_row = rows - 1 if node["rows"].sound else MAX_ITEMS
    wild, bonus_reel = node["wild"], node["bonus_reel"]
    wild.fields("weight", "multiplier", "cap")
    bonus_reel.fields("scatter", "blank")
    return Rules(
        stakes=stakes,
        reels=reels,
        rows=rows,
        symbols=tuple(_symbol(each, *width) for each in node["symbols"].items(1, 20)),
        wild=Wild(wild["weight"].integer(1), wild["multiplier"].integer(1), wild["cap"].integer(1)),
        lines=tuple(tuple(row.integer(0, lowest_row) for row in line.items(*width)) for line in node["lines"].items(1)),
        jackpots=tuple(_jackpot(each, width[1]) for each in node["jackpots"].items()),
        scatter=bonus_reel["scatter"].integer(1),
        blank=bonus_reel["blank"].integer(1),
        free_spins=_free_spins(node["free_spins"]),
        max_win=node["max_win"].integer(100),
    )


def _symbol(node: Node, fewest_reels: int, most_reels: int) -> Symbol:
    node.fields("id", "weight", "pays", optional=("name", "icon"))
    lengths = [str(length) for length in range(SHORTEST_RUN, most_reels + 1)]
    required = fewest_reels - SHORTEST_RUN + 1
    node["pays"].fields(*lengths[:required], optional=tuple(lengths[required:]))
    pays = {int(length): node["pays"][length].integer(1) for length in lengths}
    return Symbol(
        node["id"].text(),
        node["weight"].integer(1),
        pays,
        node.label(),
        node["icon"].value if node["icon"].sound else "",
    )


def _jackpot(node: Node, reels: int) -> Jackpot:
    node.fields("name", "length", "min_wilds")
    length = node["length"].integer(SHORTEST_RUN, reels)
    return Jackpot(node["name"].text(), length, node["min_wilds"].integer(0, length if node["length"].sound else reels))


def _free_spins(node: Node) -> FreeSpins:
    node.fields("cases", "multiplier", "sticky_wilds", "extra_spins", "max_spins")
    multiplier, sticky_wilds = node["multiplier"], node["sticky_wilds"].boolean()
    multiplier.fields("start", "step", "max")
    return FreeSpins(
        cases=tuple(case.integer(1) for case in node["cases"].items(CASES, CASES)),
        start=multiplier["start"].integer(1),
        step=multiplier["step"].integer(),
        max=multiplier["max"].integer(1),
        sticky_wilds=sticky_wilds,
        extra_spins=node["extra_spins"].integer(0, MAX_ITEMS),
        max_spins=node["max_spins"].integer(1, 40 if sticky_wilds else MOST_SPINS),
    )
