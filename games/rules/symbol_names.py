"""Finding which of a rules document's symbols a spreadsheet's cell means."""

import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches

from casino.core.documents import Unreadable, quote


class SymbolNames:
    """A cell may hold a symbol's id or its name, in any letter case."""

    def __init__(self, names_by_id: Mapping[str, str]) -> None:
        self._ids = list(names_by_id)
        self._ids_by_spelling: dict[str, set[str]] = {}
        for symbol, name in names_by_id.items():
            for spelling in filter(None, (_fold(symbol), _fold(name))):
                self._ids_by_spelling.setdefault(spelling, set()).add(symbol)

    def is_symbol(self, cell: str) -> bool:
        return _fold(cell) in self._ids_by_spelling

    def id_of(self, cell: str, place: str) -> str:
        """Return the id of the cell's symbol. Raise `Unreadable`, naming the place, unless there is exactly one."""
        found = [cell] if cell in self._ids else sorted(self._ids_by_spelling.get(_fold(cell), ()))
        if len(found) > 1:
            raise Unreadable(f"{place}: {quote(cell)} could be {' or '.join(map(quote, found))}. Give its id.")
        if not found:
            close = get_close_matches(_fold(cell[:200]), self._ids, n=1)
            hint = f" Did you mean {quote(close[0])}?" if close else ""
            raise Unreadable(f"{place}: the rules have no symbol {quote(cell)}.{hint}")
        return found[0]


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
