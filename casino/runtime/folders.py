"""Where data and downloaded servers are kept, and the secrets that are generated there."""

import fcntl
import os
import pwd
import secrets
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from casino.core.files import exclusively, read_json, write_json
from casino.core.usage import UsageError

_SECRETS = "secrets.json"


def database_user() -> pwd.struct_passwd | None:
    """Return the user `nobody` if we are root, because PostgreSQL refuses to run as root. Otherwise return None."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def data_folder() -> Path:
    return _folder("CASINO_DATA", "XDG_DATA_HOME", ".local/share", for_root="/var/lib")


def cache_folder() -> Path:
    return _folder("CASINO_CACHE", "XDG_CACHE_HOME", ".cache", for_root="/var/cache")


def make(folder: Path, variable: str) -> None:
    """Create a folder and its missing parents. A folder that is already there keeps its permissions."""
    try:
        for missing in reversed([each for each in (folder, *folder.parents) if not each.is_dir()]):
            missing.mkdir(exist_ok=True)
            missing.chmod(0o711 if database_user() else 0o700)
    except OSError as error:
        reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"Cannot make the folder {folder}: {reason}. Set {variable} to another.") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise UsageError(f"Cannot write in the folder {folder}. Set {variable} to another.")


def require_reachable(folder: Path, variable: str) -> None:
    """Refuse a folder that the user who runs PostgreSQL cannot enter."""
    if not (user := database_user()):
        return
    for each in (folder, *folder.parents):
        if not each.exists():
            continue
        status = each.stat()
        owns, in_group = status.st_uid == user.pw_uid, status.st_gid == user.pw_gid
        if not status.st_mode & (stat.S_IXUSR if owns else stat.S_IXGRP if in_group else stat.S_IXOTH):
            raise UsageError(
                f"PostgreSQL will not run as root, so it runs as the user nobody, who cannot enter {each}. "
                f"Set {variable} to a folder outside it, or allow that with: chmod o+x {each}"
            )


def lock_for_up(data: Path, patience_seconds: float) -> IO[str]:
    """Take the lock that lets one `up` run on a folder. If its holder has been killed, wait for its children to end."""
    make(data, "CASINO_DATA")
    lock, deadline = (data / "up.lock").open("a+"), time.monotonic() + patience_seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            return lock
        if _holder_is_alive(lock) or time.monotonic() > deadline:
            raise UsageError(f"`up` is already running on {data}. Stop it, or set CASINO_DATA to another folder.")
        time.sleep(0.1)


def _holder_is_alive(lock: IO[str]) -> bool:
    lock.seek(0)
    with suppress(ValueError, psutil.Error):
        return psutil.Process(int(lock.read())).status() != psutil.STATUS_ZOMBIE
    return False


def secret(data: Path, name: str) -> str:
    """Return one of the folder's secrets, generating it the first time that it is asked for."""
    if name not in kept_secrets(data):
        make(data, "CASINO_DATA")
        with exclusively(data / "secrets.lock"):
            write_json(data / _SECRETS, {name: secrets.token_hex(32)} | kept_secrets(data))
    return str(kept_secrets(data)[name])


def kept_secrets(data: Path) -> dict[str, Any]:
    return read_json(data / _SECRETS)


def keep_secrets(data: Path, values: dict[str, str]) -> None:
    with exclusively(data / "secrets.lock"):
        write_json(data / _SECRETS, kept_secrets(data) | values)


def _folder(variable: str, xdg_variable: str, in_home: str, *, for_root: str) -> Path:
    if chosen := os.environ.get(variable):
        try:
            return Path(chosen).expanduser().resolve()
        except RuntimeError as error:
            raise UsageError(f"{variable} is not a usable path: {error}") from None
    # Root's home is usually closed to the user who runs PostgreSQL.
    base = for_root if database_user() else os.environ.get(xdg_variable) or Path.home() / in_home
    return Path(base, "evenhand").resolve()
