"""A whole system on a throwaway data folder, and what its processes use."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import django
import psutil
import psycopg

from casino.local import folders, ports
from casino.local.embedded import SECRETS
from casino.local.servers import Postgres, Valkey

ROLES = {"web": "web", "--only=play": "play", "--only=audit": "audit", "beat": "beat"}


@dataclass(frozen=True)
class System:
    data: Path
    port: int
    up: psutil.Process

    @property
    def postgres(self) -> Postgres:
        return Postgres(self.data)

    def run(self, *arguments: str) -> str:
        return subprocess.check_output(_command(*arguments), env=_environment(self.data), text=True)

    def join(self) -> None:
        """Set Django up in this process, on the system's database. Only then can models be imported."""
        os.environ.update(_environment(self.data), DJANGO_SETTINGS_MODULE="casino.settings")
        os.environ.update(self.postgres.environment() | Valkey(self.data).environment())
        os.environ.update({name: folders.secret(self.data, name) for name in SECRETS})
        os.environ["CASINO_ANCHOR_FOLDER"] = str(self.data)
        django.setup()

    def wait_until_quiet(self) -> None:
        """Until the audit has caught up, and the shipped machines have been simulated."""
        busy = "SELECT FROM rules_simulation WHERE done < rounds UNION ALL SELECT FROM verification_unaudited LIMIT 1"
        with self.sql() as database:
            while database.execute(busy).fetchall():
                time.sleep(0.5)

    def sql(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.postgres.url(self.postgres.SUPERUSER), autocommit=True)

    def cpu_seconds(self) -> dict[str, float]:
        return self._by_role(lambda process: sum(process.cpu_times()[:4]))

    def resident_bytes(self) -> dict[str, float]:
        """Memory shared between processes is counted in each, so the sum errs on the high side."""
        return self._by_role(lambda process: process.memory_info().rss)

    def _by_role(self, measure: Callable[[psutil.Process], float]) -> dict[str, float]:
        servers = {server.process(): server.name for server in (self.postgres, Valkey(self.data))}
        totals = defaultdict(float, up=measure(self.up))
        for child in self.up.children():
            name = servers.get(child) or next(ROLES[word] for word in child.cmdline() if word in ROLES)
            for process in (child, *child.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    totals[name] += measure(process)
        return totals


@contextmanager
def running(*flags: str) -> Iterator[System]:
    # On a real disk: /tmp may be in memory, where commits are not durable.
    with tempfile.TemporaryDirectory(prefix="evenhand-bench-", dir="/var/tmp") as folder:
        data, port = Path(folder).resolve(), ports.any_free()
        data.chmod(0o711)
        command = _command("up", f"--port={port}", *flags)
        with subprocess.Popen(command, env=_environment(data), stdout=subprocess.PIPE, text=True) as up:
            try:
                if not any(line.startswith("Ready") for line in up.stdout or ()):
                    sys.exit("The system did not start.")
                yield System(data, port, psutil.Process(up.pid))
            finally:
                up.terminate()


def _command(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "casino", *arguments]


def _environment(data: Path) -> dict[str, str]:
    own_servers = {"DATABASE_URL": "", "DATABASE_OWNER_URL": "", "REDIS_URL": ""}
    return {**os.environ, **own_servers, "CASINO_DATA": str(data), "CASINO_RATE_LIMITS": "off"}
