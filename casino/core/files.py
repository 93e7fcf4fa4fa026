"""Files: small ones of our own, which several processes share, and users' documents."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from casino.core import documents
from casino.core.usage import UsageError

MOST_UPLOAD_MEBIBYTES = 8  # of a file sent to the admin. The web process holds the whole request in memory.


@contextmanager
def exclusively(lock_file: Path) -> Iterator[None]:
    with lock_file.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def read_json(file: Path) -> dict[str, Any]:
    """Empty if the file is missing."""
    try:
        content = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Run this as the folder's owner.") from None
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise UsageError(f"{file} is damaged. Restore it from a backup.")
    return content


def write_json(file: Path, content: dict[str, Any]) -> None:
    """Private to its owner, and whole or not at all, even after a power cut."""
    draft = file.with_suffix(".draft")
    with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        json.dump(content, stream, indent=2)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)


def write_durably(file: Path, content: bytes) -> None:
    """Write a file whole or not at all, and wait until it and any new folders above it are on the disk."""
    new_folders = [folder for folder in file.parents if not folder.exists()]
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}.draft")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    for folder in {file.parent, *(folder.parent for folder in new_folders)}:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def reading(file: Path) -> Iterator[IO[bytes]]:
    """A user's file, which the block may find `Unreadable`."""
    try:
        stream = file.open("rb")
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    try:
        with stream:
            yield stream
    except documents.Unreadable as error:
        raise UsageError(f"Cannot read {file}. {documents.printable(str(error))}") from None


def read_document(file: Path, most_mebibytes: int) -> Any:
    """A user's JSON file, however an editor saved it."""
    with reading(file) as stream:
        if len(raw := stream.read((most_mebibytes << 20) + 1)) > most_mebibytes << 20:
            raise documents.Unreadable(f"It may have at most {most_mebibytes} MiB.")
        return documents.parse(raw)
