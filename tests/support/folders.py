import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@contextmanager
def reachable_folder():
    """As root, PostgreSQL runs as nobody, who cannot enter pytest's own temporary folders."""
    with tempfile.TemporaryDirectory(prefix="evenhand-test-", dir="/tmp") as name:
        folder = Path(name).resolve()
        folder.chmod(0o711)
        yield folder
