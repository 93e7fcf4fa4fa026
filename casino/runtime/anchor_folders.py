"""Chooses a data folder's anchor folder, where `CASINO_ANCHOR_FOLDER` names none.

The anchor folder holds the commit mark, the journal and the anchor, which a restored database is compared with. It is
therefore kept in the user's state folder, where putting back a copy of the data folder does not reach it.

It is named after both the installation and the data folder's path. So a copy that is put back finds it again, while a
new installation at the same path, or a staging copy at another path, gets an empty one.
"""

import hashlib
import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from casino.core import files
from casino.core.usage import UsageError
from casino.runtime import folders

VARIABLE = "CASINO_ANCHOR_FOLDER"

_RECORD = "installation.json"  # the installation's id, and the data folder and anchor folder that it last used


def provide(data: Path) -> Path:
    """Return the data folder's anchor folder. Create it if need be, or bring it along if the data folder has moved."""
    folders.make(data, "CASINO_DATA")
    with files.exclusively(data / "installation.lock"):
        record = files.read_json(data / _RECORD)
        last_used = _last_used(record)
        if last_used and record["data_folder"] == str(data):
            folders.make(last_used, VARIABLE)
            return last_used  # whatever this command's environment says: a service and a shell may differ in it
        installation = record.get("id") or _new_id(data)
        folder = _state_folder(data) / f"{installation}-{_short_hash(os.fsencode(data))}"
        folders.make(folder.parent, VARIABLE)
        if last_used and not folder.exists() and _has_left(Path(record["data_folder"]), installation):
            # A rename keeps the commit mark an original. The copy serves a backup that is put back at the old path.
            shutil.move(last_used, folder)
            shutil.copytree(folder, last_used)
        folders.make(folder, VARIABLE)
        for anchor in data.glob("anchor-*.json"):  # version 0.1.0 kept the anchor in the data folder
            if not (folder / anchor.name).exists():
                shutil.move(anchor, folder)
        files.write_json(data / _RECORD, {"id": installation, "data_folder": str(data), "anchor_folder": str(folder)})
        return folder


def _last_used(record: dict[str, str]) -> Path | None:
    """Return the anchor folder that the record names, unless that is gone or is in another user's home."""
    with suppress(PermissionError):
        if record and (folder := Path(record["anchor_folder"])).is_dir():
            return folder
    return None


def _new_id(data: Path) -> str:
    """Derive an id from the folder's secret key, so that a copy from before it had an id gets the same one."""
    secret_key = folders.kept_secrets(data).get("CASINO_SECRET_KEY") or secrets.token_hex(32)
    return _short_hash(f"installation {secret_key}".encode())


def _has_left(former_data: Path, installation: str) -> bool:
    """Return whether the installation is gone from its former path, which tells a move from a copy."""
    try:
        return files.read_json(former_data / _RECORD).get("id") != installation
    except UsageError:
        return False


def _state_folder(data: Path) -> Path:
    with suppress(RuntimeError):  # which is raised for a user who has no home
        folder = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "evenhand").expanduser().resolve()
        if not folder.is_relative_to(data):
            return folder
    raise UsageError(
        f"The journal of self-exclusions and limits must be kept outside {data}, and this user has no home outside it. "
        f"Set {VARIABLE} to another folder that lasts."
    )


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
