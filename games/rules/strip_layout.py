"""Finding the reels in a sheet, among the titles, stop numbers, notes and other tables that designers keep with them.

A stop that is dropped changes a machine's return, and nothing else would show it. So a cell that could be a stop or a
weight is either read or refused, and whatever else is passed over is named in the result.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from string import ascii_lowercase

from casino.core.documents import Unreadable, quote
from casino.core.spreadsheets.sheets import PassedOver, Row, Sheet
from games.rules.symbol_names import SymbolNames
from games.sdk.strips import Strips

MOST_STOPS = 1000
MOST_ROWS = 5000  # with the titles, totals and other tables around the strips
MOST_COLUMNS = 200  # that are not empty

_REEL_HEADING = re.compile(
    r"(?:(?:.*[\s_-])?(?:reel|strip|rolo|cilindro|walze|rodillo|rouleau|col|column)|r)"
    r"[\s_.#-]*(?P<number>[0-9]{1,2})(?:\s*\(.*\))?",
    re.IGNORECASE,
)
_WEIGHT_HEADING = re.compile(r"weight|\bwt\b|prob|chance|odds|freq|peso|gewicht", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[0-9.,]*[0-9](?:[Ee][-+]?[0-9]+)?\s*[%x×]?|[0-9]+\s*(?:/|:|in)\s*[0-9]+")
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|length|count|stops|in all", re.IGNORECASE)
_FILLERS = {"-1", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null"}  # under the end of a short reel
_GIVE_HEADINGS = "Head the reels Reel 1, Reel 2 and so on."


@dataclass(slots=True)
class _Column:
    index: int
    heading: str = ""
    cells: dict[int, str] = field(default_factory=dict)  # those that are not empty, by row number

    def __str__(self) -> str:
        return f"Column {self.index + 1}" + (f" ({quote(self.heading)})" if self.heading else "")

    def place(self, row_number: int) -> str:
        return f"Row {row_number}, column {self.index + 1}"


def read_layout(sheet: Sheet, symbols: SymbolNames) -> tuple[Strips, list[str]]:
    """Return the sheet's strips, and sentences that name the rows and columns that were passed over."""
    rows = list(islice(sheet.rows(), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise Unreadable(f"It has over {MOST_ROWS:,} rows. A strip may have at most {MOST_STOPS:,} stops.")
    header, body = _split_at_header(rows, symbols)
    if sheet.separator == " ":
        _check_alignment(body)
        header = None  # spaces split "Reel 1" in two
    columns = _columns_of(header, body)
    blocks = _blocks_of(columns)
    reels = _in_order(_find_reels(blocks, symbols), symbols)
    if not header:
        _check_top([row for row in rows if row.number < body[0].number], body[0], reels, symbols)
    stop_rows = [row for row in body if any(row.number in reel.cells for reel in reels)]
    strips = tuple(_strip_of(reel, stop_rows, symbols) for reel in reels)
    for block in blocks:
        _check_other_columns(block, reels)

    unused_rows, unused_columns = PassedOver("Rows"), PassedOver("Columns")
    used_rows = {row.number for row in stop_rows}
    for row in rows:
        if row.number not in used_rows and not (row is header and _reel_numbers(row.cells, symbols)):
            unused_rows.add(row.number, row.filled[0])
    used_columns = {reel.index for reel in reels}
    for column in columns:
        if column.cells and column.index not in used_columns:
            unused_columns.add(column.index + 1, column.heading or next(iter(column.cells.values())))
    return strips, unused_rows.sentences() + unused_columns.sentences()


def _split_at_header(rows: list[Row], symbols: SymbolNames) -> tuple[Row | None, list[Row]]:
    """Return the row of headings if there is one, and the rows from the first stop to the last."""
    _refuse_reels_in_rows(rows, symbols)
    first = next((index for index, row in enumerate(rows) if sum(map(symbols.is_symbol, row.filled)) > 1), None)
    if first is None:
        raise Unreadable("No row of it has several of the rules' symbols. It needs a column for each reel.")
    end = len(rows)
    while _is_footer(rows[end - 1], rows[end - 2], symbols):
        end -= 1
    for index in reversed(range(first)):
        if len(_reel_numbers(rows[index].cells, symbols)) > 1:
            return rows[index], rows[index + 1 : end]
    if first and _counts_up(_without_label(rows[first - 1].filled)):  # such as "Stop, A, B, C"
        return rows[first - 1], rows[first:end]
    return None, rows[first:end]


def _without_label(cells: list[str]) -> list[str]:
    return cells[1:] if len(cells[0]) > 1 or not cells[0].isalnum() else cells


def _refuse_reels_in_rows(rows: list[Row], symbols: SymbolNames) -> None:
    labelled = [row for row in rows if _reel_numbers(row.filled[:1], symbols) and len(row.filled) > 1]
    if len(labelled) > 1 and all(symbols.is_symbol(row.filled[1]) for row in labelled):
        raise Unreadable(
            f"Row {labelled[0].number} holds a whole reel, {quote(labelled[0].filled[0])}. It needs a column for each "
            "reel: copy the table, and paste it transposed."
        )


def _is_footer(row: Row, row_above: Row, symbols: SymbolNames) -> bool:
    """Return whether a row under the strips is a total, or a note of several words that is set apart from them."""
    label, *rest = row.filled
    if any(map(symbols.is_symbol, row.filled)):
        return False
    is_apart = row.number > row_above.number + 1 or not any(map(symbols.is_symbol, row_above.filled))
    is_note = not rest and (label.startswith("# ") or (is_apart and " " in label))
    return is_note or any(_TOTAL.fullmatch(cell.rstrip(":")) for cell in row.filled)


def _check_alignment(body: list[Row]) -> None:
    """Refuse a short row among cells that spaces separate, since nothing shows which of its reels have ended."""
    for row in body:
        if len(row.filled) != len(body[0].filled):
            raise Unreadable(
                f"Row {row.number} has {len(row.filled)} cells, and row {body[0].number} has {len(body[0].filled)}. "
                "Separate the cells with tabs or commas, or fill the end of a short reel with -1."
            )


def _columns_of(header: Row | None, body: list[Row]) -> list[_Column]:
    """Return the columns that have a heading or a cell, from left to right."""
    columns = {index: _Column(index, cell) for index, cell in enumerate(header.cells if header else ()) if cell}
    for row in body:
        for index, cell in enumerate(row.cells):
            if cell:
                columns.setdefault(index, _Column(index)).cells[row.number] = cell
    if len(columns) > MOST_COLUMNS:
        raise Unreadable(
            f"It has over {MOST_COLUMNS} columns. It needs a column for each reel, and a row for each stop."
        )
    return [columns[index] for index in sorted(columns)]


def _find_reels(blocks: list[list[_Column]], symbols: SymbolNames) -> list[_Column]:
    """Return the columns that are reels, from left to right."""
    headed_blocks = [block for block in blocks if _reel_numbers([column.heading for column in block], symbols)]
    if headed_blocks:  # any other block is another table, such as the counts of symbols
        return [column for block in headed_blocks for column in block if _is_reel(column, True, symbols)]
    reels_by_block = [[column for column in block if _is_reel(column, False, symbols)] for block in blocks]
    reels_by_block = [reels for reels in reels_by_block if reels]
    if len(reels_by_block) > 1 and any(len(reels) > 1 for reels in reels_by_block):
        raise Unreadable(
            f"{reels_by_block[1][0]} has symbols, but an empty column parts it from the reels before it. "
            f"{_GIVE_HEADINGS}"
        )
    if not reels_by_block:
        raise Unreadable(f"None of its columns is a reel. {_GIVE_HEADINGS}")
    return [reel for reels in reels_by_block for reel in reels]


def _blocks_of(columns: list[_Column]) -> list[list[_Column]]:
    """Group the columns that touch. An empty column ends a table."""
    blocks = [[columns[0]]]
    for previous, column in pairwise(columns):
        if column.index > previous.index + 1:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _is_reel(column: _Column, is_headed: bool, symbols: SymbolNames) -> bool:
    if _WEIGHT_HEADING.search(column.heading):
        return False
    is_headed_by_letter_or_digit = not is_headed and len(column.heading) == 1 and column.heading.isalnum()
    if is_headed_by_letter_or_digit or _reel_numbers([column.heading], symbols):
        return True
    known = sum(map(symbols.is_symbol, column.cells.values()))
    if _is_numbering(column):
        if known == len(column.cells) and not column.heading:
            raise Unreadable(f"{column} could be a reel, or the numbers of the stops. {_GIVE_HEADINGS}")
        return False
    if is_headed and column.heading:
        if 2 * known > len(column.cells):
            raise Unreadable(
                f"{column} has symbols, but is not headed as a reel. Head it as one, or put an empty column "
                "between it and the reels."
            )
        return False
    return known > 0


def _check_other_columns(block: list[_Column], reels: list[_Column]) -> None:
    """Refuse weights, and a column between two reels that could be a reel of unknown symbols."""
    reel_indexes = {reel.index for reel in reels}
    others = [column for column in block if column.index not in reel_indexes]
    if len(others) == len(block) and not all(map(_is_numeric, block)):
        return  # another table, whose numbers belong to its own labels
    for column in others:
        if not column.cells:
            continue
        is_left_of_a_reel = column.index < max(reel_indexes)
        # On the right of the reels, a short run such as 1, 2 is more likely to be weights.
        is_stop_numbers = _is_numbering(column) and (is_left_of_a_reel or len(column.cells) > 3)
        row_number, example = _first_out_of_sequence(column) or next(iter(column.cells.items()))
        if _WEIGHT_HEADING.search(column.heading) or (_is_numeric(column) and not is_stop_numbers):
            raise Unreadable(
                f"{column} looks like weights, since row {row_number} has {quote(example)}. Every stop is as likely, "
                "so repeat a symbol instead, and delete the column. Stop numbers must count up from 0 or 1."
            )
        if column.index > min(reel_indexes) and is_left_of_a_reel and not (column.heading or is_stop_numbers):
            raise Unreadable(f"{column.place(row_number)}: the rules have no symbol {quote(example)}.")


def _in_order(reels: list[_Column], symbols: SymbolNames) -> list[_Column]:
    """Return the reels in the order of their headings' numbers. A reel with no number follows the one on its left."""
    by_number: dict[int, _Column] = {}
    number = 0
    for reel in reels:
        [number] = _reel_numbers([reel.heading], symbols) or [number + 1]
        if number in by_number:
            raise Unreadable(f"{reel} is a second reel {number}. Give one set of strips at a time.")
        by_number[number] = reel
    numbers = range(0 if 0 in by_number else 1, max(by_number) + 1)
    if missing := [number for number in numbers if number not in by_number]:
        raise Unreadable(f"No column is headed as reel {missing[0]}, though a later reel is there. {_GIVE_HEADINGS}")
    return [by_number[number] for number in numbers]


def _check_top(rows_above: list[Row], first_row: Row, reels: list[_Column], symbols: SymbolNames) -> None:
    """With no headings, refuse a row above the strips that could be a stop, and a first stop that could be headings."""
    for row in rows_above:
        cells = {reel.place(row.number): row.cell(reel.index) for reel in reels if row.cell(reel.index)}
        if len(cells) == 1 and symbols.is_symbol(*cells.values()):
            raise Unreadable(
                f"{next(iter(cells))} could be a title, or a stop whose row is incomplete. {_GIVE_HEADINGS}"
            )
        if len(cells) > 1 and not any(map(_REEL_HEADING.fullmatch, map(" ".join, pairwise(row.filled)))):
            try:
                for place, cell in cells.items():
                    symbols.id_of(cell, place)
            except Unreadable as error:
                raise Unreadable(f"{error} If the row is not a stop, delete it. {_GIVE_HEADINGS}") from None
    stops = [first_row.cell(reel.index) for reel in reels]
    has_label = any(not cell.isdigit() for cell in first_row.cells[: reels[0].index] if cell)
    if _counts_up(stops) or (has_label and all(map(str.isdigit, stops))):
        raise Unreadable(f"Row {first_row.number} could be a heading, or the first stop. {_GIVE_HEADINGS}")


def _strip_of(reel: _Column, stop_rows: list[Row], symbols: SymbolNames) -> tuple[str, ...]:
    cells = [(row.number, row.cell(reel.index)) for row in stop_rows]
    while cells and (not (last := cells[-1][1]) or (last.casefold() in _FILLERS and not symbols.is_symbol(last))):
        cells.pop()
    if not cells:
        raise Unreadable(
            f"{reel.place(stop_rows[0].number)} is empty, so {quote(reel.heading)} has no stops. Fill the column, or "
            "delete it."
        )
    if len(cells) > MOST_STOPS:
        raise Unreadable(f"{reel} has over {MOST_STOPS:,} stops, which is the most that a strip may have.")
    strip = []
    for row_number, cell in cells:
        if not cell:
            raise Unreadable(f"{reel.place(row_number)} is empty, though its strip goes on below.")
        strip.append(symbols.id_of(cell, reel.place(row_number)))
    return tuple(strip)


def _reel_numbers(cells: Sequence[str], symbols: SymbolNames) -> list[int]:
    """Return the number in each cell that is a reel's heading, such as "Reel 2"."""
    matches = (_REEL_HEADING.fullmatch(cell[:100]) for cell in cells if not symbols.is_symbol(cell))
    return [int(match["number"]) for match in matches if match]


def _is_numeric(column: _Column) -> bool:
    return 2 * sum(bool(_NUMBER.fullmatch(cell[:30])) for cell in column.cells.values()) > len(column.cells)


def _is_numbering(column: _Column) -> bool:
    """Return whether the column counts up from 0 or 1, as the numbers of stops do."""
    return len(column.cells) > 1 and not _first_out_of_sequence(column)


def _first_out_of_sequence(column: _Column) -> tuple[int, str] | None:
    """Return the row number and the text of the first cell that does not count up from 0 or 1, if there is one."""
    expected = [0.0, 1.0]
    for row_number, cell in column.cells.items():
        try:
            number = float(cell.replace(",", "."))
        except ValueError:
            return row_number, cell
        if number not in expected:
            return row_number, cell
        expected = [number + 1]
    return None


def _counts_up(cells: Sequence[str]) -> bool:
    """Return whether the cells are 1, 2, 3… or A, B, C…, as headings may be."""
    folded = [cell.casefold() for cell in cells]
    series = ([str(start + step) for step in range(len(cells))] for start in (0, 1))
    return len(cells) > 2 and (folded in series or folded == list(ascii_lowercase[: len(cells)]))
