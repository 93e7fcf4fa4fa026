"""Reading CSV and its relatives, one row at a time."""

import csv
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer

from casino.core.documents import Unreadable
from casino.core.spreadsheets.sheets import PADDING, Row, Sheet

SEPARATORS = ",;\t|"
TOP_ROWS = 50  # a table must begin within this many rows that are not empty
MOST_ROW_CHARACTERS = 100_000
SAMPLE_BYTES = 4 << 20  # the encoding is told from this much, since the library decodes all that it is given

# In order of preference. The library's own ranking takes valid UTF-8 such as "€1,10" for Windows-1252.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]

_FIX_QUOTES = 'Remove the stray ", or put the whole cell in quotes and double the " inside it.'


def read_text_file(file: Path, is_expected: Callable[[str], bool], separators: str) -> Sheet:
    encoding = _encoding_of(file)

    def most_expected_in_a_row(separator: str) -> int:
        most = 0
        with suppress(Unreadable):  # a wrong separator breaks quoted cells. With the right one, the caller is told.
            for row in islice(_rows(file, encoding, separator), TOP_ROWS):
                most = max(most, sum(map(is_expected, row.filled)))
        return most

    separator = max(separators, key=most_expected_in_a_row)
    return Sheet(partial(_rows, file, encoding, separator), separator=separator, is_unicode=encoding.startswith("utf"))


def _encoding_of(file: Path) -> str:
    with file.open("rb") as stream:
        sample = stream.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:
        sample = sample.rpartition(b"\n")[0]  # so that no character is cut in two
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _rows(file: Path, encoding: str, separator: str) -> Iterator[Row]:
    with file.open(encoding=encoding, errors="replace", newline="") as stream:
        lines = _Lines(stream)
        try:
            for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
                if lines.number > lines.row_number:
                    _refuse_swallowed_rows(cells, separator, lines)
                row = Row(lines.row_number, [cell.strip(PADDING) for cell in cells])
                if any(row.cells):
                    yield row
                lines.start_row()
        except csv.Error:
            raise lines.stray_quote() from None


class _Lines:
    """The lines of a file, for `csv.reader`. It knows where the current row began, and bounds that row's length."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.number = 0
        self.start_row()

    def start_row(self) -> None:
        self.row_number = self.number + 1
        self._row_characters = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(MOST_ROW_CHARACTERS + 1):
            self.number += 1
            self._row_characters += len(line)
            if "\0" in line:
                raise Unreadable(
                    f"It is neither text nor a workbook: line {self.number} holds a NUL character. "
                    "Save it as CSV in UTF-8, or as .xlsx."
                )
            if self._row_characters > MOST_ROW_CHARACTERS:
                if self.number > self.row_number:
                    raise self.stray_quote()
                raise Unreadable(f"Line {self.number} is longer than {MOST_ROW_CHARACTERS:,} characters.")
            yield line.removeprefix("\ufeff")  # a byte order mark, also where two files were joined

    def stray_quote(self) -> Unreadable:
        return Unreadable(f'Line {self.row_number} has a " that is not closed where its cell ends. {_FIX_QUOTES}')


def _refuse_swallowed_rows(cells: list[str], separator: str, lines: _Lines) -> None:
    """Refuse a row that spans lines, if several of those lines would each be a whole row.

    A note may have line breaks. But two stray quotes also make one valid cell, out of all the rows between them.
    """
    whole_rows = sum(line.count(separator) >= len(cells) - 1 for line in separator.join(cells).splitlines())
    if len(cells) > 1 and whole_rows > 1:
        raise Unreadable(
            f'A " on line {lines.row_number} joins lines {lines.row_number} to {lines.number} into one row, though '
            f"they look like separate rows. {_FIX_QUOTES}"
        )
