"""Reading .xlsx, .xls and .ods workbooks, through a child process.

The library, calamine, allocates every cell between a sheet's corners, and aborts the process if it cannot. A workbook
of 2 KB with one far-away cell can ask for 3 GB. So the library runs in a process that has a limit on its memory.
"""

import json
import signal
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from casino.core.documents import Unreadable, quote
from casino.core.spreadsheets import workbook_process
from casino.core.spreadsheets.sheets import PADDING, Limits, Row, Sheet, StoredNumber
from casino.core.spreadsheets.workbook_process import MOST_CELLS, Failure

MOST_SECONDS = 60

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"  # an encrypted .xlsx has it too
_DAMAGED = "It is not a workbook that can be read. Save it again as .xlsx with no password, or as CSV."


def is_workbook(file: Path) -> bool:
    return _signature_of(file) in (_ZIP_SIGNATURE, _XLS_SIGNATURE)


def read_workbook(file: Path, limits: Limits) -> list[Sheet]:
    """Return every sheet, hidden ones included. Their rows are kept in files beside the workbook."""
    if _signature_of(file) == _ZIP_SIGNATURE:
        members = _members_of(file)
        if sum(member.file_size for member in members) > limits.unpacked_mebibytes << 20:
            raise Unreadable(f"Unpacked, it may have at most {limits.unpacked_mebibytes} MiB. Save the table as CSV.")
        if any(member.filename == "content.xml" for member in members):
            file = file.rename(file.with_suffix(".ods"))  # with no suffix, the library does not say why one fails
    command = [sys.executable, "-P", workbook_process.__file__, str(file)]
    try:
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise Unreadable(f"It could not be read within {MOST_SECONDS} seconds. Save it as CSV.") from None
    names: list[str] = [json.loads(line) for line in child.stdout.splitlines()]
    if child.returncode in (Failure.TOO_LARGE, -signal.SIGABRT):
        raise Unreadable(
            f"It spans too many cells{f', as far as its sheet {quote(names[-1])}' if names else ''}. A workbook may "
            f"span {MOST_CELLS:,}, empty ones included. Press Ctrl+End to find a stray cell far from the table, and "
            "delete its row and column, or save the table as CSV."
        )
    if child.returncode == Failure.NOT_CALCULATED:
        raise Unreadable(
            f"Cell {names[-1]} has a formula that has never been calculated. Open the file in a spreadsheet program, "
            "and save it again."
        )
    if child.returncode == Failure.DAMAGED:
        raise Unreadable(_DAMAGED)
    if child.returncode:
        raise RuntimeError(f"The workbook's reader exited with {child.returncode}: {child.stderr[-2000:]!r}")
    return [Sheet(partial(_rows, workbook_process.rows_file(file, index)), name) for index, name in enumerate(names)]


def _signature_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(4)


def _members_of(file: Path) -> list[zipfile.ZipInfo]:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise Unreadable(_DAMAGED) from None


def _rows(file: Path) -> Iterator[Row]:
    with file.open("rb") as lines:
        for line in lines:
            number, values = json.loads(line)
            cells = [value.strip(PADDING) if isinstance(value, str) else StoredNumber(value) for value in values]
            if any(cells):
                yield Row(number, cells)
