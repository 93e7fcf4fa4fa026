"""Games that are lists of finished rounds, called books, as Stake Engine's math SDK writes them.

A mode can have millions of books, so a rules document holds only the sums that price it, and the hashes that commit to
it. The rest is in *book files*, each of which is named by its SHA-256. A name can stand for only one content, so an
engine that is given a function to read them stays pure.

A book's file is its events, as canonical JSON. An *index* is a file of lines in rising order of key. A line is either
`key,sha256`, which leads to another index, or `key,sha256,id,pay100`, which leads to a book. To look a number up,
follow the first line whose key is above it. So a few small files prove which book a round drew.
"""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Generic, NamedTuple, TypeVar

from msgspec import Meta, Struct

from casino.core.documents import MAX_INTEGER, quote
from games.sdk.reading import Node
from games.sdk.sheet import BAND_NAMES
from games.sdk.stream import Stream

R = TypeVar("R")

MOST_MODES = 50
LONGEST_MODE_NAME = 40

_COST = re.compile(r"[0-9]{1,7}(\.[0-9]{1,4})?")

ReadBookFile = Callable[[str], bytes]
"""A function that returns the book file that has a given SHA-256, or raises `BookFileMissing`."""

_Sha256 = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
_Sum = Annotated[str, Meta(pattern=r"\A[0-9]{1,60}\Z")]  # It is text because it can pass 2^53.
_Pay100 = Annotated[int, Meta(ge=0, le=MAX_INTEGER)]


class BookFileMissing(LookupError):
    """No file is at hand whose content has this SHA-256."""


class IndexLine(NamedTuple):
    """A line of an index. It has an `id` and a `pay100` if it leads to a book, and not to another index."""

    key: int
    sha256: str
    id: int | None = None
    pay100: int | None = None

    @classmethod
    def parse(cls, line: bytes) -> "IndexLine":
        key, sha256, *of_book = line.split(b",")
        return cls(int(key), sha256.decode(), *map(int, of_book))


class Book(NamedTuple):
    """A finished round: its id, what it pays for a base stake of 100, and the name of the file that has its events."""

    id: int
    pay100: int
    sha256: str


class BookContent(Struct, frozen=True, forbid_unknown_fields=True):
    """What importing found of a mode's books. Every figure is weighted, and so leaves out books of no weight."""

    books: Annotated[int, Meta(ge=1, le=MAX_INTEGER)]
    weights_sha256: _Sha256  # of the rows `id,weight,pay100`, each ended by a line feed
    by_weight: _Sha256  # the index whose keys are the running totals of the weights
    by_id: _Sha256  # the index whose keys are the ids plus one
    pay100_step: _Pay100  # of which every `pay100` is a multiple
    top_pay100: _Pay100
    top_weight: _Sum
    squares: _Sum  # the sum of weight × pay100²
    bands: Annotated[tuple[tuple[_Sum, _Sum], ...], Meta(min_length=len(BAND_NAMES), max_length=len(BAND_NAMES))]
    """For each band of wins in base stakes, the sum of its weights, and the sum of weight × pay100."""


@dataclass(frozen=True, slots=True)
class BookMode:
    """One way to bet on a game. It costs `cost` base stakes, and draws from books of its own."""

    name: str
    cost: Fraction
    content: BookContent
    total_weight: int

    @classmethod
    def read_all(cls, node: Node) -> tuple["BookMode", ...]:
        """Read a document's list of modes, and leave out those that have problems."""
        modes, entries = [], node.items(1, MOST_MODES)
        for entry, name in zip(entries, read_mode_names(entries), strict=True):
            entry.fields("name", "cost", "content")
            cost, content = read_cost(entry["cost"], entry["cost"].text()), entry["content"].typed(BookContent)
            total_weight = sum(int(weight) for weight, _ in content.bands) if content else 1
            if not 0 < total_weight < 2**64:
                entry["content"].report("The weights must add up to more than 0, and to less than 2^64.")
            if entry.sound:
                modes.append(cls(name, cost, content, total_weight))
        return tuple(modes)

    @staticmethod
    def named(modes: Iterable["BookMode"], name: str) -> "BookMode | None":
        """Return the mode that has this name, in any letter case."""
        return next((mode for mode in modes if mode.name.casefold() == name.casefold()), None)

    def draw(self, stream: Stream, read_file: ReadBookFile) -> Book:
        """Draw the first book whose running total of weights is above `below(total_weight)`."""
        if not (book := _look_up(self.content.by_weight, stream.below(self.total_weight), read_file)):
            raise ValueError("The index has less weight than the rules say.")
        return book

    def book(self, book_id: int, read_file: ReadBookFile) -> Book | None:
        found = _look_up(self.content.by_id, book_id, read_file)
        return found if found and found.id == book_id else None

    def weights(self, read_file: ReadBookFile) -> Iterator[bytes]:
        """Yield each line of the file whose hash is `weights_sha256`."""
        total = 0
        for line in _lines_of_books(self.content.by_weight, read_file):
            yield b"%d,%d,%d\n" % (line.id, line.key - total, line.pay100)  # type: ignore[str-format]
            total = line.key


@dataclass(frozen=True, kw_only=True)
class BookGame(Generic[R]):
    """What an engine adds if it plays books."""

    modes: Callable[[R], Sequence[BookMode]]
    with_files: Callable[[R, ReadBookFile], R]
    """Returns the rules together with the function that reads their book files."""


def read_mode_names(modes: Sequence[Node]) -> list[str]:
    """Return each mode's name. Report a name that a URL could not hold, or that an earlier mode has."""
    names: list[str] = []
    for mode in modes:
        name = mode["name"].text(LONGEST_MODE_NAME)
        if "/" in name or not name.isprintable() or name in (".", "..") or name != name.strip():
            mode["name"].report(f"Must be printable text with no slash, and no space at either end, not {quote(name)}.")
        elif name and name.casefold() in map(str.casefold, names):
            mode["name"].report(f"Another mode is named {quote(name)}. Letter case makes no difference.")
        names.append(name)
    return names


def read_cost(node: Node, text: str) -> Fraction:
    """Return the cost that this text spells, or report it as the node's problem."""
    if _COST.fullmatch(text) and (cost := Fraction(text)):
        return cost
    if node.sound:
        node.report(
            f"Must be a decimal above 0 and under ten million, with up to four places, not {quote(node.value)}."
        )
    return Fraction(1)


def name_of_file(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def reader_of(files: Mapping[str, bytes]) -> ReadBookFile:
    """Return a function that reads from these files, which are keyed by their names."""

    def read_file(sha256: str) -> bytes:
        if sha256 not in files:
            raise BookFileMissing(sha256)
        return files[sha256]

    return read_file


def _look_up(index: str, number: int, read_file: ReadBookFile) -> Book | None:
    lines = read_file(index).splitlines()
    if (place := bisect_right(lines, number, key=lambda line: int(line.partition(b",")[0]))) == len(lines):
        return None
    line = IndexLine.parse(lines[place])
    if line.id is None or line.pay100 is None:
        return _look_up(line.sha256, number, read_file)
    return Book(line.id, line.pay100, line.sha256)


def _lines_of_books(index: str, read_file: ReadBookFile) -> Iterator[IndexLine]:
    for line in map(IndexLine.parse, read_file(index).splitlines()):
        yield from _lines_of_books(line.sha256, read_file) if line.id is None else [line]
