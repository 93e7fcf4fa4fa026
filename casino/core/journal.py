"""A journal, outside the database, of the changes that protect someone, so that a restore does not undo them.

Each entry is encrypted, and is written after its change has committed: to a file for the day in this host's
`CASINO_ANCHOR_FOLDER`, and to Redis, where other hosts can read it. `games.rounds.lost_safeguards` applies the entries
again after a restore.
"""

import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import transaction
from redis import RedisError

from casino.core import clock, files, incidents, redis
from casino.core.database import query
from casino.core.encryption import cipher
from casino.core.models import JournalVersion

log = logging.getLogger(__name__)

DAYS_IN_FILES = 35
DAYS_IN_REDIS = 7

_NEXT_VERSION = """
    INSERT INTO core_journalversion AS known (subject, version) VALUES (%s, 1)
    ON CONFLICT (subject) DO UPDATE SET version = known.version + 1 RETURNING version
"""


class Entry(msgspec.Struct, frozen=True, kw_only=True, tag=True):
    """The base of every entry. An entry is stored under its class's name, so that name must not change.

    The database counts each subject's entries, in the transactions that make them. So an entry has been lost exactly
    if its `version` is higher than the database's, whatever any clock said.
    """

    subject: str
    version: int


E = TypeVar("E", bound=Entry)


def write(subject: str, describe: Callable[..., Entry]) -> None:
    """Journal a change once it has committed. Call this after making the change, in the same transaction.

    `describe` is given `subject` and `version`, and returns the entry. The subject is locked meanwhile.
    """
    with transaction.atomic():
        [(version,)] = query(_NEXT_VERSION, [subject])
        line = cipher().encrypt(msgspec.json.encode(describe(subject=subject, version=version)))
        transaction.on_commit(partial(_write, clock.now().date(), line))


def lost_entries(kind: type[E], first_day: date) -> list[list[E]]:
    """Return each subject's entries of one kind that the database has lost, oldest first.

    They are looked for from that day on, in this host's files and in Redis.
    """
    by_subject = defaultdict[str, list[E]](list)
    for line in set(_lines(first_day)):
        # A line can be of another kind, cut short by a power cut, or encrypted with a key that has been dropped.
        with suppress(InvalidToken, msgspec.ValidationError):
            entry = msgspec.json.decode(cipher().decrypt(line), type=kind)
            by_subject[entry.subject].append(entry)
    known = dict(JournalVersion.objects.filter(subject__in=by_subject).values_list("subject", "version"))
    lost = (
        sorted((each for each in entries if each.version > known.get(subject, 0)), key=lambda each: each.version)
        for subject, entries in sorted(by_subject.items())
    )
    return [entries for entries in lost if entries]


def claim(entry: Entry) -> bool:
    """Record that a lost entry is being applied again. Return False if a newer change has overtaken it."""
    JournalVersion.objects.get_or_create(subject=entry.subject, defaults={"version": 0})
    older = JournalVersion.objects.filter(subject=entry.subject, version__lt=entry.version)
    return bool(older.update(version=entry.version))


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
            try:
                yield from file.read_bytes().split()
            except OSError as error:
                detail = f"The journal {file} cannot be read ({error.strerror}), so its changes were not looked at."
                incidents.report("commits_lost", detail, clock.now())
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
