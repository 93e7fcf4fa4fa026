"""Keeps the anchor: the latest checkpoint's number and hash, in a file outside the database.

The database alone could not show that its latest checkpoints had been dropped.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from django.conf import settings

from casino.core import files
from casino.core.usage import UsageError
from verification.models import Checkpoint


@dataclass(frozen=True, slots=True)
class Anchor:
    number: int = 0
    hash: str = ""


def read() -> Anchor:
    """Return the anchor, whose number is 0 if this host has none."""
    match files.read_json(_file()):
        case {"number": int(number), "hash": str(hashed)}:
            return Anchor(number, hashed)
        case content if content:
            raise UsageError(f"{_file()} is damaged. Restore it from a backup.")
    return Anchor()


def warning() -> str:
    """Return a warning if there are checkpoints but this host has no anchor, and otherwise an empty string."""
    if read().number or not Checkpoint.objects.exists():
        return ""
    return f"There is no anchor in {_file().parent}, so the loss of the latest checkpoints could not be seen from here."


def advance(to: Anchor) -> None:
    """Move the anchor to a later checkpoint. It never moves back."""
    _file().parent.mkdir(parents=True, exist_ok=True)
    with files.exclusively(_file().with_suffix(".lock")):
        if to.number > read().number:
            files.write_json(_file(), asdict(to))


def _file() -> Path:
    if not settings.ANCHOR_FOLDER:
        raise UsageError("CASINO_ANCHOR_FOLDER must name a folder in which to keep the latest checkpoint's hash.")
    return Path(settings.ANCHOR_FOLDER, f"anchor-{quote(settings.DATABASES['default']['NAME'], safe='')}.json")
