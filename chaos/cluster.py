"""The system under attack: two web processes, two worker nodes, beat, and the servers behind their proxies.

One web process and one worker node reach PostgreSQL through PgBouncer, and the others directly.
"""

import json
import os
import re
import shutil
import signal
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg
from redis import Redis, RedisError

from benchmarks.harness.system import Folder
from benchmarks.stand_ins.deployment import PgBouncer, Standby
from benchmarks.stand_ins.wallet import Wallet
from casino.core import heartbeat
from casino.runtime import ports
from casino.runtime.children import Child
from casino.runtime.servers import Postgres, Server
from chaos.proxies import Proxy


class Stuck(Exception):
    """The campaign cannot go on."""


class Cluster:
    def __init__(self, folder: Folder, log: Path, wallet: Wallet | None = None) -> None:
        self.folder, self.log, self.wallet = folder, log, wallet
        self.worker_roles = ("play", "audit", "outbox") if wallet else ("play", "audit")
        self.postgres, self.valkey = folder.postgres, folder.valkey
        self.pgbouncer = PgBouncer(self.postgres)
        self.pgbouncer.ensure_running()
        self.to_postgres, self.to_pgbouncer, self.to_redis = (
            Proxy(server.port) for server in (self.postgres, self.pgbouncer, self.valkey)
        )
        self.standby: Standby | None = None
        self.web_ports = [ports.any_free() for _ in range(2)]
        self.redis = Redis.from_url(os.environ["REDIS_URL"], socket_timeout=5)
        self.nodes: list[Child] = []

    def start(self) -> None:
        def through(proxy: Proxy, name: str, port: int) -> dict[str, str]:
            return {name: os.environ[name].replace(f":{port}/", f":{proxy.port}/")}

        environment = os.environ | through(self.to_redis, "REDIS_URL", self.valkey.port)
        environment |= {"DATABASE_OWNER_URL": "", "CASINO_WEB_PROCESSES": "1", "CASINO_CHECKPOINT_SECONDS": "5"}
        environment["CASINO_HASH_CHAIN_SPINS"] = "20"  # so that chains are used up and begun again during the faults
        self._log_file = self.log.open("ab")
        for port, proxy in zip(self.web_ports, (self.to_pgbouncer, self.to_postgres), strict=True):
            own = environment | through(proxy, "DATABASE_URL", self.postgres.port)
            self.nodes += [
                Child(role, own, log_file=self._log_file) for role in (["web", f"--port={port}"], ["worker"])
            ]
        self.nodes.append(Child(["beat"], own, log_file=self._log_file))

    def stop(self) -> None:
        for node in self.nodes:
            node.ask_to_stop()
        for node in self.nodes:
            node.finish()

    def close(self) -> None:
        for server in filter(None, (self.pgbouncer, self.standby, self.postgres)):
            server.stop()

    @property
    def command_environment(self) -> dict[str, str]:
        """The environment in which a `casino` command reaches the current primary directly."""
        return self.folder.environment | self.postgres.environment()

    def sql(self) -> psycopg.Connection[Any]:
        return self.postgres.as_superuser()

    def promote(self, standby: Standby) -> None:
        standby.promote()
        self.switch_to(standby)

    def switch_to(self, server: Postgres) -> None:
        """Put another server in the place of the dead primary. Its address stays the same, as a floating one does."""
        dead, self.postgres, self.to_postgres.server_port = self.postgres, server, server.port
        self.pgbouncer.point_at(server)
        shutil.rmtree(dead.data / dead.name)

    def logged_errors(self) -> Counter[str]:
        """Count the errors in the system's log, by their stacks."""
        with self.log.open(errors="replace") as lines:
            errors = [json.loads(line) for line in lines if re.match(r'\{.*"level":"(ERROR|CRITICAL)".*\}$', line)]
        return Counter(f"{error['logger']}\n{error.get('stack') or error['message']}" for error in errors)

    def of_role(self, role: str) -> list[Child]:
        return [node for node in self.nodes if node.name == role]

    def consumers(self) -> set[str]:
        """Return the ids of the connections on which a worker has just asked Redis for a message."""
        clients: list[Any] = self.redis.client_list()
        return {each["id"] for each in clients if each["cmd"] == "brpop" and each["idle"] == "0"}

    def silent_since(self, moment: float) -> list[str]:
        """Return the role of each process that should have a heartbeat, and has had none since that moment."""
        since = time.time() - (time.monotonic() - moment)
        try:
            names: list[Any] = self.redis.zrangebyscore(heartbeat.KEY, since, "+inf")
        except RedisError:
            return ["Redis"]
        heard = {(name.split()[0].decode(), pid) for name in names for pid in _with_ancestors(int(name.split()[-1]))}
        roles = {"web": (), "beat": ("beat",), "worker": self.worker_roles}
        return [role for node in self.nodes for role in roles[node.name] if (role, node.pid) not in heard]

    def raise_audit_priority(self) -> None:
        """Give the audit workers a normal share of the cores, as far as the system lets this user.

        At their own low priority, they take many seconds to start on a machine that is busy with other tests.
        """
        for process in (process for node in self.of_role("worker") for process in family(node.pid)):
            with suppress(OSError, psutil.Error):
                if process.nice() > (normal := os.nice(0)):
                    Path(f"/proc/{process.pid}/autogroup").write_text("0")
                    process.nice(normal)


def _with_ancestors(pid: int) -> list[int]:
    with suppress(psutil.NoSuchProcess):
        return [pid, *(parent.pid for parent in psutil.Process(pid).parents())]
    return []


def family(pid: int) -> list[psutil.Process]:
    """Return a process and all its descendants, or an empty list if it has ended."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def server_family(server: Server) -> list[psutil.Process]:
    return family(process.pid) if (process := server.process()) else []


def send_signal(number: signal.Signals, processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
