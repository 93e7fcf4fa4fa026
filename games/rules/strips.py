"""Reel strips from a spreadsheet, with a column for each reel: pasted, saved as text, or a workbook's sheet."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from string import ascii_lowercase
from typing import Any

from casino.core.documents import Unreadable, quote
from games.sdk.reading import MAX_ITEMS, Node, Path, place_of
from games.sdk.registry import installed
from games.sdk.strips import StripGame, Strips

MOST_MEBIBYTES = 1
MOST_UNPACKED_MEBIBYTES = 10
MOST_ROWS, MOST_COLUMNS, MOST_SHEETS = 1000, 50, 30

Rows = list[list[str]]


def game_of(document: object) -> StripGame[Any] | None:
    kind = Node(document)["kind"].text()
    return installed().engines[kind].strips if kind in installed().engines else None


def sheet_name(which: str) -> str:
    return f"{which.capitalize()} strips"


def load(document: Any, which: str, raw: bytes) -> tuple[dict[str, Any], str]:
    """The document with one of its sets of strips replaced, and what was read, for the designer to check."""
    if not (game := game_of(document)):
        raise Unreadable("The rules are of a kind that has no reel strips.")
    if which not in game.places:
        raise Unreadable(f"The rules have no strips called {quote(which)}, only {' and '.join(game.places)}.")
    if not isinstance(Node(document).at(parent := game.places[which][:-1]).value, dict):
        raise Unreadable(f"The rules have no {place_of(parent)} to put them in.")
    if len(raw) > MOST_MEBIBYTES << 20:
        raise Unreadable(f"It may have at most {MOST_MEBIBYTES} MiB.")
    symbols = _Symbols(game.symbols(Node(document)))
    rows = _sheet(raw, which, game, symbols) if raw.startswith(b"PK\3\4") else _text(raw, symbols)
    strips = _columns(rows, symbols)
    read = f"Read {len(strips)} strips. Their stops number {', '.join(str(len(strip)) for strip in strips)}."
    return with_strips(document, game.places[which], strips), read


def with_strips(document: Mapping[Any, Any], path: Path, strips: Strips) -> dict[str, Any]:
    inner = with_strips(document[path[0]], path[1:], strips) if path[1:] else list(map(list, strips))
    return {**document, str(path[0]): inner}


class _Symbols:
    """A cell may hold a symbol's id or its name, in any letter case."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._ids = list(names)
        self._spellings: dict[str, set[str]] = {}
        for symbol, name in names.items():
            for spelling in (symbol, name):
                self._spellings.setdefault(spelling.casefold(), set()).add(symbol)

    def __contains__(self, cell: str) -> bool:
        return cell.casefold() in self._spellings

    def count_in(self, rows: Rows) -> int:
        return sum(cell in self for row in rows for cell in row)

    def id_of(self, cell: str, place: str) -> str:
        found = [cell] if cell in self._ids else sorted(self._spellings.get(cell.casefold(), ()))
        if len(found) > 1:
            raise Unreadable(f"{place}: {quote(cell)} could be {' or '.join(map(quote, found))}. Give its id.")
        if not found:
            close = get_close_matches(cell.casefold()[:MAX_ITEMS], self._ids, n=1)
            hint = "".join(f" Did you mean {quote(each)}?" for each in close)
            raise Unreadable(f"{place}: the rules have no symbol {quote(cell)}.{hint}")
        return found[0]


def _text(raw: bytes, symbols: _Symbols) -> Rows:
    text = raw.decode(json.detect_encoding(raw), "replace")
    try:
        readings = [
            _bounded(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))
            for separator in "\t,;| "
        ]
    except csv.Error as error:
        raise Unreadable(f"It is not CSV: {error}.") from None
    return max(readings, key=symbols.count_in)


