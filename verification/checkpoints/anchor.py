"""The latest checkpoint's number and hash, kept in a file. The database alone could not show that one was dropped."""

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
    match files.read_json(_file()):
        case {"number": int(number), "hash": str(hashed)}:
            return Anchor(number, hashed)
        case content if content:
            raise UsageError(f"{_file()} is damaged. Restore it from a backup.")
    return Anchor()


def warning() -> str:
    if read().number or not Checkpoint.objects.exists():
        return ""
    return f"There is no anchor in {_file().parent}, so the loss of the latest checkpoints could not be seen from here."


def advance(to: Anchor) -> None:
    _file().parent.mkdir(parents=True, exist_ok=True)
    with files.exclusively(_file().with_suffix(".lock")):
        if to.number > read().number:
            files.write_json(_file(), asdict(to))


def _file() -> Path:
    if not settings.ANCHOR_FOLDER:
        raise UsageError("CASINO_ANCHOR_FOLDER must name a folder in which to keep the latest checkpoint's hash.")
    return Path(settings.ANCHOR_FOLDER, f"anchor-{quote(settings.DATABASES['default']['NAME'], safe='')}.json")
