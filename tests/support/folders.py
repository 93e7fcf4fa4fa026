"""The folders in which tests keep their throwaway servers."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MEMORY = Path("/dev/shm")
ROOM_NEEDED_BYTES = 2 << 30


@contextmanager
def reachable_folder():
    """Make a folder that PostgreSQL can enter. As root it runs as nobody, who cannot enter pytest's own folders.

    The folder is in memory if there is room, so that no commit waits for a disk. The servers keep their durable
    settings, and a killed server finds the same files as it would on a disk. Only a power cut would differ.
    """
    has_room = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > ROOM_NEEDED_BYTES
    with tempfile.TemporaryDirectory(prefix="evenhand-test-", dir=MEMORY if has_room else "/tmp") as name:
        folder = Path(name).resolve()
        folder.chmod(0o711)
        yield folder
