"""Importing a game: checking its books, storing them with their indexes, and writing its rules document."""

import hashlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from itertools import accumulate, islice
from math import gcd, lcm
from pathlib import Path
from typing import Any

import msgspec
from django.db import transaction

from casino.core import staff_log
from casino.core.database import query, try_advisory_lock
from casino.core.documents import MAX_INTEGER, digest
from casino.core.usage import UsageError
from games.books import sources
from games.books.models import ImportedMode
from games.books.sources import Problems, Rows, Source
from games.books.store import Writer
from games.sdk.books import BookContent
from games.sdk.sheet import BAND_NAMES, BANDS

LINES_IN_AN_INDEX = 32  # This is part of what the rules commit to, so changing it would change every import's hashes.
USUAL_STAKES = 10, 10_000  # the lowest and the highest, in a new document

Progress = Callable[[int, int], None]


def import_modes(*, folder: Path, slug: str, progress: Progress, now: datetime) -> list[dict[str, Any]]:
    """Store a folder's books, and return its modes as rules list them. Raise `InvalidBooks`, and store nothing."""
    listed, problems, writer = sources.read_index(folder), Problems(), Writer()
    with transaction.atomic():
        query("SET LOCAL idle_in_transaction_session_timeout = 0")  # Reading a large file of weights takes a while.
        if not try_advisory_lock("importing books"):
            raise UsageError("Another import of books is under way. Try again when it has finished.")
        contents = [_import_mode(source, writer, problems, progress) for source in listed]
        if problems.found:
            problems.stop()
        writer.flush()
        imported = [ImportedMode(digest=digest(content), imported_at=now) for content in contents]
        ImportedMode.objects.bulk_create(imported, ignore_conflicts=True)
        after = {"modes": {source.name: mode.digest for source, mode in zip(listed, imported, strict=True)}}
        staff_log.record(staff=staff_log.COMMAND_LINE, action="Imported books", subject=slug, after=after, now=now)
    return [
        {"name": source.name, "cost": source.cost, "content": msgspec.json.decode(msgspec.json.encode(content))}
        for source, content in zip(listed, contents, strict=True)
    ]


def stakes_for(modes: Sequence[dict[str, Any]]) -> dict[str, int]:
    """Return a usual range of base stakes, in the smallest step at which every cost and every payout is whole."""
    shares = [Fraction(mode["cost"]) for mode in modes]
    shares += [Fraction(mode["content"]["pay100_step"], 100) for mode in modes]
    step, (lowest, highest) = lcm(*(share.denominator for share in shares)), USUAL_STAKES
    highest = min(highest, 100 * MAX_INTEGER // max(1, *(mode["content"]["top_pay100"] for mode in modes)))
    return {"min": (least := lowest + -lowest % step), "max": max(highest - highest % step, least), "step": step}


def _import_mode(source: Source, writer: Writer, problems: Problems, progress: Progress) -> BookContent | None:
    """Check a mode, and store it unless a problem has been found, in this mode or in an earlier one."""
    if not (rows := sources.read_weights(source.weights, problems)):
        return None
    names = bytearray(32 * len(rows.weights))  # of the books' files, in the order of the rows
    for place, events in sources.read_books(source, rows, problems, progress):
        if not problems.found:
            names[32 * place : 32 * place + 32] = bytes.fromhex(writer.add(events))
    if problems.found:
        return None

    def line(key: int, book_id: int) -> tuple[int, bytes]:
        place = rows.place_of[book_id]
        return key, f"{names[32 * place : 32 * place + 32].hex()},{book_id},{rows.pay100[place]}".encode()

    return _content(
        rows,
        by_weight=_store_index(map(line, accumulate(rows.weights), rows.place_of), writer),
        by_id=_store_index((line(book_id + 1, book_id) for book_id in sorted(rows.place_of)), writer),
    )


def _store_index(lines: Iterable[tuple[int, bytes]], writer: Writer) -> str:
    """Store these lines, each a key and the rest of its text, as a tree of indexes. Return the name of its root."""
    above = [
        (batch[-1][0], writer.add(b"".join([b"%d,%s\n" % line for line in batch])).encode())
        for batch in _batches(iter(lines))
    ]
    return above[0][1].decode() if len(above) == 1 else _store_index(above, writer)


def _batches(lines: Iterator[tuple[int, bytes]]) -> Iterator[list[tuple[int, bytes]]]:
    return iter(lambda: list(islice(lines, LINES_IN_AN_INDEX)), [])


def _content(rows: Rows, *, by_weight: str, by_id: str) -> BookContent:
    weights_hash, weight_of = hashlib.sha256(), Counter[int]()
    for book_id, weight, pay100 in zip(rows.place_of, rows.weights, rows.pay100, strict=True):
        weights_hash.update(b"%d,%d,%d\n" % (book_id, weight, pay100))
        if weight:
            weight_of[pay100] += weight
    bands, ends = [[0, 0] for _ in BAND_NAMES], [100 * end for end in BANDS]
    for pay100, weight in weight_of.items():
        band = bands[bisect_left(ends, pay100)]
        band[0], band[1] = band[0] + weight, band[1] + weight * pay100
    return BookContent(
        books=len(rows.weights),
        weights_sha256=weights_hash.hexdigest(),
        by_weight=by_weight,
        by_id=by_id,
        pay100_step=gcd(*weight_of),
        top_pay100=max(weight_of),
        top_weight=str(weight_of[max(weight_of)]),
        squares=str(sum(weight * pay100**2 for pay100, weight in weight_of.items())),
        bands=tuple((str(weight), str(paid)) for weight, paid in bands),
    )
