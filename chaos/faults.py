"""The faults. Each is a context manager that begins the fault, yields how many seconds it should last, and ends it.

A process that was killed is started again, as any supervisor would do. Nothing else is ever repaired.
"""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from random import Random
from typing import Any

import psutil

from benchmarks.stand_ins.deployment import Standby
from benchmarks.stand_ins.wallet import MOODS
from casino.runtime.http import call
from casino.runtime.ports import LOOPBACK
from casino.runtime.servers import Server
from chaos import disk, hostile_wallet
from chaos.cluster import Cluster, Stuck, family, send_signal, server_family
from chaos.proxies import Proxy
from chaos.restores import RESTORES

Fault = Callable[[Cluster, Random], AbstractContextManager[float]]

PAST_REDIS_TIMEOUTS = 7
PAST_POSTGRES_TIMEOUTS = 17

FLIGHT_TIMEOUT_SECONDS = 90
_IN_MID_FLIGHT = """
    SELECT FROM tables_spinclock JOIN tables_spin ON commitment_id = spin_id
    WHERE table_id = 'crash' AND players_in > 0 AND tick >= 2 AND NOT is_over
"""


@contextmanager
def _paused(processes: list[psutil.Process], seconds: float) -> Iterator[float]:
    send_signal(signal.SIGSTOP, processes)
    try:
        yield seconds
    finally:
        send_signal(signal.SIGCONT, processes)


@contextmanager
def _kill_nodes(role: str, how_many: int, cluster: Cluster, random: Random) -> Iterator[float]:
    nodes = random.sample(cluster.of_role(role), how_many)
    send_signal(signal.SIGKILL, [process for node in nodes for process in family(node.pid)])
    yield random.uniform(0.1, 1)
    for node in nodes:
        node.finish()
        node.start()


def _pause_node(role: str, longest: float, cluster: Cluster, random: Random) -> AbstractContextManager[float]:
    return _paused(family(random.choice(cluster.of_role(role)).pid), random.uniform(0.5, longest))


@contextmanager
def _kill_server(server: Server, random: Random) -> Iterator[float]:
    send_signal(signal.SIGKILL, server_family(server))
    yield random.uniform(0.1, 2)
    server.ensure_running()


@contextmanager
def _crash_a_backend(cluster: Cluster, random: Random) -> Iterator[float]:
    """Kill one of PostgreSQL's backends. PostgreSQL then ends every connection, and recovers by itself."""
    with cluster.sql() as database:
        send_signal(signal.SIGKILL, [psutil.Process(database.info.backend_pid)])
        database.close()
    yield 0


@contextmanager
def _end_connections(cluster: Cluster, random: Random) -> Iterator[float]:
    """End every busy connection to PostgreSQL, forty times over, so that some end just as they commit."""
    busy = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'casino' AND state <> 'idle'"
    with cluster.sql() as database:
        for _ in range(40):
            database.execute(busy)
            time.sleep(random.uniform(0.02, 0.1))
    yield 0


@contextmanager
def _flush_redis(cluster: Cluster, random: Random) -> Iterator[float]:
    for _ in range(random.randint(1, 20)):
        cluster.redis.flushall()
        cluster.redis.script_flush()
        time.sleep(0.03)
    yield 0


@contextmanager
def _cut(proxies: list[Proxy], random: Random) -> Iterator[float]:
    """Lose the server's replies for a moment, so that commits succeed unheard, and then cut the connections."""
    for proxy in proxies:
        proxy.lose_replies()
    yield random.uniform(0.05, 0.5)
    for proxy in proxies:
        proxy.cut()


@contextmanager
def _fail_over(cluster: Cluster, random: Random) -> Iterator[float]:
    """Give PostgreSQL a synchronous standby during play, and kill the primary. The fault ends with the promotion."""
    cluster.standby = standby = Standby(cluster.postgres)
    standby.follow()
    time.sleep(random.uniform(0.5, 2))
    send_signal(signal.SIGKILL, server_family(cluster.postgres))
    yield random.uniform(0.1, 2)
    cluster.promote(standby)


@contextmanager
def _turn_read_only(cluster: Cluster, random: Random) -> Iterator[float]:
    with cluster.sql() as database:
        database.execute("ALTER SYSTEM SET default_transaction_read_only = on")
        database.execute("SELECT pg_reload_conf()")
        _await_probe(cluster, "read-only")
        yield random.uniform(0.5, 3)
        database.execute("ALTER SYSTEM RESET default_transaction_read_only")
        database.execute("SELECT pg_reload_conf()")


