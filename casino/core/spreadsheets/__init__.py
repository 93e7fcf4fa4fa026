"""The one reader of the tables that people bring: CSV with any usual separator, and .xlsx, .xls or .ods workbooks.

It gives every row that is not empty, and every cell as text, so that an id such as 007 keeps its zeros and a date such
as 01/02/2027 is never guessed at. The caller says what the cells mean. docs/spreadsheets.md describes the formats.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from casino.core.documents import Unreadable
from casino.core.spreadsheets.sheets import Limits, Sheet
from casino.core.spreadsheets.text_files import SEPARATORS, read_text_file
from casino.core.spreadsheets.workbooks import is_workbook, read_workbook


@contextmanager
def open_sheets(
    stream: IO[bytes], limits: Limits, is_expected: Callable[[str], bool], separators: str = SEPARATORS
) -> Iterator[list[Sheet]]:
    """Open a file as its sheets, whose rows are read from disk as they are asked for. A text file has one sheet.

    `is_expected` tells whether a cell is one that the caller looks for, such as a heading. A text file is split at
    whichever of the `separators` brings out the most of those. Raises `Unreadable`, also while rows are being read.
    """
    with TemporaryDirectory(prefix="evenhand-spreadsheet-") as folder:
        file = Path(folder, "original")
        _copy(stream, file, limits.mebibytes)
        yield read_workbook(file, limits) if is_workbook(file) else [read_text_file(file, is_expected, separators)]


def _copy(stream: IO[bytes], file: Path, most_mebibytes: int) -> None:
    """Copy the stream to a file, which can be read more than once even if the stream is a pipe."""
    with file.open("wb") as copy:
        while part := stream.read(1 << 20):
            copy.write(part)
            if copy.tell() > most_mebibytes << 20:
                raise Unreadable(f"It may have at most {most_mebibytes} MiB.")