def _sheet(raw: bytes, which: str, game: StripGame[Any], symbols: _Symbols) -> Rows:
    """The one named for that set, or else the only one that has strips and is not named for another."""
    import openpyxl  # here, since it is large and is seldom needed

    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(raw)).infolist()) > MOST_UNPACKED_MEBIBYTES << 20:
            raise Unreadable(f"Unpacked, it may have at most {MOST_UNPACKED_MEBIBYTES} MiB.")
        with warnings.catch_warnings(action="ignore"):  # of styles and charts that it does not read
            book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
            sheets = {
                each.title: _bounded(each.iter_rows(max_col=MOST_COLUMNS, values_only=True))
                for each in book.worksheets[:MOST_SHEETS]
            }
    except Unreadable:
        raise
    except Exception:  # a damaged file can fail in any of the layers under openpyxl
        raise Unreadable("It is not a workbook that can be read. Save it as .xlsx, or as CSV.") from None
    sets = {sheet_name(each).casefold(): each for each in game.places}
    if named := [rows for title, rows in sheets.items() if sets.get(title.strip().casefold()) == which]:
        return named[0]
    found = [title for title, rows in sheets.items() if any(symbols.count_in([row]) > 2 for row in rows)]
    if len(found) > 1 or any(title.strip().casefold() in sets for title in found):
        raise Unreadable(f"It has strips in {', '.join(map(quote, found))}. Call one {quote(sheet_name(which))}.")
    return sheets[found[0]] if found else []


def _bounded(rows: Any) -> Rows:
    return [
        ["" if cell is None else str(cell).strip() for cell in row[:MOST_COLUMNS]] for row in islice(rows, MOST_ROWS)
    ]


def _columns(rows: Rows, symbols: _Symbols) -> Strips:
    numbered = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
    first = next((index for index, (_, row) in enumerate(numbered) if symbols.count_in([row]) > 1), None)
    if first is None:
        raise Unreadable("No row of it has several of the rules' symbols. It needs a column for each reel.")
    reels = [column for column, cell in enumerate(numbered[first][1]) if cell in symbols]
    while first and sum(map(bool, above := _at(numbered[first - 1][1], reels))) > 1 and symbols.count_in([above]):
        first -= 1  # a stop, whose other cells are wrong
    _check_heading(_at(numbered[first - 1][1], reels) if first else [], *numbered[first], symbols)
    strips = []
    for column in range(max(len(row) for _, row in numbered[first:])):
        cells = {number: _at(row, [column])[0] for number, row in numbered[first:]}
        filled = [cell for cell in cells.values() if cell]
        if not filled or (filled[0].isdigit() and _counts_up(filled)):
            continue
        if any(cell in symbols for cell in filled):
            strips.append(_strip(dict(islice(cells.items(), len(filled))), column + 1, symbols))
        elif strips and len(filled) == len(strips[-1]) and all(cell.isdigit() for cell in filled):
            raise Unreadable(
                f"Column {column + 1} looks like weights. Every stop is as likely, so repeat a symbol instead."
            )
    return tuple(strips)


def _at(row: list[str], columns: Sequence[int]) -> list[str]:
    return [row[column] if column < len(row) else "" for column in columns]


def _check_heading(heading: list[str], number: int, first_row: list[str], symbols: _Symbols) -> None:
    """`heading` is what stands above the first row's symbols."""
    known, others = ([cell for cell in first_row if cell and (cell in symbols) is wanted] for wanted in (True, False))
    is_labelled = all(map(str.isdigit, known)) and not all(map(str.isdigit, others))
    if is_labelled or (_counts_up(known) and not (heading and all(heading))):
        raise Unreadable(
            f"Row {number} could be a heading, or the first stop. Have only Reel 1, Reel 2… above the stops."
        )
    order = [int(match[0]) for cell in heading if (match := re.search("[0-9]{1,3}$", cell))]
    if len(order) == len(heading) and order != sorted(order):
        raise Unreadable("Its reels' headings are not in order. Put the first reel on the left.")


def _strip(cells: Mapping[int, str], column: int, symbols: _Symbols) -> tuple[str, ...]:
    if len(cells) > MAX_ITEMS:
        raise Unreadable(f"Column {column} has over {MAX_ITEMS} stops, which is the most that a strip may have.")
    for number in (number for number, cell in cells.items() if not cell):
        raise Unreadable(f"Row {number}, column {column} is empty, though its strip goes on below.")
    return tuple(symbols.id_of(cell, f"Row {number}, column {column}") for number, cell in cells.items())


def _counts_up(cells: Sequence[str]) -> bool:
    """As the numbers of stops do, or the letters of columns."""
    series = (map(str, range(MOST_ROWS)), map(str, range(1, MOST_ROWS)), ascii_lowercase)
    return len(cells) > 2 and any(
        [cell.casefold() for cell in cells] == list(islice(each, len(cells))) for each in series
    )
