"""The folder or S3 bucket that `CASINO_ARCHIVE_URL` names."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from django.conf import settings
from pyarrow import fs

from casino.archive.errors import ArchiveUnavailable, FileDamaged, require_archive_url
from casino.core import files
from casino.core.database import release_connection

log = logging.getLogger(__name__)

CONNECT_SECONDS = 2
SILENCE_SECONDS = 4
AWAY_SECONDS = 5  # for which a process refuses at once after the store has failed it, so that requests do not pile up


@dataclass
class _Outage:
    until: float = 0
    cause: str = ""


_outage = _Outage()


def write(name: str, content: bytes) -> None:
    """Store a file whole or not at all, so that it outlasts a power cut."""
    with _using_store(name, "write") as (system, path):
        if isinstance(system, fs.LocalFileSystem):
            files.write_durably(Path(path), content)
        else:
            with system.open_output_stream(path, compression=None) as stream:
                stream.write(content)


def read(name: str) -> bytes:
    with opened(name) as file:
        return bytes(file.read())


@contextmanager
def opened(name: str) -> Iterator[Any]:
    """Open a file for reading at any offset. Raise `FileDamaged` if it is missing."""
    with _using_store(name, "read") as (system, path):
        try:
            file = system.open_input_file(path)
        except FileNotFoundError:
            raise FileDamaged(f"The archive's file {name} is missing.") from None
        with file:
            yield file


@contextmanager
def _using_store(name: str, verb: str) -> Iterator[tuple[Any, str]]:
    """Yield the file system and a file's path in it, and turn its errors into `ArchiveUnavailable`."""
    require_archive_url()
    if time.monotonic() < _outage.until:
        raise ArchiveUnavailable(_outage.cause)
    release_connection()  # A slow store must not keep bets from the pool's few connections.
    try:
        system, root = _file_system(settings.ARCHIVE_URL)
        yield system, f"{root}/{name}"
    except (OSError, pa.ArrowException) as error:
        log.warning("%s", cause := f"Cannot {verb} {name} in the archive: {error}")
        if verb == "read":  # A store that is full can still be read.
            _outage.until, _outage.cause = time.monotonic() + AWAY_SECONDS, cause
        raise ArchiveUnavailable(cause) from error


@lru_cache(1)
def _file_system(url: str) -> tuple[Any, str]:
    """Return the file system, and the archive's path in it. S3's credentials come from wherever AWS's tools look."""
    parts = urlsplit(url)
    path = unquote(parts.path).rstrip("/")
    if parts.scheme == "file":
        return fs.LocalFileSystem(), path
    system = fs.S3FileSystem(
        endpoint_override=os.environ.get("AWS_ENDPOINT_URL") or None,
        region=os.environ.get("AWS_REGION") or "us-east-1",
        connect_timeout=CONNECT_SECONDS,
        request_timeout=SILENCE_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=2),
        allow_delayed_open=True,  # A small file is then one request, and a kill leaves no unfinished upload.
    )
    return system, parts.netloc + path
