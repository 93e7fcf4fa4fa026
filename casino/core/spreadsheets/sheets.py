"""What the reader gives for every kind of file: sheets of rows, and an account of what the caller passed over."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from casino.core.documents import quote

MOST_NAMED = 8  # of the things that were passed over. The rest are counted.

# White space, and the marks of no width that come along when text is copied from a page or files are joined.
PADDING = " \t\r\n\v\f\u00a0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"


@dataclass(frozen=True, slots=True)
class Limits:
    mebibytes: int
    unpacked_mebibytes: int  # a workbook is a zip archive


class StoredNumber(str):
    """The text of a cell that a workbook stores as a number. Its point is a decimal point, in any locale."""


class Row(NamedTuple):
    number: int  # counted from 1, as an editor or a spreadsheet shows it
    cells: list[str]

    def cell(self, column: int) -> str:
        """Return the cell in a column that is counted from 0. A row that ends before it has an empty cell there."""
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True, slots=True)
class Sheet:
    rows: Callable[[], Iterator[Row]]  # each call starts at the top, and leaves out only empty rows
    name: str = ""  # of a workbook's sheet
    separator: str = ""  # of a text file
    is_unicode: bool = True  # false for a text file whose encoding had to be assumed


@dataclass(slots=True)
class PassedOver:
    """The rows, columns or sheets that a caller did not use, so that its result can name them."""

    noun: str
    count: int = 0
    named: list[str] = field(default_factory=list)

    def add(self, number: int, text: str) -> None:
        """Record one of them by its number, and by some text that a person would know it by."""
        self.count += 1
        if len(self.named) < MOST_NAMED:
            self.named.append(f"{number} ({quote(text)})")

    def sentences(self) -> list[str]:
        """Return a sentence that lists them, or no sentence if there are none."""
        if not self.count:
            return []
        unnamed = self.count - len(self.named)
        more = f", and {unnamed:,} more" if unnamed else ""
        return [f"{self.noun} passed over: {', '.join(self.named)}{more}."]


def describe_sheets(sheets: list[Sheet], used: Sheet) -> list[str]:
    """Return sentences that say which sheet was read and which were not, if the workbook has several."""
    others = PassedOver("Sheets")
    for number, sheet in enumerate(sheets, 1):
        if sheet is not used and any(sheet.rows()):
            others.add(number, sheet.name)
    return [f"Sheet read: {quote(used.name)}.", *others.sentences()] if others.count else []
