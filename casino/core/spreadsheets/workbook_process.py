"""The child process that converts a workbook. `workbooks` starts it, and says why it is a process of its own.

Before it reads a sheet, it prints the sheet's name as a line of JSON. It then writes the sheet to `rows_file`, with a
line of JSON for each row. It imports nothing of the project, so that it starts quickly.
"""

import json
import re
import resource
import sys
import zipfile
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

MOST_CELLS = 5_000_000  # in the rectangles from each sheet's first cell to its last
MOST_MEMORY_BYTES = 512 << 20
MOST_WRITTEN_BYTES = 128 << 20  # many cells can share one long text, which the workbook holds only once

# A formula with no value. One that has been calculated to give empty text has the type "str".
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


class Failure(IntEnum):
    """The process's exit statuses."""

    DAMAGED = 10
    TOO_LARGE = 11
    NOT_CALCULATED = 12  # the cell's name is then the last line printed


def rows_file(workbook: Path, sheet_index: int) -> Path:
    return workbook.with_name(f"sheet-{sheet_index}.jsonl")


def convert(file: Path) -> None:
    workbook = CalamineWorkbook.from_path(file)
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    cells = written_bytes = 0
    for index, name in enumerate(names):
        print(json.dumps(name), flush=True)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        last_row, last_column = sheet.end or (-1, -1)
        cells += (last_row + 1) * (last_column + 1)
        if cells > MOST_CELLS:
            raise MemoryError
        written_bytes += _write_rows(sheet, rows_file(file, index), MOST_WRITTEN_BYTES - written_bytes)


def uncalculated_cell(file: Path) -> str | None:
    """Return the name of a cell whose formula a script saved with no value. The library would read it as empty."""
    if not zipfile.is_zipfile(file):
        return None
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (found := _UNCALCULATED.search(archive.read(name))):
                return found[1].decode()
    return None


def _write_rows(sheet: CalamineSheet, file: Path, most_bytes: int) -> int:
    """Write the rows that are not empty, and return how many bytes they took."""
    written_bytes = 0
    with file.open("w") as output:
        if sheet.start is None:
            return 0
        margin = [""] * sheet.start[1]  # the library gives the empty rows above a table, but not the columns beside it
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for number, values in enumerate(rows, 1):
            if any(value != "" for value in values):
                written_bytes += output.write(json.dumps([number, [*margin, *map(_as_json, values)]]) + "\n")
            if written_bytes > most_bytes:
                raise MemoryError
    return written_bytes


def _as_json(value: object) -> str | int | float:
    """Return a number as a number, and anything else as text: a date in ISO form, or an error such as #REF!."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, int | float):
        return value
    return value.value if isinstance(value, CellError) else str(value)


def main(file: Path) -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY_BYTES, MOST_MEMORY_BYTES))
    try:
        if cell := uncalculated_cell(file):
            print(json.dumps(cell))
            return Failure.NOT_CALCULATED
        convert(file)
    except MemoryError:
        return Failure.TOO_LARGE
    except OSError as error:
        if error.errno:  # such as a full disk. The library's own errors have no number.
            raise
        return Failure.DAMAGED
    except BaseException as error:  # a damaged file can also make the library panic, which is not an Exception
        return Failure.TOO_LARGE if "limit exceeded" in str(error).lower() else Failure.DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
