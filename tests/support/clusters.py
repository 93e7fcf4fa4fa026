"""The clusters of docs/failover.md, run from the files in deploy/ with only their addresses and paths replaced."""

import asyncio
import os
import secrets
import signal
import sys
import threading
from contextlib import contextmanager, suppress

import psutil
import psycopg
import requests
from redis import Redis, RedisError

from benchmarks.stand_ins.deployment import deployed, make_own_folder
from casino.runtime import downloads, folders, ports
from casino.runtime.ports import LOOPBACK
from casino.runtime.servers import Server
from chaos.cluster import family, server_family
from chaos.proxies import Proxy
from tests.support.processes import eventually, kill_all

PASSWORD = secrets.token_hex(16)

_reserved = set()


def reserve_port():
    """Return a free port that has not been returned before, for a server that will start later."""
    while (port := ports.any_free()) in _reserved:
        pass
    _reserved.add(port)
    return port


def as_database_user(*command):
    """Return a command that runs as PostgreSQL's user, who may still read this checkout's Python wherever that is."""
    if not (user := folders.database_user()):
        return list(map(str, command))
    identity = [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    return ["setpriv", *identity, "--inh-caps=+dac_override", "--ambient-caps=+dac_override", *map(str, command)]


class Node(Server):
    """One of several servers of a kind. It keeps its port, which the others are told before it starts."""

    stop_signal = signal.SIGKILL

    def __init__(self, data, name):
        self.name, self._port = name, reserve_port()
        super().__init__(data)
        make_own_folder(self.home)

    @property
    def home(self):
        return self.data / self.name

    @property
    def port(self):
        return self._port

    def environment(self):
        return {}

    def _prepare(self):
        pass


class Etcd(Node):
    def _command(self, _port):
        client, peer = (f"http://{LOOPBACK}:{port}" for port in (self.port, reserve_port()))
        urls = [f"--{kind}-client-urls={client}" for kind in ("listen", "advertise")]
        urls += [f"--{kind}-peer-urls={peer}" for kind in ("listen", "initial-advertise")]
        # The tests' other processes keep the disk busy, and a slow sync would end a leader's lease.
        return [
            downloads.programs(["etcd 3.*"]) / "etcd",
            *urls,
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        ]


class PatroniNode(Node):
    """A database host. The application reaches it directly, and the rest of the cluster only through proxies."""

    def __init__(self, data, name, etcd):
        super().__init__(data, name)
        self.database_port = reserve_port()
        self.to_etcd, self.to_api, self.to_database = map(Proxy, (etcd.port, self.port, self.database_port))
        for proxy in (self.to_etcd, self.to_api, self.to_database):
            proxy.port = reserve_port()

    @property
    def places(self):
        """What stands for each of the examples' addresses and paths on this host."""
        etcd_hosts = ",".join(f"etcd{number}.example.com:2379" for number in (1, 2, 3))
        return {
            "name: db1": f"name: {self.name}",
            "0.0.0.0:8008": f"{LOOPBACK}:{self.port}",
            "0.0.0.0:5432": f"{LOOPBACK}:{self.database_port}",
            "db1.example.com:8008": f"{LOOPBACK}:{self.to_api.port}",
            "db1.example.com:5432": f"{LOOPBACK}:{self.to_database.port}",
            "localhost:5432": f"{LOOPBACK}:{self.database_port}",
            etcd_hosts: f"{LOOPBACK}:{self.to_etcd.port}",
            "/var/lib/postgresql": self.home,
            "/etc/patroni": self.home,
            "/usr/lib/postgresql/18/bin": downloads.programs(),
            "/mnt/backups": self.data / "backups",
            **{f"{each}_PASSWORD": f"'{PASSWORD}'" for each in ("PATRONI", "SUPERUSER", "REPLICATION")},
        }

    def url(self, role, database="casino"):
        return f"postgresql://{role}:{PASSWORD}@{LOOPBACK}:{self.database_port}/{database}"

    def is_in_role(self, role):
        """Ask Patroni whether this is the `primary`, or the `synchronous` standby."""
        with suppress(requests.RequestException), requests.Session() as session:
            session.trust_env = False
            return session.get(f"http://{LOOPBACK}:{self.port}/{role}", timeout=2).ok
        return False

    def shut_down(self):
        """Stop Patroni in good order. It stops PostgreSQL first."""
        self.process().terminate()
        eventually(lambda: not self.process())

    def stop(self):
        """Kill Patroni and PostgreSQL at one instant, as when their host loses power."""
        postgres = []
        with suppress(OSError, ValueError, psutil.Error):
            pid = int((self.home / "evenhand" / "postmaster.pid").read_text().partition("\n")[0])
            postgres = family(pid) if psutil.Process(pid).cwd().startswith(str(self.home)) else []
        kill_all([*server_family(self), *postgres])
        super().stop()

    def _command(self, _port):
        (self.home / "patroni.yml").write_text(deployed("patroni.yml", self.places))
        return as_database_user(sys.executable, "-m", "patroni", "patroni.yml")

    def _identity(self):
        return {"env": {"PATH": os.defpath, "LC_ALL": "C.UTF-8", "HOME": str(self.home)}}


class PatroniCluster:
    def __init__(self, data):
        for folder in (data / "backups", data / "backups" / "wal"):
            make_own_folder(folder)
        self.etcd = Etcd(data, "etcd")
        self.nodes = [PatroniNode(data, name, self.etcd) for name in ("db1", "db2")]

    @contextmanager
    def running(self):
        is_open, is_over = threading.Event(), threading.Event()

        async def serve_links():
            for proxy in self._links(*self.nodes):
                await proxy.open()
            is_open.set()
            await asyncio.to_thread(is_over.wait)

        threading.Thread(target=asyncio.run, args=[serve_links()], daemon=True).start()
        try:
            assert is_open.wait(30)
            for server in (self.etcd, *self.nodes):
                server.ensure_running()
            with psycopg.connect(self.leader().url("postgres", "postgres"), autocommit=True) as superuser:
                superuser.execute(f"CREATE ROLE casino_owner LOGIN CREATEROLE PASSWORD '{PASSWORD}'")
                superuser.execute("CREATE DATABASE casino OWNER casino_owner")
            yield self
        finally:
            for server in (*self.nodes, self.etcd):
                server.stop()
                print(server.log.read_text()[-6000:] if server.log.exists() else "")
            is_over.set()

    def url(self, role):
        hosts = ",".join(f"{LOOPBACK}:{node.database_port}" for node in self.nodes)
        return f"postgresql://{role}:{PASSWORD}@{hosts}/casino"

    def leader(self):
        return self._wait_for("primary")

    def synchronous_standby(self):
        return self._wait_for("synchronous")

    def cut_off(self, node):
        """Cut a node off from etcd and from the other node. The application can still reach it."""
        for proxy in self._links(node):
            proxy.partition()

    def heal(self, node):
        for proxy in self._links(node):
            proxy.heal()

    def _links(self, *nodes):
        between = [proxy for each in self.nodes for proxy in (each.to_api, each.to_database)]
        return [*between, *(node.to_etcd for node in nodes)]

    def _wait_for(self, role):
        return eventually(lambda: next((node for node in self.nodes if node.is_in_role(role)), None), seconds=90)


class ValkeyNode(Node):
    def __init__(self, data, name, file, leader=None):
        super().__init__(data, name)
        self._flags = ["--sentinel"] * (file == "sentinel.conf")
        leader_address = f"{LOOPBACK} {(leader or self).port}"
        places = {"cache1.example.com 6379": leader_address, "0.0.0.0": LOOPBACK}
        places |= dict.fromkeys(["26379", "6379"], self.port)
        places |= {"VALKEY_PASSWORD": PASSWORD, "SENTINEL_PASSWORD": PASSWORD[::-1]}
        follows = f"replicaof {leader_address}\n" if leader and not self._flags else ""
        (self.home / "node.conf").write_text(deployed(file, places) + follows)
        self.client = Redis(LOOPBACK, self.port, password=PASSWORD[::-1] if self._flags else PASSWORD, protocol=2)

    def _command(self, _port):
        return [downloads.programs() / "valkey-server", "node.conf", *self._flags]


class SentinelCluster:
    def __init__(self, data):
        first = ValkeyNode(data, "cache1", "valkey.conf")
        self.nodes = [first, ValkeyNode(data, "cache2", "valkey.conf", first)]
        self.sentinels = [ValkeyNode(data, f"sentinel{number}", "sentinel.conf", first) for number in (1, 2, 3)]

    @contextmanager
    def running(self):
        try:
            for server in self.nodes:
                server.ensure_running()
            eventually(lambda: self.nodes[1].client.info()["master_link_status"] == "up")
            for server in self.sentinels:
                server.ensure_running()
            yield self
        finally:
            for server in (*self.sentinels, *self.nodes):
                server.stop()

    @property
    def url(self):
        hosts = ",".join(f"{LOOPBACK}:{each.port}" for each in self.sentinels)
        return f"redis+sentinel://:{PASSWORD}@{hosts}/evenhand/0?sentinel_password={PASSWORD[::-1]}"

    def can_fail_over(self):
        """Return whether every Sentinel knows of the other two, and of the replica."""
        with suppress(RedisError):
            known = [each.client.sentinel_master("evenhand") for each in self.sentinels]
            return all((each["num-other-sentinels"], each["num-slaves"]) == (2, 1) for each in known)
        return False
