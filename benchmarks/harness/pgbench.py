"""The yardstick: pgbench's TPC-B transaction on the same PostgreSQL."""

import re
import subprocess

from casino.runtime import downloads
from casino.runtime.servers import Postgres

SCALE = 20
CLIENTS = 8


def prepare(postgres: Postgres) -> str:
    """Returns the server's version, having made sure that its commits are durable."""
    with postgres.as_superuser() as connection:
        connection.execute("CREATE DATABASE pgbench")
        _pgbench(postgres, "--initialize", f"--scale={SCALE}")
        connection.execute("CHECKPOINT")
        show = "SELECT current_setting('fsync'), current_setting('synchronous_commit')"
        if connection.execute(show).fetchall() != [("on", "on")]:
            raise SystemExit("Commits are not durable, so the figures would mean nothing.")
        return str(connection.info.parameter_status("server_version"))


def rate(postgres: Postgres, seconds: int) -> float:
    [tps] = re.findall(r"tps = ([0-9.]+)", _pgbench(postgres, f"--client={CLIENTS}", f"--time={seconds}"))
    return float(tps)


def _pgbench(postgres: Postgres, *options: str) -> str:
    command = [str(downloads.programs() / "pgbench"), *options, postgres.url(postgres.SUPERUSER, "pgbench")]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
