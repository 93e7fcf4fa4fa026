"""Finding out at set-up whether the archive's store works, and not months later when it is first needed."""

from typing import Any

from django.conf import settings
from django.core import checks

from casino.archive.errors import ArchiveUnavailable

PROBE_NAME, PROBE = "probe.txt", b"Evenhand writes this file to find out whether it can use this archive.\n"


def store_problems() -> list[str]:
    """Write a small file and read it back, if there is an archive. Return what went wrong."""
    if not settings.ARCHIVE_URL:
        return []
    from casino.archive import storage  # which loads pyarrow

    try:
        storage.write(PROBE_NAME, PROBE)
        storage.read(PROBE_NAME)
    except ArchiveUnavailable as error:
        return [f"CASINO_ARCHIVE_URL cannot be used. {error.cause}"]
    return []


def check_store(**_options: Any) -> list[checks.CheckMessage]:
    hint = "Nothing is archived, and nothing is lost, until this host can write to the store and read from it."
    return [checks.Warning(problem, hint, id="casino.W008") for problem in store_problems()]
