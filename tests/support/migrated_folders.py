"""Data folders whose database has already been created and migrated.

Creating and migrating a database takes longer than most test files do. So one such folder is kept in pytest's cache
as a template, and is copied. It is made again when the migrations or any code that they import have changed, and
`pytest --cache-clear` removes it. It holds no game and no key: `casino setup` still does the rest of its work.
"""

import ast
import hashlib
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from casino.core.files import exclusively
from casino.runtime.embedded import shared
from casino.runtime.servers import Postgres
from tests.support.folders import ROOT, reachable_folder
from tests.support.processes import bare_environment, run

CACHE = ROOT / ".pytest_cache" / "d" / "migrated"
PACKAGES = ("casino", "games", "ledger", "verification")


def copy_template(data):
    """Put a migrated database, with its passwords, into the empty data folder. Make the template first if need be."""
    template = CACHE / fingerprint(ROOT)
    CACHE.mkdir(parents=True, exist_ok=True)
    with exclusively(CACHE / "lock"):
        if not template.exists():
            for stale in filter(Path.is_dir, CACHE.iterdir()):
                shutil.rmtree(stale)
            _make(CACHE / "draft")
            (CACHE / "draft").rename(template)
        _copy(template, data)


def fingerprint(root):
    """Return a hash of all that decides what a migrated database holds. The date decides which partitions it has."""
    waiting = [file for package in PACKAGES for file in root.glob(f"{package}/**/migrations/*.py")]
    sources = {root / "requirements.txt", root / "casino/settings.py", *root.glob("casino/*/servers.py")}
    while waiting:
        if (file := waiting.pop()) not in sources:
            sources.add(file)
            waiting += _imported_files(root, file)
    digest = hashlib.sha256(f"{datetime.now(UTC).date()} {os.geteuid()}".encode())
    for file in sorted(sources):
        digest.update(bytes(file) + file.read_bytes())
    return digest.hexdigest()


def _imported_files(root, file):
    modules = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    paths = [root / module.replace(".", "/") for module in modules if module.startswith(PACKAGES)]
    return [each for path in paths for each in (path.with_suffix(".py"), path / "__init__.py") if each.is_file()]


def _make(template):
    with reachable_folder() as data:
        with shared(data, [postgres := Postgres(data)]):
            environment = bare_environment(CASINO_SECRET_KEY="unused", **postgres.environment())
            migrate = ("migrate", "--settings=casino.settings", "--database=owner", "--skip-checks")
            done = run(*migrate, program=(sys.executable, "-m", "django"), env=environment, cwd=ROOT)
            assert done.returncode == 0, done.stderr
        template.mkdir()
        _copy(data, template)


def _copy(source, target):
    """Copy the database and its passwords. Unlike `shutil`, `cp` keeps the files' owner, which PostgreSQL checks."""
    subprocess.run(["cp", "-Rp", source / Postgres.name, source / "secrets.json", target], check=True)
