"""Template filters that arrange the tables and charts of a game's guide for the rules page."""

from collections.abc import Sequence
from dataclasses import dataclass

from django import template

from games.sdk import Topic

register = template.Library()


@dataclass(frozen=True, slots=True)
class Mark:
    """A cell of a chart. `colour` is the mark's place in the legend, from 1, or None if the legend lacks the mark."""

    text: str
    meaning: str = ""
    colour: int | None = None


@dataclass(frozen=True, slots=True)
class Chart:
    rows: list[tuple[str, list[Mark]]]
    legend: list[Mark]


@register.filter
def beside(heading: Sequence[str], row: Sequence[str]) -> list[tuple[str, str]]:
    """Pair each cell of a row with its column's heading, which a phone shows beside the cell."""
    return list(zip(heading, row, strict=False))


@register.filter
def as_chart(topic: Topic) -> Chart:
    """Give each cell of a topic's table its meaning and colour, and keep only the legend's entries that are used."""
    marks = {text: Mark(text, meaning, colour) for colour, (text, meaning) in enumerate(topic.legend, start=1)}
    rows = [(name, [marks.get(cell, Mark(cell)) for cell in cells]) for name, *cells in topic.table[1:]]
    used = {mark for _name, cells in rows for mark in cells}
    return Chart(rows, [mark for mark in marks.values() if mark in used])
