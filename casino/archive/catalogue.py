"""Finds archived rows: first the files that could hold them, in PostgreSQL, and then the rows in those files.

A caller that wants both hot and archived rows must read the hot ones first. If a month is dropped between the two
reads, its rows are then found twice, and not missed. Every function that opens a file can raise `ArchiveUnavailable`.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from types import ModuleType
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from casino.archive import conditions
from casino.archive.errors import require_archive_url
from casino.archive.models import Part
from casino.core.database import id_array, query

M = TypeVar("M")

Row = dict[str, Any]
"""An archived row, with the columns that docs/archive.md lists. Its ids are text."""

PARTS_AT_A_TIME = 100

_BOUNDARY = "SELECT below FROM archive_month WHERE dropped_at IS NOT NULL ORDER BY below DESC LIMIT 1"
_PARTS_OF_IDS = """
    SELECT wanted::text, part.id FROM unnest(%s::uuid[]) AS wanted, LATERAL (
        SELECT id, lowest FROM archive_part WHERE kind = %s AND highest >= wanted ORDER BY highest LIMIT 1
    ) AS part WHERE lowest <= wanted
"""


def boundary() -> UUID | None:
    """Return the id below which history has left PostgreSQL, or None if none has."""
    return rows[0][0] if (rows := query(_BOUNDARY)) else None


def by_id(kind: str, ids: Collection[UUID]) -> dict[UUID, Row]:
    """Return those of these rounds or transfers that are in the archive, with all of their columns."""
    found = (row for part, wanted in _by_part(kind, ids) for row in _reader().rows_with_ids(part, wanted))
    return {UUID(row["id"]): row for row in found}


def absent(kind: str, ids: Collection[UUID]) -> set[UUID]:
    """Return those of these rounds or transfers that no file holds."""
    present = {key for part, wanted in _by_part(kind, ids) for key in _reader().ids_among(part, wanted)}
    return {each for each in ids if str(each) not in present}


def in_part(part: Part, ids: Collection[object]) -> list[Row]:
    """Return those of one file's rows that have these ids."""
    return list(_reader().rows_with_ids(part, ids))


def select(kind: str, condition: Q, *, newest_first: bool = False) -> Iterator[Row]:
    """Yield the rows that match, in order of id, without a round's events. Files are opened as they are reached."""
    for part in parts_for(kind, condition, newest_first=newest_first):
        yield from matching(part, condition, newest_first=newest_first)


def matching(part: Part, condition: Q, *, newest_first: bool = False) -> Iterator[Row]:
    """Yield the rows of one file that match, in order of id."""
    yield from _reader().matching_rows(part, condition, newest_first=newest_first)


def candidates(kind: str, condition: Q) -> QuerySet[Part]:
    """Select the files of dropped months that could hold a matching row."""
    if not (below := boundary()):
        return Part.objects.none()
    by_pair = conditions.for_pairs(kind, condition)
    return _parts().filter(conditions.for_parts(kind, condition), by_pair, kind=kind, lowest__lt=below)


def parts_for(kind: str, condition: Q, *, newest_first: bool = False) -> Iterator[Part]:
    """Yield the `candidates`, in order of their ids."""
    yield from in_order(candidates(kind, condition), newest_first=newest_first)


def in_order(parts: QuerySet[Part], *, newest_first: bool) -> Iterator[Part]:
    """Yield some files of one kind in order of their ids, reading the index a page at a time."""
    order, beyond = ("-lowest", "lowest__lt") if newest_first else ("highest", "highest__gt")
    parts = parts.order_by(order)
    page = list(parts[:PARTS_AT_A_TIME])
    while page:
        yield from page
        later = parts.filter(**{beyond: getattr(page[-1], order.removeprefix("-"))})
        page = list(later[:PARTS_AT_A_TIME]) if len(page) == PARTS_AT_A_TIME else []


def parts_by_id(ids: Collection[int]) -> list[Part]:
    return list(_parts().filter(id__in=ids)) if ids else []


def page_of_both(
    hot: list[M],
    archived: Iterable[M],
    limit: int,
    *,
    newest_first: bool,
    key: str = "id",
    first_hot_key: Callable[[], Any] = boundary,
) -> list[M]:
    """Return the first rows, in order of `key`, of a page of hot rows and a lazy sequence of archived ones.

    No file is opened for a full page of the newest rows. Hot rows nearly always come after all the archived ones. The
    exceptions were made at the turn of a month, or dated by a wrong clock.
    """
    turn, key_of = first_hot_key(), attrgetter(key)
    if turn is None or (newest_first and len(hot) == limit and key_of(hot[-1]) >= turn):
        return hot
    merged = heapq.merge(hot, archived, key=key_of, reverse=newest_first)
    return [next(same) for _, same in islice(groupby(merged, key_of), limit)]


def require_readable(kind: str, condition: Q) -> None:
    """Raise now, and not in the middle of a download, if matching rows are archived and the store cannot be read."""
    if part := next(parts_for(kind, condition), None):
        _reader().require_present(part)


def _by_part(kind: str, ids: Collection[UUID]) -> list[tuple[Part, list[str]]]:
    """Return the files whose ranges include any of these ids, each with those ids."""
    wanted = defaultdict(list)
    for row_id, part_id in query(_PARTS_OF_IDS, [id_array(ids), str(kind)]) if ids else ():
        wanted[part_id].append(row_id)
    return [(part, wanted[part.id]) for part in parts_by_id(wanted)]


def _parts() -> QuerySet[Part]:
    return Part.objects.defer("mentions")


def _reader() -> ModuleType:
    """Import the reader, which needs pyarrow. A system that has no archive may not have that installed."""
    require_archive_url()
    from casino.archive import reader

    return reader
