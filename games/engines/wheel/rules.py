"""What a wheel's rules document says."""

import re
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from games.engines.wheel.walk import Walk, read_walk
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


BonusGame = Tiles | Board | Walk


@dataclass(frozen=True, slots=True)
class Card:
    """One of the two is null. A multiplier spins again, and cash ends the spin."""

    multiplier: int | None
    cash: int | None


@dataclass(frozen=True, slots=True)
class Deck:
    cards: tuple[Card, ...]
    weights: tuple[int, ...]

    @property
    def chances(self) -> list[tuple[Card, Fraction]]:
        return [
            (card, Fraction(weight, sum(self.weights))) for card, weight in zip(self.cards, self.weights, strict=True)
        ]


@dataclass(frozen=True, slots=True)
class Spot:
    id: str
    odds: int
    bonus: BonusGame | None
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
    respins: dict[str, int | Deck]  # by id: a multiplier, or cards
    top_slot: tuple[TopSlotEntry, ...]
    max_odds: int

    def segment_label(self, stop: int) -> str:
        return f"segment {stop} ({self.segments[stop]})"

    @cached_property
    def has_cards(self) -> bool:
        return any(isinstance(respin, Deck) for respin in self.respins.values())

    @cached_property
    def respin_segments(self) -> dict[Card, Fraction]:
        """How many segments give each multiplier or cash. A card has its share of its deck's."""
        found: dict[Card, Fraction] = {}
        for respin in (self.respins[segment] for segment in self.segments if segment in self.respins):
            for card, share in respin.chances if isinstance(respin, Deck) else [(Card(respin, None), Fraction(1))]:
                found[card] = found.get(card, 0) + share
        return found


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


def _respin(node: Node) -> tuple[str, int | Deck]:
    if not node["cards"].present:
        node.fields("id", "multiplier")
        return node["id"].text(), node["multiplier"].integer(2)
    node.fields("id", "cards")
    cards = node["cards"].items(1)
    return node["id"].text(), Deck(tuple(map(_card, cards)), tuple(card["weight"].integer(1) for card in cards))


def _card(node: Node) -> Card:
    node.fields("multiplier", "cash", "weight")
    multiplier, cash = (None if node[name].value is None else node[name].integer(1) for name in ("multiplier", "cash"))
    if node.sound and (multiplier is None) == (cash is None):
        node.report("A card has a multiplier or cash, and the other is null.")
    return Card(multiplier, cash)


def _top_slot_entry(node: Node) -> TopSlotEntry:
    node.fields("spot", "multiplier", "weight")
    return TopSlotEntry(node["spot"].text(), node["multiplier"].integer(1), node["weight"].integer(1))


def _bonus(node: Node) -> BonusGame | None:
    if node.value is None:
        return None
    node["theme"].text()
    match node["type"].one_of("tiles", "board", "walk"):
        case "tiles":
            node.fields("type", "theme", "count", "picker", "prizes")
            count, picker = node["count"].integer(1, MAX_ITEMS), node["picker"].one_of("stream", "player")
            return Tiles(count, picker == "player", tuple(map(_prize, node["prizes"].items(1))))
        case "board":
            node.fields("type", "theme", "cells", "pointers")
            pointers = tuple(pointer.integer() for pointer in node["pointers"].items(1, MOST_POINTERS))
            return Board(tuple(map(_cell, node["cells"].items(1))), pointers)
        case "walk":
            return read_walk(node)
    node.fields("type", optional=tuple(node.value) if isinstance(node.value, dict) else ())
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
