"""Keeping book files in PostgreSQL, where every host can read them and every backup has them."""

import threading
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

import zstandard

from casino.core.database import query
from casino.core.documents import digest
from casino.core.sql import run
from games.books.models import ImportedMode
from games.sdk.books import BookContent, BookFileMissing, name_of_file

MOST_BOOK_BYTES = 2 << 20
CACHED_BYTES = 16 << 20
BYTES_IN_A_BATCH = 1 << 20

_READ = "SELECT packed FROM books_bookfile WHERE id = $1"
_WRITE = """
    INSERT INTO books_bookfile AS stored SELECT * FROM unnest(%s::uuid[], %s::bytea[])
    ON CONFLICT (id) DO UPDATE SET packed = excluded.packed WHERE stored.packed <> excluded.packed
"""


class _Cache:
    """The files that a process has read most lately, up to `CACHED_BYTES` in all."""

    def __init__(self) -> None:
        self._files, self._bytes, self._lock = OrderedDict[str, bytes](), 0, threading.Lock()

    def get(self, sha256: str) -> bytes | None:
        with self._lock:
            if content := self._files.get(sha256):
                self._files.move_to_end(sha256)
            return content

    def keep(self, sha256: str, content: bytes) -> None:
        with self._lock:
            self._bytes += len(content) * (sha256 not in self._files)
            self._files[sha256] = content
            while self._bytes > CACHED_BYTES:
                self._bytes -= len(self._files.popitem(last=False)[1])

    def clear(self) -> None:
        with self._lock:
            self._files.clear()
            self._bytes = 0


cache = _Cache()
_of_thread = threading.local()  # A decompressor is slow to make, and cannot be shared between threads.


def read_file(sha256: str) -> bytes:
    """Return a stored file. Raise `BookFileMissing` if there is none, or if it has been changed."""
    if not (content := cache.get(sha256)):
        content = next((unpack(packed) for (packed,) in run(_READ, id_of(sha256))), b"")
        if not content or name_of_file(content) != sha256:
            raise BookFileMissing(sha256)
        cache.keep(sha256, content)
    return content


def id_of(sha256: str) -> UUID:
    return UUID(sha256[:32])


def unpack(packed: bytes) -> bytes:
    """Return a file's content, or nothing if the stored bytes are damaged."""
    if not hasattr(_of_thread, "decompressor"):
        _of_thread.decompressor = zstandard.ZstdDecompressor()
    with suppress(zstandard.ZstdError):
        if zstandard.frame_content_size(packed) <= 2 * MOST_BOOK_BYTES:
            return bytes(_of_thread.decompressor.decompress(packed))
    return b""


def not_imported(contents: Collection[BookContent]) -> list[BookContent]:
    """Return those of these contents that no import into this database has given."""
    known = set(ImportedMode.objects.filter(pk__in=list(map(digest, contents))).values_list("pk", flat=True))
    return [content for content in contents if digest(content) not in known]


class Writer:
    """Stores files in batches, in the caller's transaction. A file that is there already is stored only once."""

    def __init__(self) -> None:
        self._batch: dict[str, bytes] = {}
        self._bytes, self._compress = 0, zstandard.ZstdCompressor(level=1).compress

    def add(self, content: bytes) -> str:
        """Return the file's name."""
        sha256 = name_of_file(content)
        self._batch[sha256[:32]] = packed = self._compress(content)
        self._bytes += len(packed)
        if self._bytes > BYTES_IN_A_BATCH:
            self.flush()
        return sha256

    def flush(self) -> None:
        if self._batch:
            query(_WRITE, [list(self._batch), list(self._batch.values())])
        self._batch, self._bytes = {}, 0
