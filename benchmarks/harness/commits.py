"""Any commit of this repository as a `casino` that can be run, on the packages of this environment."""

import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from casino.core.usage import UsageError

ROOT = Path(__file__).resolve().parents[2]
# Without -P, the working folder would come before the commit's tree, and that is usually the checkout.
CASINO = (sys.executable, "-P", "-m", "casino")


@dataclass(frozen=True)
class Tree:
    path: Path

    @property
    def environment(self) -> dict[str, str]:
        """What makes `CASINO` this commit's. Child processes inherit it, as they would not a flag or `sys.path`."""
        return {"PYTHONPATH": str(self.path)}


def resolve(commit: str) -> str:
    """Its full id."""
    command = ["git", "-C", str(ROOT), "rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}"]
    try:
        found = subprocess.run(command, capture_output=True, text=True)
    except FileNotFoundError:
        raise UsageError(f"Running the commit {commit} needs git, which is not installed.") from None
    if found.returncode:
        advice = found.stderr.strip() or "If the clone is shallow, run `git fetch --unshallow`."
        raise UsageError(f"The commit {commit} is not in the history of {ROOT}. {advice}")
    return found.stdout.strip()


@contextmanager
def unpacked(commit: str) -> Iterator[Tree]:
    archive = subprocess.check_output(["git", "-C", str(ROOT), "archive", resolve(commit)])
    with tempfile.TemporaryDirectory(prefix="evenhand-commit-") as name:
        subprocess.run(["tar", "-xf", "-", "-C", name], input=archive, check=True)
        _write_metadata(path := Path(name).resolve())
        yield Tree(path)


def _write_metadata(tree: Path) -> None:
    """As an install would. Otherwise the commit would find the checkout's version and entry points."""
    project = tomllib.loads((tree / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    name, version = project["name"], project["version"]
    (folder := tree / f"{name}-{version}.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    with (folder / "entry_points.txt").open("w") as file:
        for group, points in project.get("entry-points", {}).items():
            print(f"[{group}]", *(f"{point} = {target}" for point, target in points.items()), sep="\n", file=file)
