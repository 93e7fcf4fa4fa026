"""Tables whose columns are found by their headings, such as a wallet's statement."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from casino.core.documents import Unreadable, quote
from casino.core.spreadsheets.sheets import PassedOver, Row, Sheet, describe_sheets
from casino.core.spreadsheets.text_files import TOP_ROWS


@dataclass(frozen=True, slots=True)
class Column:
    """A column that the caller wants.

    `spellings` are regular expressions, best first. Each is matched against the whole of a heading's letters and
    digits, in lower case and without accents or anything in brackets. So "Amount (EUR)" is spelt "amount".
    With `keeps_brackets`, it is spelt "amounteur".
    """

    name: str
    spellings: tuple[str, ...]
    is_required: bool = True
    keeps_brackets: bool = False

    def places_in(self, cells: Sequence[str]) -> list[int]:
        """Return the indexes of the cells that have the best spelling among them."""
        headings = [letters_of(cell, self.keeps_brackets) for cell in cells]
        for spelling in self.spellings:
            if places := [index for index, heading in enumerate(headings) if re.fullmatch(spelling, heading)]:
                return places
        return []


class HeadedTable:
    """The one sheet that has the wanted columns. It keeps account of every row, column and sheet that is not used."""

    def __init__(self, sheets: list[Sheet], columns: Sequence[Column]) -> None:
        self._columns = columns
        found = [(sheet, header) for sheet in sheets if (header := self._header_of(sheet))]
        if not found:
            required = " and ".join(column.name for column in columns if column.is_required)
            raise Unreadable(f"No line near its top names the columns {required}. Give it a header that does.")
        if len(found) > 1:
            names = ", ".join(quote(sheet.name) for sheet, _ in found[:5])
            raise Unreadable(f"Several of its sheets have these columns: {names}. Keep one, or join them into one.")
        [(self._sheet, self.header)] = found
        self.places = self._places_in(self.header)
        self._about_sheets = describe_sheets(sheets, self._sheet)
        self._unused_rows = PassedOver("Lines")
        self._unheaded = [index for index, heading in enumerate(self.header.cells) if not heading]
        self._unheaded_examples: dict[int, str] = {}

    def rows(self, on_ragged: Callable[[Row, str], None] | None = None) -> Iterator[Row]:
        """Yield every row but the header, titles above it included. The caller uses each one, or passes it over.

        A row with more cells than the header goes to `on_ragged`, with its problem. Without that, the file is refused.
        """
        width = len(self.header.cells)
        for row in self._sheet.rows():
            if row.number == self.header.number:
                continue
            if row.number > self.header.number and any(row.cells[width:]):
                problem = (
                    f"has more cells than the header, such as {quote(row.filled[-1])}. "
                    f"Put quotes around a cell that holds {quote(self._sheet.separator)}, or head every column."
                )
                if not on_ragged:
                    raise Unreadable(f"Line {row.number} {problem}")
                on_ragged(row, f"It {problem}")
                continue
            for index in self._unheaded:
                if row.number > self.header.number and row.cell(index):
                    self._unheaded_examples.setdefault(index, row.cell(index))
            yield row

    def cell(self, row: Row, name: str) -> str:
        """Return the row's cell in the named column, which is empty if the table has no such column."""
        return row.cell(self.places[name]) if name in self.places else ""

    def unused_headings(self) -> list[str]:
        return [text for index, text in enumerate(self.header.cells) if text and index not in self.places.values()]

    def repeats_header(self, row: Row) -> bool:
        """Return whether the row is the header again, as where two exports were joined. Refuse another header."""
        if not self._is_header(row):
            return False
        if self._places_in(row) != self.places:
            raise Unreadable(
                f"Line {row.number} is a header with other columns than line {self.header.number}. "
                "Put each table in a file of its own."
            )
        return True

    def pass_over(self, row: Row) -> None:
        self._unused_rows.add(row.number, row.filled[0])

    def describe(self) -> list[str]:
        """Return sentences that say what was used and what was not. Call it once the rows have been read."""
        used = [f"{index + 1} ({quote(self.header.cells[index])}) as {name}" for name, index in self.places.items()]
        unused = PassedOver("Columns")
        for index, heading in enumerate(self.header.cells):
            if index not in self.places.values() and (text := heading or self._unheaded_examples.get(index)):
                unused.add(index + 1, text)
        sentences = [*self._about_sheets, f"Columns used: {', '.join(used)}.", *unused.sentences()]
        return sentences + self._unused_rows.sentences()

    def _header_of(self, sheet: Sheet) -> Row | None:
        return next(filter(self._is_header, islice(sheet.rows(), TOP_ROWS)), None)

    def _is_header(self, row: Row) -> bool:
        return all(column.places_in(row.cells) for column in self._columns if column.is_required)

    def _places_in(self, header: Row) -> dict[str, int]:
        places = {}
        for column in self._columns:
            found = column.places_in(header.cells)
            if len(found) > 1:
                first, second = (f"{index + 1} ({quote(header.cells[index])})" for index in found[:2])
                raise Unreadable(
                    f"Two columns could be the {column.name}: {first} and {second}. Rename the one that is not."
                )
            if found:
                places[column.name] = found[0]
        return places


def letters_of(heading: str, keeps_brackets: bool = False) -> str:
    """Return a heading as `Column.spellings` are matched against it."""
    dropped = r"[\W_]" if keeps_brackets else r"\([^()]*\)|\[[^\[\]]*\]|[\W_]"
    return re.sub(dropped, "", unicodedata.normalize("NFKD", heading[:200]).casefold())
