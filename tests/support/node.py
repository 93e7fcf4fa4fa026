"""Programs from npm, with conda-forge's Node.js where the machine has none."""

import os
import shutil
import sys
from pathlib import Path

from casino.runtime import downloads
from tests.support.processes import run

INSTALL = ("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")


def printed_by(folder, program, *arguments):
    """It must succeed."""
    path = [str(Path(sys.executable).parent), os.environ["PATH"]]
    if program in ("npm", "npx", "node") and not shutil.which("npm"):
        path.append(str(downloads.programs(["nodejs"])))
    done = run(*arguments, program=[program], cwd=folder, env=os.environ | {"PATH": os.pathsep.join(path)})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
