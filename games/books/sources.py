"""Reading the folder that Stake Engine's math SDK writes: `index.json`, and each mode's weights and books."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import IO, Any, NoReturn

import msgspec
import zstandard

from casino.core import documents
from casino.core.documents import MAX_INTEGER, Unreadable, quote
from casino.core.files import read_document
from casino.core.spreadsheets import open_sheets
from casino.core.spreadsheets.sheets import Limits, Row
from games.books.store import MOST_BOOK_BYTES
from games.sdk.books import MOST_MODES, read_cost, read_mode_names
from games.sdk.reading import Node

MOST_BOOKS = 10_000_000  # in a mode
MOST_UNPACKED_GIBIBYTES = 64  # in a file of books
MOST_BLANK_LINES = 1000  # besides one for each book
MOST_DEPTH = 10  # of a book's events, which leaves room for the response or the export that holds them
MOST_PROBLEMS = 100

_LIMITS = Limits(mebibytes=640, unpacked_mebibytes=1)
_PACKED_BYTES_AT_A_TIME = 1024  # which can unpack to 32 MiB at most
_TO_SQUARE_BRACKETS = bytes.maketrans(b"{}", b"[]"), bytes(set(range(256)) - set(b"[]{}"))


class InvalidBooks(Exception):
    """The problems of a folder, each with its file and line."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class Problems:
    """Collects problems, and gives up once there are too many to be worth reading."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, file: Path, line: int | None, message: str) -> None:
        self.found.append(documents.printable(f"{file.name}{f', line {line}' if line else ''}: {message}"))
        if len(self.found) >= MOST_PROBLEMS:
            self.stop()

    def stop(self) -> NoReturn:
        raise InvalidBooks(self.found)


@dataclass(frozen=True, slots=True)
class Source:
    """A mode as `index.json` lists it."""

    name: str
    cost: str
    weights: Path
    events: Path


@dataclass(slots=True)
class Rows:
    """A mode's weights, in the order of their file."""

    place_of: dict[int, int] = field(default_factory=dict)  # by id
    weights: "array[int]" = field(default_factory=partial(array, "Q"))
    pay100: "array[int]" = field(default_factory=partial(array, "Q"))
    lines: "array[int]" = field(default_factory=partial(array, "Q"))


class _Book(msgspec.Struct, gc=False):
    id: int
    events: list[Any]
    pay100: int = msgspec.field(name="payoutMultiplier")


_decode_book = msgspec.json.Decoder(_Book).decode


def read_index(folder: Path) -> list[Source]:
    """Return the modes that a folder's `index.json` lists, or raise `InvalidBooks`."""
    node = Node(read_document(folder / "index.json", 1))
    _require_fields(node, "modes")
    sources, modes = [], node["modes"].items(1, MOST_MODES)
    for mode, name in zip(modes, read_mode_names(modes), strict=True):
        _require_fields(mode, "cost", "events", "name", "weights")
        if isinstance(given := mode["cost"].value, str):
            mode["cost"].report(f"Must be a number with no quotes, such as 1.0, not {quote(given)}.")
        read_cost(mode["cost"], cost := f"{Decimal(str(given)).normalize():f}" if type(given) in (int, float) else "")
        sources.append(Source(name, cost, _file_in(folder, mode["weights"]), _file_in(folder, mode["events"])))
    if node.problems:
        raise InvalidBooks([documents.printable(f"index.json, at {problem}") for problem in node.problems])
    return sources


def read_weights(file: Path, problems: Problems) -> Rows | None:
    """Return a file's rows, or None if they have a problem."""
    rows, known = Rows(), len(problems.found)
    try:
        with file.open("rb") as stream, open_sheets(stream, _LIMITS, str.isdigit) as sheets:
            if not (sheets and sheets[0].separator):
                raise Unreadable("It must be CSV, because a workbook rounds numbers that are as large as weights.")
            for row in sheets[0].rows():
                if problem := _add_row(rows, row):
                    problems.add(file, row.number, problem)
    except Unreadable as error:
        problems.add(file, None, str(error))
    if len(problems.found) == known:
        _check_total(file, rows, problems)
    return rows if len(problems.found) == known else None


def read_books(
    source: Source, rows: Rows, problems: Problems, progress: Callable[[int, int], None]
) -> Iterator[tuple[int, bytes]]:
    """Yield each sound book's place among the rows, with its events as canonical JSON. Report every other book."""
    found_on = array("Q", bytes(8 * len(rows.weights)))  # for each row, the line of its book
    try:
        for number, line in _lines(source.events, most_blank=len(found_on) + MOST_BLANK_LINES):
            try:
                book = _decode_book(line)
                place = _place_of(book, source, rows, found_on, number)
                yield place, _as_stored(book.events)
            except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
                problems.add(source.events, number, f"It is not a whole book. {error}.")
            except Unreadable as error:
                problems.add(source.events, number, str(error))
            if number % 1000 == 0:
                progress(number, len(found_on))
    except _CannotGoOn as error:
        problems.add(source.events, *error.args)
        return
    for book_id, place in rows.place_of.items():
        if not found_on[place]:
            problems.add(source.weights, rows.lines[place], f"{source.events.name} has no book with the id {book_id}.")


class _CannotGoOn(Exception):
    """The rest of a file cannot be read. The arguments are the line and the reason."""


def _require_fields(node: Node, *names: str) -> None:
    """Require these fields, and allow any others, since the format is not ours."""
    node.fields(*names, optional=tuple(node.value) if isinstance(node.value, dict) else ())


