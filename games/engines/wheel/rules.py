"""What a wheel's rules document says."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from games.sdk import MAX_ITEMS, Node, Stakes, quote

FIELDS = ("segments", "spots", "respins", "top_slot", "max_odds")

MOST_ODDS = 100_000
MOST_POINTERS = 8

_FACTOR = re.compile(r"x([1-9][0-9]{0,14})")


@dataclass(frozen=True, slots=True)
class Prize:
    value: int
    weight: int


@dataclass(frozen=True, slots=True)
class Tiles:
    count: int
    player_chooses: bool
    prizes: tuple[Prize, ...]

    @property
    def options(self) -> int:
        return self.count


@dataclass(frozen=True, slots=True)
class Factor:
    times: int


@dataclass(frozen=True, slots=True)
class Board:
    cells: tuple[int | Factor, ...]
    pointers: tuple[int, ...]

    @property
    def options(self) -> int:
        return len(self.pointers)

    @property
    def player_chooses(self) -> bool:
        return len(self.pointers) > 1

    @property
    def prizes(self) -> Counter[int]:
        return Counter(cell for cell in self.cells if isinstance(cell, int))

    @property
    def factors(self) -> Counter[int]:
        return Counter(cell.times for cell in self.cells if isinstance(cell, Factor))


@dataclass(frozen=True, slots=True)
class Spot:
    id: str
    odds: int
    bonus: Tiles | Board | None
    label: str


@dataclass(frozen=True, slots=True)
class TopSlotEntry:
    spot: str
    multiplier: int
    weight: int


@dataclass(frozen=True, eq=False)
class Rules:
    stakes: Stakes
    segments: tuple[str, ...]
    spots: dict[str, Spot]
    respins: dict[str, int]  # multipliers, by id
    top_slot: tuple[TopSlotEntry, ...]
    max_odds: int

    def segment_label(self, stop: int) -> str:
        return f"segment {stop} ({self.segments[stop]})"

    @cached_property
    def respin_segments(self) -> Counter[int]:
        """How many segments there are of each multiplier."""
        return Counter(self.respins[segment] for segment in self.segments if segment in self.respins)


def read(node: Node, stakes: Stakes) -> Rules:
    return Rules(
        stakes=stakes,
        segments=tuple(segment.text() for segment in node["segments"].items(1)),
        spots={spot.id: spot for spot in map(_spot, node["spots"].items(1))},
        respins=dict(map(_respin, node["respins"].items())),
        top_slot=tuple(map(_top_slot_entry, node["top_slot"].items())),
        max_odds=node["max_odds"].integer(1, MOST_ODDS),
    )


def _spot(node: Node) -> Spot:
    node.fields("id", "odds", "bonus", optional=("name", "icon"))
    return Spot(node["id"].text(), node["odds"].integer(), _bonus(node["bonus"]), node.label())


def _respin(node: Node) -> tuple[str, int]:
    node.fields("id", "multiplier")
    return node["id"].text(), node["multiplier"].integer(2)


def _top_slot_entry(node: Node) -> TopSlotEntry:
    node.fields("spot", "multiplier", "weight")
    return TopSlotEntry(node["spot"].text(), node["multiplier"].integer(1), node["weight"].integer(1))


def _bonus(node: Node) -> Tiles | Board | None:
    if node.value is None:
        return None
    node["theme"].text()
    match node["type"].one_of("tiles", "board"):
        case "tiles":
            node.fields("type", "theme", "count", "picker", "prizes")
            count, picker = node["count"].integer(1, MAX_ITEMS), node["picker"].one_of("stream", "player")
            return Tiles(count, picker == "player", tuple(map(_prize, node["prizes"].items(1))))
        case "board":
            node.fields("type", "theme", "cells", "pointers")
            pointers = tuple(pointer.integer() for pointer in node["pointers"].items(1, MOST_POINTERS))
            return Board(tuple(map(_cell, node["cells"].items(1))), pointers)
    node.fields("type", optional=("theme", "count", "picker", "prizes", "cells", "pointers"))
    return None


def _prize(node: Node) -> Prize:
    node.fields("value", "weight")
    return Prize(node["value"].integer(1), node["weight"].integer(1))


def _cell(node: Node) -> int | Factor:
    if not isinstance(node.value, str):
        return node.integer(1)
    if (factor := _FACTOR.fullmatch(node.value)) and int(factor[1]) >= 2:
        return Factor(int(factor[1]))
    node.report(f'Must be a prize, or a factor of at least 2 such as "x2", not {quote(node.value)}.')
    return 1
