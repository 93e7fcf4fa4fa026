"""Bingo the usual Django way, to measure against: the ORM, one Celery task a round, and `AsyncResult.get`.

It has the same web server, in its WSGI mode, and the same PostgreSQL, Redis and engine. It keeps its connections,
and its worker is Celery's default. It does less: no limits, rate limits, events, encryption or audit.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from benchmarks.harness import load
from benchmarks.harness.system import System
from casino.runtime import ports

THREADS = 16  # in each of two processes. Each keeps a connection, and with more it only gets slower

BINGO_ALONE: dict[str, Any] = {"bets": load.GAMES["bingo"], "place": load.bet_alone}  # all that it can take

_PLAYERS = """
    INSERT INTO baseline_wallet (token, balance, server_seed, client_seed, nonce)
    SELECT token, 1e9, md5(token) || md5(token), left(token, 16), 0 FROM unnest(%s::text[]) AS token
"""


@contextmanager
def running(system: System, tokens: list[str]) -> Iterator[int]:
    """Yields its port."""
    environment = system.environment | {
        "DJANGO_SETTINGS_MODULE": "benchmarks.play.baseline.settings",
        "DATABASE_URL": system.postgres.url(system.postgres.SUPERUSER, "baseline"),
        "REDIS_URL": system.valkey.environment()["REDIS_URL"].removesuffix("/0") + "/1",
        "C_FORCE_ROOT": "on",
        "PYTHONWARNINGS": "ignore",
    }
    with system.sql() as database:
        database.execute("CREATE DATABASE baseline")
    subprocess.run([sys.executable, "-m", "django", "migrate", "--run-syncdb", "-v0"], env=environment, check=True)
    with system.sql("baseline") as database:
        database.execute(_PLAYERS, [tokens])
        database.execute("ANALYZE")
    port, cores = ports.any_free(), os.cpu_count() or 1
    worker = ["celery", "--quiet", "--app=benchmarks.play.baseline.tasks", "worker", f"--concurrency={cores}"]
    web = ["granian", "--interface=wsgi", f"--port={port}", "--workers=2", f"--blocking-threads={THREADS}"]
    web += ["--backpressure=4096", "--log-level=error", "--workers-kill-timeout=3"]
    web += ["--blocking-threads-idle-timeout=600", "benchmarks.play.baseline.wsgi:application"]
    with ExitStack() as started:
        for command in (worker, web):
            process = started.enter_context(
                subprocess.Popen([sys.executable, "-m", *command], env=environment, stdout=subprocess.DEVNULL)
            )
            started.callback(process.terminate)
        _wait_for(port, tokens)
        yield port


def _wait_for(port: int, tokens: list[str]) -> None:
    for _ in range(load.TIMEOUT_SECONDS):
        time.sleep(1)
        with suppress(ConnectionError):
            if load.play(port, tokens, clients=1, seconds=0.1, **BINGO_ALONE).latencies:
                return
    sys.exit("The baseline did not start.")
