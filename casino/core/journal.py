"""A journal, outside the database, of the changes that protect someone, so that a restore does not undo them.

Each entry is encrypted, and is written after its change has committed: to a file for the day in this host's
`CASINO_ANCHOR_FOLDER`, and to Redis, where other hosts can read it. `games.rounds.lost_safeguards` applies the entries
again after a restore.
"""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import transaction
from redis import RedisError

from casino.core import clock, files, redis
from casino.core.encryption import cipher

log = logging.getLogger(__name__)

DAYS_IN_FILES = 35
DAYS_IN_REDIS = 7


class Entry(msgspec.Struct, frozen=True, kw_only=True, tag=True):
    """The base of every entry. An entry is stored under its class's name, so that name must not change."""

    at: datetime = msgspec.field(default_factory=lambda: clock.now())


E = TypeVar("E", bound=Entry)


def write(entry: Entry) -> None:
    """Journal a change once the caller's transaction has committed."""
    transaction.on_commit(partial(_write, entry.at.date(), cipher().encrypt(msgspec.json.encode(entry))))


def read(kind: type[E], since: datetime) -> list[E]:
    """Return the entries of one kind that this host's files or Redis hold from that moment on, oldest first."""
    entries = []
    for line in set(_lines(since.date())):
        # A line can be of another kind, cut short by a power cut, or encrypted with a key that has been dropped.
        with suppress(InvalidToken, msgspec.ValidationError):
            entries.append(msgspec.json.decode(cipher().decrypt(line), type=kind))
    return sorted((entry for entry in entries if entry.at >= since), key=lambda entry: entry.at)


def adopt(folder: Path) -> None:
    """Add the files in another anchor folder, such as the one that a backup was made from, to this host's."""
    for file in _files(folder):
        if (own := Path(settings.ANCHOR_FOLDER, file.name)) != file:
            with files.reading(file) as theirs, open(own, "ab", opener=_privately) as ours:
                shutil.copyfileobj(theirs, ours)


def _write(day: date, line: bytes) -> None:
    if settings.ANCHOR_FOLDER:
        try:
            _append(Path(settings.ANCHOR_FOLDER), day, line)
        except OSError as error:
            log.warning("The journal cannot be kept in %s: %s.", settings.ANCHOR_FOLDER, error.strerror)
    with suppress(RedisError):
        commands = redis.client().pipeline(transaction=False)
        commands.rpush(_redis_key(day), line)
        commands.expire(_redis_key(day), timedelta(days=DAYS_IN_REDIS))
        commands.execute()


def _append(folder: Path, day: date, line: bytes) -> None:
    if not (file := folder / _file_name(day)).exists():
        for old in _files(folder):
            if old.name < _file_name(day - timedelta(days=DAYS_IN_FILES)):
                old.unlink(missing_ok=True)
    with open(file, "ab", opener=_privately) as stream:
        stream.write(b"\n" + line)  # the break comes first, so a line that was cut short spoils no other
        stream.flush()
        os.fdatasync(stream.fileno())


def _lines(first_day: date) -> Iterator[bytes]:
    for file in _files(Path(settings.ANCHOR_FOLDER)) if settings.ANCHOR_FOLDER else ():
        if file.name >= _file_name(first_day):
            yield from file.read_bytes().split()
    with suppress(RedisError):
        for day in (clock.now().date() - timedelta(days=age) for age in range(DAYS_IN_REDIS + 1)):
            lines: Any = redis.client().lrange(_redis_key(day), 0, -1) if day >= first_day else ()
            yield from lines


def _files(folder: Path) -> list[Path]:
    return list(folder.glob("journal-????-??-??"))


def _file_name(day: date) -> str:
    return f"journal-{day}"


def _redis_key(day: date) -> str:
    return f"casino:journal:{day}"


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
