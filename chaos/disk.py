"""A disk of the campaign's own, in memory, which can be made full. Mounting one takes root."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SIZE = "size=50%"  # of the memory, at most
_SPARES = range(0, 1 << 20, 8192)  # more each time, if it grows while it is being measured


@contextmanager
def mounted(folder: Path) -> Iterator[bool]:
    """Whether it could be."""
    is_mounted = bool(shutil.which("mount")) and _mount("-t", "tmpfs", "-o", f"{SIZE},mode=0711", "tmpfs", folder)
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(folder: Path) -> Iterator[None]:
    """It shrinks to what it holds."""
    if not any(_mount("-o", f"remount,size={shutil.disk_usage(folder).used + spare}", folder) for spare in _SPARES):
        raise OSError(f"The disk at {folder} could not be filled.")
    try:
        yield
    finally:
        _mount("-o", f"remount,{SIZE}", folder)


def _mount(*arguments: str | Path) -> bool:
    return subprocess.run(["mount", *arguments], capture_output=True).returncode == 0
