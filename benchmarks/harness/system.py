"""Runs a whole system on a throwaway data folder, and measures what its processes use."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import django
import psutil
import psycopg

from benchmarks.harness import commits
from benchmarks.harness.commits import Tree
from casino.runtime import folders, ports
from casino.runtime.children import Child
from casino.runtime.embedded import SECRETS
from casino.runtime.http import is_ready
from casino.runtime.servers import Postgres, Valkey

CASINO = commits.CASINO
ROLES = {"web": "web", "--only=play": "play", "--only=audit": "audit", "--only=outbox": "outbox", "beat": "beat"}
SETTINGS = {
    # Requests are still counted, but these limits are too high to refuse any.
    "CASINO_RATE_BETS": "1000000/minute",
    "CASINO_RATE_PUBLIC": "1000000/minute",
    "CASINO_RATE_ROTATIONS": "1000000/minute",
    "CASINO_STREAMS_PER_ADDRESS": "1000000",
    "CASINO_SIMULATED_ROUNDS": "1000",  # A new system is then soon quiet.
    "CASINO_LOG_LEVEL": "info",  # This is production's level.
}

# Each of these tables holds work that is still to do. The releases have the last two in place of the commit log.
_QUEUES = ["core_logentry", "verification_unaudited", "integrations_unnumbered"]


@dataclass(frozen=True)
class Folder:
    """A data folder. `tree` is the commit that runs on it, or None for the checkout."""

    data: Path
    tree: Tree | None = field(default=None, kw_only=True)

    @property
    def postgres(self) -> Postgres:
        return Postgres(self.data)

    @property
    def valkey(self) -> Valkey:
        return Valkey(self.data)

    @property
    def environment(self) -> dict[str, str]:
        """The environment of this folder's commands, which has none of the caller's own servers or settings."""
        ours, kept = ("CASINO_", "DATABASE_", "REDIS_"), ("CASINO_CACHE", "CASINO_CONDA_CHANNEL")
        inherited = {name: value for name, value in os.environ.items() if name in kept or not name.startswith(ours)}
        throwaway = {"CASINO_DATA": str(self.data), "CASINO_ANCHOR_FOLDER": str(self.data)}
        return inherited | SETTINGS | throwaway | (self.tree.environment if self.tree else {})

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([*CASINO, *arguments], env=self.environment, text=True)

    def join(self, database: str = "casino") -> None:
        """Set Django up in this process, on one of this folder's databases. Only then can models be imported."""
        variables = self.environment | self.postgres.environment() | self.valkey.environment()
        variables["DATABASE_URL"] = self.postgres.url(Postgres.APPLICATION, database)
        variables["DATABASE_OWNER_URL"] = self.postgres.url(Postgres.OWNER, database)
        variables |= {name: folders.secret(self.data, name) for name in SECRETS}
        os.environ.clear()
        os.environ.update(variables, DJANGO_SETTINGS_MODULE="casino.settings")
        django.setup()

    @contextmanager
    def role(self, *arguments: str, environment: dict[str, str] | None = None) -> Iterator[Child]:
        """Run one more process during the block, and send its log to a file."""
        with (self.data / "roles.log").open("ab") as log:
            child = Child(arguments, environment or self.environment, log_file=log)
            try:
                yield child
            finally:
                child.finish()

    @contextmanager
    def web(self, environment: dict[str, str]) -> Iterator[int]:
        """Run one more web process during the block, and yield its port once it is ready."""
        with self.role("web", f"--port={(port := ports.any_free())}", environment=environment) as web:
            while not is_ready(f"http://{ports.LOOPBACK}:{port}"):
                if web.has_ended():
                    sys.exit("A web process did not start.")
                time.sleep(0.1)
            yield port

    def sql(self, database: str = "casino") -> psycopg.Connection[Any]:
        return self.postgres.as_superuser(database)

    def vacuum(self) -> None:
        """Vacuum and checkpoint now, so that PostgreSQL does not do so in the middle of a measurement."""
        with self.sql() as database:
            database.execute("VACUUM ANALYZE")
            database.execute("CHECKPOINT")

    def wait_until_quiet(self) -> None:
        """Wait until the audit and the feed have caught up, and the shipped machines have been simulated."""
        with self.sql() as database:
            queues = database.execute("SELECT tablename FROM pg_tables WHERE tablename = ANY(%s)", [_QUEUES])
            sources = ["rules_simulation WHERE done < rounds", *(name for (name,) in queues)]
            busy = " UNION ALL ".join(f"SELECT FROM {source}" for source in sources)
            while database.execute(f"{busy} LIMIT 1").fetchall():
                time.sleep(0.2)


@dataclass(frozen=True)
class System(Folder):
    """A data folder on which `casino up` is running."""

    port: int
    up: psutil.Process

    def stop(self) -> None:
        self.up.terminate()
        self.up.wait()

    def cpu_seconds(self) -> dict[str, float]:
        return self._by_role(lambda process: sum(process.cpu_times()[:4]))

    def resident_bytes(self) -> dict[str, float]:
        """Return each role's memory. A page that processes share is counted in each, so the sum errs high."""
        return self._by_role(lambda process: process.memory_info().rss)

    def processes(self) -> Iterator[tuple[str, psutil.Process]]:
        servers = {server.process(): server.name for server in (self.postgres, self.valkey)}
        yield "up", self.up
        for child in self.up.children():
            role = servers.get(child) or next(ROLES[word] for word in child.cmdline() if word in ROLES)
            yield from ((role, process) for process in (child, *child.children(recursive=True)))

    def _by_role(self, measure: Callable[[psutil.Process], float]) -> dict[str, float]:
        totals: defaultdict[str, float] = defaultdict(float)
        for role, process in self.processes():
            with suppress(psutil.NoSuchProcess):
                totals[role] += measure(process)
        return totals


@contextmanager
def new_folder(tree: Tree | None = None) -> Iterator[Folder]:
    # The folder must be on a real disk. /tmp may be in memory, where commits are not durable.
    with tempfile.TemporaryDirectory(prefix="evenhand-", dir="/var/tmp") as name:
        (data := Path(name).resolve()).chmod(0o711)
        yield Folder(data, tree=tree)


@contextmanager
def running(*flags: str, backup: Path | None = None, tree: Tree | None = None) -> Iterator[System]:
    """Run `casino up` on a new folder during the block, after restoring any backup into it."""
    with new_folder(tree) as folder:
        if backup:
            folder.run("restore", str(backup))
        with up_on(folder, *flags) as system:
            yield system


@contextmanager
def up_on(folder: Folder, *flags: str) -> Iterator[System]:
    """Run `casino up` on this folder during the block."""
    command = [*CASINO, "up", f"--port={(port := ports.any_free())}", *flags]
    environment, log = folder.environment, folder.data / "up.log"
    with (
        log.open("w") as stderr,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True) as up,
    ):
        try:
            if not any(line.startswith("Ready") for line in up.stdout or ()):
                sys.exit(f"The system did not start.\n{log.read_text()}")
            yield System(folder.data, port, psutil.Process(up.pid), tree=folder.tree)
        finally:
            up.terminate()


@contextmanager
def running_commit(commit: str) -> Iterator[System]:
    """Run another commit's `casino up` on a new folder during the block."""
    with commits.unpacked(commit) as tree, running(tree=tree) as system:
        system.wait_until_quiet()
        yield system
