"""The book files in an export. A round carries the few that prove its book, so the whole game need not be there."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from games.books import store
from games.rounds.events import Record
from games.rounds.state import Round, fold
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import by_hash, playable
from games.sdk.books import name_of_file, reader_of
from verification.exports.layout import BOOK_FILES_REMEMBERED, ExportedRound
from verification.replay import replay


class BookFilesOfPage:
    """Finds the files that checking each round of a page will read, and lists each file once."""

    def __init__(self) -> None:
        self._read: dict[str, bytes] = {}
        self._noting_rules = cache(lambda rules_hash: playable(by_hash(rules_hash).document, self._note))

    def to_list_with(self, round_: Round, records: Sequence[Record], server_seed: str | None) -> tuple[str, ...]:
        if not round_.ruleset.engine.books:
            return ()
        listed = len(self._read)
        with suppress(OutOfOrder), calling_engine(round_.opened.game):
            noting = fold(records, self._noting_rules)
            noting.ruleset.engine.outcome(noting.state)
            if server_seed:
                list(replay(records, server_seed, self._noting_rules))
        return tuple(content.decode() for content in list(self._read.values())[listed:])

    def _note(self, sha256: str) -> bytes:
        return self._read.setdefault(sha256, store.read_file(sha256))


class ListedBookFiles:
    """The files that an export has listed most lately. Each is known by the hash of its own content."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self.read = reader_of(self._files)

    def remember(self, exported: ExportedRound) -> None:
        for content in (text.encode(errors="replace") for text in exported.book_files):
            self._files.pop(sha256 := name_of_file(content), None)
            self._files[sha256] = content
            if len(self._files) > BOOK_FILES_REMEMBERED:
                del self._files[next(iter(self._files))]
