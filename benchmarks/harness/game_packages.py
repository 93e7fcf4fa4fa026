"""Making a game's package visible as pip would, without changing the checkout's environment or waiting for pip."""

import tomllib
from pathlib import Path

from games.sdk.registry import GROUP

ORIGINALS = Path(__file__).resolve().parents[2] / "examples" / "originals"


def import_paths(project: Path, site: Path) -> list[str]:
    """Write the project's metadata into the folder `site`, and return the paths to put on `sys.path`."""
    settings = tomllib.loads((project / "pyproject.toml").read_text())["project"]
    info = site / f"{settings['name'].replace('-', '_')}-{settings['version']}.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {settings['name']}\nVersion: {settings['version']}\n")
    entries = "".join(f"{kind} = {engine}\n" for kind, engine in settings["entry-points"][GROUP].items())
    (info / "entry_points.txt").write_text(f"[{GROUP}]\n{entries}")
    return [str(site), str(project)]
