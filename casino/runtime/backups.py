"""The backup of an embedded setup: one tar file, with the database, the keys and the anchor."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import psycopg
from django.conf import settings

from casino.core.usage import UsageError
from casino.runtime import downloads
from casino.runtime.servers import Postgres
from verification.checkpoints import anchor
from verification.checkpoints.anchor import Anchor

FORMAT = "evenhand-backup/1"

_MANIFEST, _DUMP = "manifest.json", "database.dump"


@dataclass(frozen=True, slots=True)
class Manifest:
    format: str
    made_at: datetime
    secrets: dict[str, str]
    anchor: Anchor
    anchor_folder: str = ""  # where a restore looks for the journal of later changes; empty in a backup of 0.1.0


def write(file: Path, postgres: Postgres, now: datetime) -> None:
    """Write a backup that only its owner can read. If this fails, it leaves no partial file."""
    secrets = {
        "CASINO_SECRET_KEY": settings.SECRET_KEY,
        "CASINO_SEED_KEYS": ",".join(settings.SEED_KEYS),
        "CASINO_SIGNING_KEY": settings.SIGNING_KEY,
        "CASINO_TRUSTED_KEYS": ",".join(settings.TRUSTED_KEYS),
    }
    # The anchor is read first, so that the dump is sure to hold its checkpoint.
    manifest = msgspec.json.encode(Manifest(FORMAT, now, secrets, anchor.read(), settings.ANCHOR_FOLDER))
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
        dump, listed, draft = (Path(folder, name) for name in (_DUMP, _MANIFEST, "draft"))
        listed.write_bytes(manifest)
        _run("pg_dump", postgres, "--format=custom", f"--file={dump}")
        with draft.open("wb") as stream:
            with tarfile.open(fileobj=stream, mode="w") as archive:
                for part in (listed, dump):
                    part.chmod(0o600)
                    archive.add(part, part.name)
            stream.flush()
            os.fsync(stream.fileno())
        draft.chmod(0o600)
        draft.replace(file)


@contextmanager
def reading(file: Path, folder: Path) -> Iterator[tuple[Manifest, Path]]:
    """Yield a backup's manifest, and its dump as a file in `folder`. No file is extracted under its own name."""
    with tempfile.NamedTemporaryFile(dir=folder) as dump:
        try:
            with tarfile.open(file) as archive:
                listed, dumped = archive.extractfile(_MANIFEST), archive.extractfile(_DUMP)
                if not (listed and dumped):
                    raise KeyError
                manifest = msgspec.json.decode(listed.read(1 << 20), type=Manifest)
                shutil.copyfileobj(dumped, dump)
        except (tarfile.TarError, EOFError, KeyError, msgspec.DecodeError):
            raise UsageError(f"{file} is not a whole backup made by `casino backup`.") from None
        except OSError as error:
            raise UsageError(f"Cannot read {file}: {error.strerror or error}.") from None
        if manifest.format != FORMAT:
            raise UsageError(f"{file} was made by a newer version. Restore it with that one.")
        dump.flush()
        yield manifest, Path(dump.name)


def load(dump: Path, postgres: Postgres) -> None:
    """Load a dump into the database, replacing whatever an unfinished restore has left there."""
    with psycopg.connect(postgres.url(postgres.OWNER)) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    _run("pg_restore", postgres, "--single-transaction", "--no-owner", "--no-privileges", "--schema=public", str(dump))


def _run(program: str, postgres: Postgres, *options: str) -> None:
    url = urlsplit(postgres.url(postgres.OWNER))
    where = f"--dbname=postgresql://{url.username}@{url.hostname}:{url.port}{url.path}"
    environment = {"PGPASSWORD": url.password or "", "LC_ALL": "C"}  # not among the arguments, which anyone can list
    done = subprocess.run(
        [downloads.programs() / program, where, *options], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise UsageError(f"{program} failed: {done.stderr.strip()}")
