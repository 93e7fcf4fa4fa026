"""Checks the stored book files: each against its name, and that nothing which an index or a game names is missing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from uuid import UUID

from games.books import store
from games.books.models import BookFile
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import RulesVersion
from games.rules.queries import by_hash
from games.sdk.books import IndexLine, name_of_file
from verification.findings import Finding

CODE = "book_mismatch"

_ADVICE = "Importing the game's books again mends it."


def check_files(ids: Sequence[UUID]) -> Iterator[Finding]:
    named: list[str] = []
    for file in BookFile.objects.filter(id__any=ids):
        content = store.unpack(bytes(file.packed))
        if store.id_of(name_of_file(content)) != file.id:
            yield Finding(CODE, None, f"{file} has been changed. {_ADVICE}")
        elif not content.startswith(b"["):
            named += (IndexLine.parse(line).sha256 for line in content.splitlines())
    for sha256 in _missing(named):
        yield Finding(CODE, None, f"The book file {sha256} is missing. {_ADVICE}")


def check_versions(ids: Sequence[int]) -> Iterator[Finding]:
    """Check that the modes of these published rules are as they were imported, and still have their indexes."""
    for version in RulesVersion.objects.filter(id__in=ids, game__kind="books").defer("document"):
        with suppress(OutOfOrder), calling_engine(version.game_id):
            for mode in by_hash(version.rules_hash).book_modes:
                if store.not_imported([mode.content]) or _missing([mode.content.by_weight, mode.content.by_id]):
                    yield Finding(CODE, None, f"The books of the mode {mode.name} of {version} are missing. {_ADVICE}")


def _missing(names: Iterable[str]) -> list[str]:
    wanted = {store.id_of(sha256): sha256 for sha256 in names}
    stored = set(BookFile.objects.filter(id__any=wanted).values_list("id", flat=True))
    return [sha256 for file_id, sha256 in wanted.items() if file_id not in stored]
