"""The commit mark: the latest values of the database's commit counters, kept where a restore does not reach.

The mark is kept twice. Redis holds every host's commits, but may forget them. A file in `CASINO_ANCHOR_FOLDER` lasts,
but holds other hosts' commits only up to a second ago. A count in either only ever rises.
"""

import logging
import os
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from redis import RedisError

from casino.core import redis

log = logging.getLogger(__name__)

COUNTERS = 32

Counts = Mapping[int, int]
"""The counts of some commit counters, by their ids."""

_COUNT = struct.Struct("<Q")
_FINGERPRINT = struct.Struct("<QQ")
_FILE = struct.Struct(f"<{COUNTERS}QQQ")  # each counter's count, and then the fingerprint

_RAISE_COUNTS = """
    for at = 1, #ARGV, 2 do
        if tonumber(ARGV[at + 1]) > tonumber(redis.call('hget', KEYS[1], ARGV[at]) or 0) then
            redis.call('hset', KEYS[1], ARGV[at], ARGV[at + 1])
        end
    end
"""


@dataclass(frozen=True, slots=True)
class MarkFile:
    """What this host's file says.

    A backup of a whole disk or folder brings the file back along with the database, and then the two agree. So the
    file records a fingerprint that no copy keeps: its own inode, and the change time of an empty file beside it.
    """

    counts: Counts
    fingerprint: str
    is_copy: bool  # it has another inode
    is_original: bool  # it is neither a copy nor in doubt, as it is after being overwritten or given another owner


def read_redis(lineage: UUID) -> Counts | None:
    """Return the counts that Redis holds, which are none if it has forgotten them, or None if it does not answer."""
    try:
        stored: Any = redis.client().hgetall(_redis_key(lineage))
    except RedisError:
        return None
    return {int(counter): int(count) for counter, count in stored.items()}


def read_file(lineage: UUID) -> MarkFile | None:
    """Return this host's mark, or None if it has none."""
    return _read(path) if (path := _path(lineage)) else None


def adopt(folder: Path) -> None:
    """Take over the original marks in another anchor folder. They show that the journal beside them is whole."""
    for path in folder.glob("commit-mark-" + "[0-9a-f]" * 32):
        if (file := _read(path)) and file.is_original:
            keep_in_file(UUID(path.name.removeprefix("commit-mark-")), file.counts, durably=True)


def _read(path: Path) -> MarkFile | None:
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            content, found = os.read(descriptor, _FILE.size + 1), _fingerprint(descriptor, path)
        finally:
            os.close(descriptor)
        if len(content) == _FILE.size:
            *counts, inode, sealed_at = _FILE.unpack(content)
            is_copy, is_original = inode != found[0], (inode, sealed_at) == found
            return MarkFile(dict(enumerate(counts)), f"{inode}:{sealed_at}", is_copy, is_original)
    return None


def keep(lineage: UUID, counts: Counts) -> None:
    """Raise both marks to these counts. Call this only after they have been committed."""
    keep_in_file(lineage, counts)
    keep_in_redis(lineage, counts)


def keep_in_redis(lineage: UUID, counts: Counts) -> None:
    with suppress(RedisError):
        redis.client().eval(_RAISE_COUNTS, 1, _redis_key(lineage), *(each for pair in counts.items() for each in pair))


def keep_in_file(lineage: UUID, counts: Counts, *, durably: bool = False) -> None:
    """Raise this host's mark. Unless it is kept `durably`, it outlasts a kill but perhaps not a power cut.

    The file is not locked, since a frozen process would then stop all the others. If two processes race and the lower
    count wins, the next write puts that right.
    """
    if not (path := _path(lineage)):
        return
    try:
        if not _seal_of(path).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(_seal_of(path), os.O_CREAT, 0o600))  # unlike `touch`, this never changes an existing file
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            *stored, inode, sealed_at = _FILE.unpack(os.pread(descriptor, _FILE.size, 0).ljust(_FILE.size, b"\0"))
            for counter, count in counts.items():
                if count > stored[counter]:
                    os.pwrite(descriptor, _COUNT.pack(count), counter * _COUNT.size)
            if (inode, sealed_at) != (fingerprint := _fingerprint(descriptor, path)):
                os.pwrite(descriptor, _FINGERPRINT.pack(*fingerprint), COUNTERS * _COUNT.size)
            if durably:
                os.fdatasync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        _warn_once(path.parent, error.strerror)


@lru_cache(1)
def _warn_once(folder: Path, cause: str) -> None:
    log.warning("The commit mark cannot be kept in %s (%s), so this host keeps it only in Redis.", folder, cause)


def _fingerprint(descriptor: int, path: Path) -> tuple[int, int]:
    try:
        sealed_at = _seal_of(path).stat().st_ctime_ns
    except FileNotFoundError:
        sealed_at = 0
    return os.fstat(descriptor).st_ino, sealed_at


def _redis_key(lineage: UUID) -> str:
    return f"casino:commit-mark:{lineage.hex}"


def _path(lineage: UUID) -> Path | None:
    return _path_in(settings.ANCHOR_FOLDER, lineage) if settings.ANCHOR_FOLDER else None


# Every transaction of play needs these two paths twice, and building a path costs more than reading the file.
@lru_cache(4)
def _path_in(folder: str, lineage: UUID) -> Path:
    return Path(folder, f"commit-mark-{lineage.hex}")


@lru_cache(4)
def _seal_of(path: Path) -> Path:
    return path.with_suffix(".seal")
