"""The dice walk: a token goes round a board of squares, and collects what they pay."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from games.sdk import Node, quote

FACES = 6
FEWEST_SQUARES, MOST_SQUARES = 12, 60
MOST_ROLLS = 10
HIGHEST_NUMBER = 500

_TAX = re.compile(r"-(100|[1-9][0-9]?)%")


@dataclass(frozen=True, slots=True)
class Tax:
    percent: int


Square = int | Tax | Literal["jail"]


@dataclass(frozen=True, slots=True)
class Walk:
    rolls: int
    max_rolls: int
    squares: tuple[Square, ...]
    jail: int

    options = 1
    player_chooses = False


class Token(NamedTuple):
    rolls_left: int
    square: int = 0
    factor: int = 1
    is_in_jail: bool = False

    def rolled(self, walk: Walk, first: int, second: int) -> tuple["Token", int | Tax]:
        """Where it then stands, and what that adds to the total or takes from it."""
        left = self.rolls_left - (first != second)
        if self.is_in_jail and first != second:
            return self._replace(rolls_left=left), 0
        laps, square = divmod(self.square + first + second, len(walk.squares))
        factor, found = self.factor << laps, walk.squares[square]
        if found == "jail":
            return Token(left, walk.jail, factor, is_in_jail=True), 0
        return Token(left, square, factor), found if isinstance(found, Tax) else found * factor


def read_walk(node: Node) -> Walk:
    node.fields("type", "theme", "rolls", "max_rolls", "squares", "jail")
    max_rolls = node["max_rolls"].integer(1, MOST_ROLLS)
    rolls = node["rolls"].integer(1, max_rolls if node["max_rolls"].sound else MOST_ROLLS)
    squares = tuple(map(_square, node["squares"].items(FEWEST_SQUARES, MOST_SQUARES)))
    if node["jail"].value is None and "jail" not in squares:
        return Walk(rolls, max_rolls, squares, jail=0)
    jail = node["jail"].integer(0, len(squares) - 1 if node["squares"].sound else MOST_SQUARES)
    if node["squares"].sound and node["jail"].sound and not isinstance(squares[jail], int):
        node["jail"].report(f"Must be the index of a number square, and square {jail} is not one.")
    return Walk(rolls, max_rolls, squares, jail)


def _square(node: Node) -> Square:
    if not isinstance(node.value, str):
        return node.integer(0, HIGHEST_NUMBER)
    if node.value == "jail":
        return "jail"
    if tax := _TAX.fullmatch(node.value):
        return Tax(int(tax[1]))
    node.report(f'Must be a number, "jail", or a tax from "-1%" to "-100%", not {quote(node.value)}.')
    return 0