def _file_in(folder: Path, node: Node) -> Path:
    """Return the file that a node names. Neither the name nor a link may lead out of the folder."""
    if not (name := node.text()):
        return folder
    try:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            node.report(f"{quote(name)} is outside the folder.")
        elif not (folder / name).is_file():
            node.report(f"The folder has no file {quote(name)}.")
    except (OSError, RuntimeError):  # as for a name that is too long, or a loop of links
        node.report(f"The folder has no file {quote(name)}.")
    return folder / name


def _add_row(rows: Rows, row: Row) -> str | None:
    """Add a row, or return its problem."""
    cells = row.cells[:3] + [cell for cell in row.cells[3:] if cell]  # A spreadsheet may add empty columns.
    if len(cells) != 3:
        return f"A row must be `id,weight,pay100`, but this has {len(cells)} value{'s' * (len(cells) != 1)}."
    if not ((digits := "".join(cells)).isascii() and digits.isdigit() and all(cells) and max(map(len, cells)) <= 40):
        hint = " The file takes no header." if row.number == 1 and all(cells) and cells[0][0].isalpha() else ""
        return f"Its three values must be whole numbers in plain digits, not {quote(','.join(cells))}.{hint}"
    book_id, weight, pay100 = map(int, cells)
    if book_id >= 2**64 or weight >= 2**64:
        return "An id and a weight must each be less than 2^64."
    if pay100 > MAX_INTEGER:
        return "A payout must be less than 2^53."
    if book_id in rows.place_of:
        return f"The id {book_id} is repeated. Line {rows.lines[rows.place_of[book_id]]} has it too."
    if len(rows.weights) == MOST_BOOKS:
        raise Unreadable(f"A mode may have at most {MOST_BOOKS:,} books.")
    rows.place_of[book_id] = len(rows.weights)
    rows.weights.append(weight)
    rows.pay100.append(pay100)
    rows.lines.append(row.number)
    return None


def _check_total(file: Path, rows: Rows, problems: Problems) -> None:
    total = 0
    for weight, line in zip(rows.weights, rows.lines, strict=True):
        if (total := total + weight) >= 2**64:
            problems.add(file, line, "The weights overflow here. They must add up to less than 2^64.")
            return
    if not total:
        problems.add(file, None, "Every weight is 0, so no book can be drawn." if rows.lines else "It has no rows.")


def _place_of(book: _Book, source: Source, rows: Rows, found_on: "array[int]", line: int) -> int:
    """Note that a book has been found, and return the place of its row. Raise `Unreadable` unless the two agree."""
    if (place := rows.place_of.get(book.id)) is None:
        raise Unreadable(f"{source.weights.name} has no row with the id {quote(book.id)}.")
    if found_on[place]:
        raise Unreadable(f"The id {book.id} is repeated. Line {found_on[place]} has it too.")
    found_on[place] = line
    if book.pay100 != rows.pay100[place]:
        raise Unreadable(
            f"The payoutMultiplier of book {book.id} is {quote(book.pay100)}, "
            f"but line {rows.lines[place]} of {source.weights.name} has {rows.pay100[place]}."
        )
    return place


def _as_stored(events: list[Any]) -> bytes:
    text = documents.canonical(events)
    # Walking every book would double the time of an import. So brackets that close at once are taken out first.
    brackets = text.translate(*_TO_SQUARE_BRACKETS)
    for _ in range(MOST_DEPTH):
        brackets = brackets.replace(b"[]", b"")
    if brackets and documents.deeper_than(MOST_DEPTH, events):
        raise Unreadable(f"Its events are nested more than {MOST_DEPTH} levels deep.")
    if len(text) > MOST_BOOK_BYTES:
        raise Unreadable(f"A book may have at most {MOST_BOOK_BYTES >> 20} MiB.")
    return text


def _lines(file: Path, most_blank: int) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not blank, with its number. Raise `_CannotGoOn` at a limit, or where the file is bad."""
    number, blank, unpacked_bytes, unfinished = 0, 0, 0, b""
    try:
        with file.open("rb") as stream:
            for part in _unpacked(stream):
                if (unpacked_bytes := unpacked_bytes + len(part)) > MOST_UNPACKED_GIBIBYTES << 30:
                    raise _CannotGoOn(number + 1, f"The file may unpack to at most {MOST_UNPACKED_GIBIBYTES} GiB.")
                *lines, unfinished = (unfinished + part).split(b"\n")
                for line in lines:
                    _require_short(number := number + 1, line)
                    if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                        yield number, line
                    elif (blank := blank + 1) > most_blank:
                        raise _CannotGoOn(number, f"The file may have at most {most_blank:,} blank lines.")
                _require_short(number + 1, unfinished)
    except zstandard.ZstdError:
        raise _CannotGoOn(number + 1, "The file is damaged here, or is not compressed with zstd.") from None
    except EOFError:
        raise _CannotGoOn(number + 1, "The file is cut off here. Copy it again.") from None


def _require_short(number: int, line: bytes) -> None:
    if len(line) > MOST_BOOK_BYTES:
        raise _CannotGoOn(number, f"A book may unpack to at most {MOST_BOOK_BYTES >> 20} MiB.")


def _unpacked(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield a file's content in parts, and then a line feed. Raise `EOFError` if its last frame does not end.

    The library's own stream reader is not used, because it takes a file that is cut off for a shorter one.
    """
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    while packed := stream.read(_PACKED_BYTES_AT_A_TIME):
        while packed:
            frame = decompressor.decompressobj() if frame.eof else frame
            yield frame.decompress(packed)
            packed = frame.unused_data
    if not frame.eof:
        raise EOFError
    yield b"\n"
