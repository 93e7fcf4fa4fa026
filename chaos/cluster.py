"""The system under attack: two web processes, two worker nodes, beat, and the servers behind their proxies."""

import os
import time
from contextlib import suppress
from typing import Any

import psutil
from redis import Redis, RedisError

from benchmarks.system import Folder
from casino.core import heartbeat
from casino.local import ports
from casino.local.children import Child
from chaos.proxies import Proxy


class Stuck(Exception):
    """The campaign cannot go on."""


class Cluster:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.log = folder, folder.data / "cluster.log"
        self.postgres, self.valkey = folder.postgres, folder.valkey
        self.to_postgres, self.to_redis = Proxy(self.postgres.port), Proxy(self.valkey.port)
        self.web_ports = [ports.any_free() for _ in range(2)]
        self.redis = Redis.from_url(os.environ["REDIS_URL"], socket_timeout=5)
        self.nodes: list[Child] = []

    def start(self) -> None:
        def through(name: str, port: int, proxy: Proxy) -> str:
            return os.environ[name].replace(f":{port}/", f":{proxy.port}/")

        environment = os.environ | {
            "DATABASE_URL": through("DATABASE_URL", self.postgres.port, self.to_postgres),
            "DATABASE_OWNER_URL": "",
            "REDIS_URL": through("REDIS_URL", self.valkey.port, self.to_redis),
            "CASINO_WEB_PROCESSES": "1",
            "CASINO_CHECKPOINT_SECONDS": "5",
        }
        self._log_file = self.log.open("ab")
        roles = [*(["web", f"--port={port}"] for port in self.web_ports), ["worker"], ["worker"], ["beat"]]
        self.nodes = [Child(role, environment, log_file=self._log_file) for role in roles]

    def stop(self) -> None:
        for node in self.nodes:
            node.ask_to_stop()
        for node in self.nodes:
            node.finish()

    def of_role(self, role: str) -> list[Child]:
        return [node for node in self.nodes if node.name == role]

    def silent_since(self, moment: float) -> list[str]:
        """Beat, if it has sent no message since then, and the worker processes that have taken none."""
        since = time.time() - (time.monotonic() - moment)
        with suppress(RedisError):
            names: list[Any] = self.redis.zrangebyscore(heartbeat.KEY, since, "+inf")
            heard = {(name.split()[0].decode(), int(name.split()[-1])) for name in names}
            return [
                role
                for node in self.nodes
                for role in {"web": (), "beat": ("beat",), "worker": ("play", "audit")}[node.name]
                if not any((role, process.pid) in heard for process in family(node.pid))
            ]
        return ["Redis"]


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []
