"""Loading reel strips into a rules document from a spreadsheet: pasted, saved as text, or a workbook's sheet."""

from collections.abc import Mapping
from io import BytesIO
from itertools import islice
from typing import Any

from casino.core.documents import Unreadable, quote
from casino.core.spreadsheets import open_sheets
from casino.core.spreadsheets.sheets import Limits, Sheet, describe_sheets
from casino.core.spreadsheets.text_files import SEPARATORS, TOP_ROWS
from games.rules.strip_layout import read_layout
from games.rules.symbol_names import SymbolNames
from games.sdk.reading import Node, Path, place_of
from games.sdk.registry import installed
from games.sdk.strips import StripGame, Strips

MOST_MEBIBYTES = 1
LIMITS = Limits(MOST_MEBIBYTES, unpacked_mebibytes=10)


def game_of(document: object) -> StripGame[Any] | None:
    kind = Node(document)["kind"].text()
    return installed().engines[kind].strips if kind in installed().engines else None


def sheet_name(which: str) -> str:
    return f"{which.capitalize()} strips"


def load(document: Any, which: str, raw: bytes) -> tuple[dict[str, Any], str]:
    """Return the document with one set of strips replaced, and an account of what was read and what was passed over."""
    if not (game := game_of(document)):
        raise Unreadable("The rules are of a kind that has no reel strips.")
    if which not in game.places:
        raise Unreadable(f"The rules have no strips called {quote(which)}, only {' and '.join(game.places)}.")
    if not isinstance(Node(document).at(parent := game.places[which][:-1]).value, dict):
        raise Unreadable(f"The rules have no {place_of(parent)} to put them in.")
    symbols = SymbolNames(game.symbols(Node(document)))
    with open_sheets(BytesIO(raw), LIMITS, symbols.is_symbol, SEPARATORS + " ") as sheets:
        sheet = _choose_sheet(sheets, which, game, symbols)
        try:
            strips, passed_over = read_layout(sheet, symbols)
        except Unreadable as error:
            if sheet.is_unicode:
                raise
            raise Unreadable(f"{error} It was read as Windows-1252. If letters are wrong, save it as UTF-8.") from None
        lengths = ", ".join(str(len(strip)) for strip in strips)
        account = [f"Read {len(strips)} strips. Their stops number {lengths}.", *describe_sheets(sheets, sheet)]
    return with_strips(document, game.places[which], strips), " ".join(account + passed_over)


def with_strips(document: Mapping[Any, Any], path: Path, strips: Strips) -> dict[str, Any]:
    inner = with_strips(document[path[0]], path[1:], strips) if path[1:] else list(map(list, strips))
    return {**document, str(path[0]): inner}


def _choose_sheet(sheets: list[Sheet], which: str, game: StripGame[Any], symbols: SymbolNames) -> Sheet:
    """Return the sheet that is named for this set, or else the only one with strips that is not named for another."""
    sets = {sheet_name(each).casefold(): each for each in game.places}

    def set_of(sheet: Sheet) -> str | None:
        return sets.get(sheet.name.strip().casefold())

    def has_strips(sheet: Sheet) -> bool:
        return any(sum(map(symbols.is_symbol, row.filled)) > 2 for row in islice(sheet.rows(), TOP_ROWS))

    if named := [sheet for sheet in sheets if set_of(sheet) == which]:
        return named[0]
    found = sheets if len(sheets) == 1 else list(filter(has_strips, sheets))
    if not found:
        raise Unreadable(f"None of its sheets begins with strips. Call the right one {quote(sheet_name(which))}.")
    if len(found) > 1 or set_of(found[0]):
        names = ", ".join(quote(sheet.name) for sheet in found[:5])
        raise Unreadable(f"It has strips in {names}. Call one {quote(sheet_name(which))}.")
    return found[0]