@contextmanager
def _fill_the_disk(cluster: Cluster, random: Random) -> Iterator[float]:
    """Fill the data folder's disk. If the write-ahead log finds no room, PostgreSQL dies until there is some."""
    with disk.full(cluster.folder.data):
        _await_probe(cluster, "disk is full", "database is not answering")
        yield random.uniform(0.5, 4)
    cluster.postgres.ensure_running()


@contextmanager
def _fill_redis(cluster: Cluster, random: Random) -> Iterator[float]:
    cluster.redis.config_set("maxmemory", 1)
    _await_probe(cluster, "Redis is full")
    yield PAST_REDIS_TIMEOUTS
    cluster.redis.config_set("maxmemory", 0)


def _await_probe(cluster: Cluster, *causes: str) -> None:
    """Wait until each web process's /readyz names one of these causes."""
    deadline = time.monotonic() + PAST_POSTGRES_TIMEOUTS
    for port in cluster.web_ports:
        while not any(cause in str(call("GET", f"http://{LOOPBACK}:{port}/readyz").body) for cause in causes):
            if time.monotonic() > deadline:
                raise Stuck(f"/readyz never said: {causes[0]}.")
            time.sleep(0.05)


@contextmanager
def _strand_redis(cluster: Cluster, random: Random) -> Iterator[float]:
    """Make the connections to Redis go silent without closing, which can leave a worker alive but never consuming."""
    cluster.to_redis.strand()
    yield 0


@contextmanager
def _redeliver(cluster: Cluster, random: Random) -> Iterator[float]:
    """Deliver the same messages again, with their ids, both beside their originals and after those have run.

    A working system's queues are nearly always empty, so the workers are paused until there are messages to copy.
    """
    workers = [process for node in cluster.of_role("worker") for process in family(node.pid)]
    copies, deadline = random.randint(1, 3), time.monotonic() + PAST_REDIS_TIMEOUTS

    def deliver_again() -> None:
        for queue, messages in waiting.items():
            if messages:
                cluster.redis.rpush(queue, *messages * copies)

    with _paused(workers, 0):
        while not (cluster.redis.llen("play") and cluster.redis.llen("audit")):
            if time.monotonic() > deadline:
                raise Stuck("There was no message to deliver again.")
            time.sleep(0.05)
        waiting: dict[str, Any] = {queue: cluster.redis.lrange(queue, 0, -1) for queue in cluster.worker_roles}
        deliver_again()
    time.sleep(0.5)
    deliver_again()
    yield 0.5


@contextmanager
def _freeze_a_worker_holding_locks(cluster: Cluster, random: Random) -> Iterator[float]:
    """Pause a worker that holds rounds, until PostgreSQL has taken them away and the other worker has played them."""
    holding = """
        SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = 'rounds_openround'::regclass
        AND backend_xid IS NOT NULL AND state = 'idle in transaction' AND state_change < now() - interval '0.08 s'
    """
    with cluster.sql() as database:
        for _ in range(400):
            with _paused(family(random.choice(cluster.of_role("worker")).pid), PAST_POSTGRES_TIMEOUTS) as seconds:
                time.sleep(0.1)
                if database.execute(holding).fetchall():
                    yield seconds
                    return
            time.sleep(random.uniform(0.02, 0.1))
    raise Stuck("No worker could be caught holding a round.")


def _await_mid_flight(cluster: Cluster) -> None:
    """Wait until a flight of Crash is under way with a bet still in it."""
    deadline = time.monotonic() + FLIGHT_TIMEOUT_SECONDS
    with cluster.sql() as database:
        while not database.execute(_IN_MID_FLIGHT).fetchall():
            if time.monotonic() > deadline:
                raise Stuck("No flight with a bet in it came.")
            time.sleep(0.02)


@contextmanager
def _kill_everything(cluster: Cluster, random: Random) -> Iterator[float]:
    """Kill every process and server, while a flight of Crash has bets in it."""
    _await_mid_flight(cluster)
    with (
        _kill_nodes("web", 2, cluster, random),
        _kill_nodes("worker", 2, cluster, random),
        _kill_nodes("beat", 1, cluster, random),
        _kill_server(cluster.valkey, random),
        _kill_server(cluster.postgres, random) as seconds,
    ):
        yield seconds


