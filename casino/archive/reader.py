"""Reads rows from the archive's files, fetching only the row groups that can hold them.

Reading trusts a file that has the right size and label, and whose pages match their checksums. It is the audit that
compares whole files with their signed hashes.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from django.db.models import Q

from casino.archive import conditions, layout, storage
from casino.archive.errors import FileDamaged
from casino.archive.models import Part

MOST_CACHED_BYTES = 48 << 20
CONVERTED_AT_A_TIME = 200

_IDS, _SUMMARIES = "ids", "summaries"


class _Cache:
    """The tables that were read last. A page of history is first listed and then shown, from the same row groups."""

    def __init__(self) -> None:
        self._tables: OrderedDict[tuple[str, int | str], tuple[Any, int]] = OrderedDict()
        self._bytes, self._lock = 0, threading.Lock()

    def get(self, part: Part, piece: int | str) -> Any:
        with self._lock:
            if (key := (part.sha256, piece)) not in self._tables:
                return None
            self._tables.move_to_end(key)
            return self._tables[key][0]

    def groups_of(self, part: Part) -> list[Any]:
        with self._lock:
            pieces = [piece for sha256, piece in self._tables if sha256 == part.sha256 and isinstance(piece, int)]
        return [table for piece in pieces if (table := self.get(part, piece)) is not None]

    def put(self, part: Part, piece: int | str, table: Any) -> Any:
        with self._lock:
            if (key := (part.sha256, piece)) not in self._tables:
                self._tables[key] = table, (size := table.get_total_buffer_size())
                self._bytes += size
            while self._bytes > MOST_CACHED_BYTES:
                self._bytes -= self._tables.popitem(last=False)[1][1]
        return table


_cache = _Cache()


def rows_with_ids(part: Part, ids: Collection[Any]) -> Iterator[dict[str, Any]]:
    """Yield those of a file's rows that have these ids, with every column."""
    wanted = pa.array(list(set(ids)))
    found = [_with_ids(group, wanted) for group in _cache.groups_of(part)]
    if sum(map(len, found)) < len(wanted):
        with _opened(part) as file:
            places = pc.indices_nonzero(pc.is_in(_ids(part, file), wanted)).to_pylist()
            numbers = {place // file.metadata.row_group(0).num_rows for place in places}
            found = [_with_ids(_group(part, file, number), wanted) for number in sorted(numbers)]
    for table in found:
        yield from table.to_pylist()


def matching_rows(part: Part, condition: Q, *, newest_first: bool) -> Iterator[dict[str, Any]]:
    """Yield the rows of a file that match, in order of id, without a round's events."""
    owners = conditions.values_allowed(layout.sort_column(part.kind), condition)
    if owners is not None:
        with _opened(part) as file:
            tables = [_group(part, file, number) for number in _groups_holding(part, file, owners)]
    elif (summaries := _cache.get(part, _SUMMARIES)) is not None:
        tables = [summaries]
    else:
        with _opened(part) as file:
            tables = [_cache.put(part, _SUMMARIES, file.read(_without_events(file.schema_arrow), use_threads=False))]
    if tables:
        table = pa.concat_tables(tables).select(_without_events(tables[0].schema))
        table = table.filter(conditions.for_rows(condition, pc.field))
        table = table.sort_by([("id", "descending" if newest_first else "ascending")])
        for batch in table.to_batches(CONVERTED_AT_A_TIME):
            yield from batch.to_pylist()


def ids_among(part: Part, ids: Collection[str]) -> list[str]:
    """Return those of these ids that a file has."""
    with _opened(part) as file:
        held = _ids(part, file)
    return list(held.filter(pc.is_in(held, pa.array(list(ids)))).to_pylist())


def whole_file(part: Part) -> bytes:
    """Fetch a file past every cache. Raise `FileDamaged` unless it is exactly what was written."""
    content = storage.read(part.name)
    if hashlib.sha256(content).hexdigest() != part.sha256:
        raise FileDamaged(f"The archive's file {part.name} has been changed or replaced.")
    return content


def whole_table(part: Part) -> Any:
    """Return all of a file's rows, after checking the file against its hash."""
    return pq.ParquetFile(pa.BufferReader(whole_file(part))).read(use_threads=False)


def require_present(part: Part) -> None:
    with _opened(part):
        pass


@contextmanager
def _opened(part: Part) -> Iterator[Any]:
    with storage.opened(part.name) as source:
        if source.size() != part.bytes:
            raise FileDamaged(f"The archive's file {part.name} has been changed or replaced.")
        try:
            file = pq.ParquetFile(source, pre_buffer=True, page_checksum_verification=True)
            if (file.metadata.metadata or {}).get(layout.LABEL) != layout.label_of(part.kind, part.lowest):
                raise FileDamaged(f"The archive's file {part.name} has been changed or replaced.")
            yield file
        except (OSError, pa.ArrowException):
            whole_file(part)  # pyarrow reports a damaged page as it does a failed request, and the hash tells which.
            raise


def _group(part: Part, file: Any, number: int) -> Any:
    cached = _cache.get(part, number)
    return _cache.put(part, number, file.read_row_group(number, use_threads=False)) if cached is None else cached


def _ids(part: Part, file: Any) -> Any:
    cached = _cache.get(part, _IDS)
    return (_cache.put(part, _IDS, file.read(["id"], use_threads=False)) if cached is None else cached)["id"]


def _groups_holding(part: Part, file: Any, owners: Collection[str]) -> Iterator[int]:
    """Yield the numbers of the row groups whose range of players or wallets includes one of these."""
    column = file.schema_arrow.get_field_index(layout.sort_column(part.kind))
    for number in range(file.num_row_groups):
        bounds = file.metadata.row_group(number).column(column).statistics
        lowest, highest = bounds.min, bounds.max
        if any(lowest <= owner <= highest for owner in owners):
            yield number


def _with_ids(table: Any, ids: Any) -> Any:
    return table.filter(pc.is_in(table["id"], ids))


def _without_events(schema: Any) -> list[str]:
    return [name for name in schema.names if name != "events"]