@contextmanager
def _at_once(first: str, second: str, cluster: Cluster, random: Random) -> Iterator[float]:
    with EVERY_FAULT[first](cluster, random) as one, EVERY_FAULT[second](cluster, random) as other:
        yield max(one, other)


FAULTS: dict[str, Fault] = {
    "kill-a-worker": partial(_kill_nodes, "worker", 1),
    "kill-both-workers": partial(_kill_nodes, "worker", 2),
    "kill-a-web": partial(_kill_nodes, "web", 1),
    "kill-beat": partial(_kill_nodes, "beat", 1),
    "kill-redis": lambda cluster, random: _kill_server(cluster.valkey, random),
    "kill-postgresql": lambda cluster, random: _kill_server(cluster.postgres, random),
    "kill-pgbouncer": lambda cluster, random: _kill_server(cluster.pgbouncer, random),
    "kill-a-backend": _crash_a_backend,
    "end-connections": _end_connections,
    "kill-everything": _kill_everything,
    "pause-a-worker": partial(_pause_node, "worker", 2),
    "pause-a-web": partial(_pause_node, "web", 3),
    "pause-beat": partial(_pause_node, "beat", 3),
    "pause-redis": lambda cluster, random: _paused(server_family(cluster.valkey), PAST_REDIS_TIMEOUTS),
    "pause-postgresql": lambda cluster, random: _paused(server_family(cluster.postgres), random.choice((1, 2, 3, 12))),
    "freeze-a-worker-holding-locks": _freeze_a_worker_holding_locks,
    "flush-redis": _flush_redis,
    "cut-redis": lambda cluster, random: _cut([cluster.to_redis], random),
    "cut-postgresql": lambda cluster, random: _cut([cluster.to_postgres, cluster.to_pgbouncer], random),
    "strand-redis": _strand_redis,
    "redeliver-tasks": _redeliver,
    "fail-over": _fail_over,
    "read-only-database": _turn_read_only,
    "full-disk": _fill_the_disk,
    "full-redis": _fill_redis,
    "kill-a-worker-and-cut-postgresql": partial(_at_once, "kill-a-worker", "cut-postgresql"),
    "pause-a-web-and-kill-redis": partial(_at_once, "pause-a-web", "kill-redis"),
}

WALLET_FAULTS: dict[str, Fault] = {
    **{f"wallet-{mood}": partial(hostile_wallet.misbehave, [mood]) for mood in MOODS},
    "wallet-at-random": partial(hostile_wallet.misbehave, MOODS),
    "wallet-down": hostile_wallet.go_down,
    "kill-a-web-and-wallet-late": partial(_at_once, "wallet-late", "kill-a-web"),
    "kill-a-web-and-wallet-at-random": partial(_at_once, "wallet-at-random", "kill-a-web"),
    "kill-workers-and-wallet-drop": partial(_at_once, "wallet-drop", "kill-both-workers"),
}
LONG_OUTAGE = "wallet-down-for-minutes"
EVERY_FAULT = FAULTS | WALLET_FAULTS
EVERY_FAULT[LONG_OUTAGE] = partial(hostile_wallet.go_down, seconds=hostile_wallet.LONG_OUTAGE_SECONDS)

# While only Redis is away, both web processes must go on taking bets.
MUST_TAKE_BETS = {"pause-redis", "full-redis"}

# Play should be back within this many seconds of a fault's end.
TARGET_SECONDS = dict.fromkeys(EVERY_FAULT, 5) | dict.fromkeys(["fail-over", *RESTORES], 10)

SETS_WITH_RESTORES = 2  # A restore copies the whole database, which takes minutes late in a long campaign.


def plan(seed: int, count: int, names: list[str]) -> list[str]:
    """Shuffle the faults in whole sets, so that every kind comes up equally often. Later sets have no restores."""
    random, planned = Random(seed), list[str]()
    later_names = [name for name in names if name not in RESTORES] or names
    while names and len(planned) < count:
        kinds = names if len(planned) < SETS_WITH_RESTORES * len(names) else later_names
        planned += random.sample(kinds, len(kinds))
    return planned[:count]
