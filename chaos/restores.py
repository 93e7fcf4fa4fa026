"""The restores. Each copies the database, lets a cheat learn secrets, and then puts the copy in the database's place.

Nobody tells the system what has happened, and none of its processes is restarted. The honest clients rest meanwhile,
because a restore would lose their bets by design, and their books could then not be checked.
"""

import shutil
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness.system import CASINO
from benchmarks.stand_ins.deployment import BaseBackup, Standby
from casino.core import clock
from casino.runtime import downloads
from casino.runtime.servers import Postgres
from chaos import hostile_wallet
from chaos.cheat import Cheat
from chaos.cluster import Cluster, Stuck, send_signal, server_family

WAIT_SECONDS = 120


class Restore(ABC):
    """One way of losing commits. The constructor copies the database."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.primary = cluster, cluster.postgres

    def lose_the_database(self) -> None:
        send_signal(signal.SIGKILL, server_family(self.primary))

    @abstractmethod
    def put_the_copy_back(self) -> None: ...


class RestoredDisk(Restore):
    """A snapshot of PostgreSQL's disk. It has the same identity and timeline, and starts as it does after a crash."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self.copy = BaseBackup(self.primary)
        self.copy.take()

    def put_the_copy_back(self) -> None:
        self.copy.ensure_running()
        self.cluster.switch_to(self.copy)


class PointInTimeRecovery(RestoredDisk):
    """A base backup, and the write-ahead log replayed up to a named moment."""

    def __init__(self, cluster: Cluster) -> None:
        with cluster.sql() as database:  # The slot keeps the log, as an archive would.
            database.execute("SELECT pg_create_physical_replication_slot('archive', true)")
            super().__init__(cluster)
            database.execute("SELECT pg_create_restore_point(%s)", [self.copy.name])

    def put_the_copy_back(self) -> None:
        home, log = self.copy.data / self.copy.name, self.primary.data / self.primary.name / "pg_wal"
        with (home / "postgresql.auto.conf").open("w") as settings:
            settings.write(f"restore_command = 'cp {log}/%f %p'\nrecovery_target_name = '{self.copy.name}'\n")
            settings.write("recovery_target_action = promote\n")
        (home / "recovery.signal").touch()
        self.copy.ensure_running()
        _wait_until(self.copy, "SELECT NOT pg_is_in_recovery()")
        # A standby that is later made from this server must not inherit its recovery target.
        (home / "postgresql.auto.conf").write_text("")
        self.cluster.switch_to(self.copy)


class PromotedAsynchronousStandby(Restore):
    """A standby that commits do not wait for, and that has fallen behind."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        cluster.standby = self.standby = Standby(self.primary)
        self.standby.ensure_running()
        self.standby.stop()

    def put_the_copy_back(self) -> None:
        self.standby.ensure_running()
        self.cluster.promote(self.standby)


class LoadedDump(Restore):
    """A dump, loaded into a new database of the same server, which then takes the old one's name."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        programs, source = downloads.programs(), self.primary.url(Postgres.SUPERUSER)
        with cluster.sql() as database:
            database.execute(f"CREATE DATABASE loaded OWNER {Postgres.OWNER}")
            [(defaults,)] = database.execute("SELECT setconfig FROM pg_db_role_setting")
            for name, _, value in (each.partition("=") for each in defaults):
                database.execute(f"ALTER ROLE {Postgres.APPLICATION} IN DATABASE loaded SET {name} = '{value}'")
        with subprocess.Popen([programs / "pg_dump", "--format=custom", source], stdout=subprocess.PIPE) as dump:
            target = f"--dbname={self.primary.url(Postgres.SUPERUSER, 'loaded')}"
            subprocess.run([programs / "pg_restore", "--single-transaction", target], stdin=dump.stdout, check=True)

    def lose_the_database(self) -> None:
        with self.primary.as_superuser("postgres") as server:
            server.execute("ALTER DATABASE casino ALLOW_CONNECTIONS false")
            server.execute("DROP DATABASE casino WITH (FORCE)")

    def put_the_copy_back(self) -> None:
        with self.primary.as_superuser("postgres") as server:
            server.execute("ALTER DATABASE loaded RENAME TO casino")


class RestoredBackup(Restore):
    """The file of `casino backup`, put into a new data folder by `casino restore`."""

    def __init__(self, cluster: Cluster) -> None:
        from casino.runtime import backups  # it needs Django, which is set up only after the faults have been listed

        super().__init__(cluster)
        self.data = cluster.folder.data / f"restored-{time.time_ns()}"
        self.file = self.data.with_suffix(".tar")
        backups.write(self.file, self.primary, clock.now())

    def put_the_copy_back(self) -> None:
        self.data.mkdir(mode=0o711)
        shutil.copy(self.primary.data / "secrets.json", self.data)  # the running processes know only these passwords
        environment = self.cluster.folder.environment | self.cluster.valkey.environment()
        command = [*CASINO, "restore", str(self.file)]
        environment |= {"CASINO_DATA": str(self.data), "CASINO_ANCHOR_FOLDER": str(self.data)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise Stuck(f"`casino restore` failed: {done.stderr}")
        self.file.unlink()
        (restored := Postgres(self.data)).ensure_running()
        self.cluster.switch_to(restored)


RESTORES: dict[str, type[Restore]] = {
    "restore-a-disk": RestoredDisk,
    "recover-to-a-point-in-time": PointInTimeRecovery,
    "promote-an-asynchronous-standby": PromotedAsynchronousStandby,
    "load-a-dump": LoadedDump,
    "restore-a-backup": RestoredBackup,
}


def carry_out(name: str, cluster: Cluster, cheat: Cheat, *, hide_the_evidence: bool) -> float:
    """Make one restore around the cheat, and return the value of `time.monotonic` at which the copy was back."""
    cheat.open_a_round()
    restore = RESTORES[name](cluster)
    cheat.learn_secrets()
    if cluster.wallet:  # The wallet must have taken the wins that the database is about to forget.
        hostile_wallet.await_every_debt(cluster)
    restore.lose_the_database()
    if hide_the_evidence:
        _wipe_commit_marks(cluster)
    with ThreadPoolExecutor(1) as thread:
        cheating = thread.submit(cheat.use_secrets)
        restore.put_the_copy_back()
        back_at = time.monotonic()
        cheating.result()
    return back_at


def _wipe_commit_marks(cluster: Cluster) -> None:
    """Set every count to nothing, but leave the marks looking genuine, so that a restored disk passes for a crash."""
    time.sleep(1)  # for commits that were acknowledged as the database died to be marked
    for key in cluster.redis.scan_iter("casino:commit-mark:*"):
        cluster.redis.delete(key)
    for path in cluster.folder.data.glob("commit-mark-*"):
        if not path.suffix:
            with path.open("r+b") as mark:
                mark.write(bytes(path.stat().st_size - 16))  # the last 16 bytes are the file's fingerprint


def _wait_until(server: Postgres, condition: str) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    with server.as_superuser("postgres") as database:
        while database.execute(condition).fetchone() != (True,):
            if time.monotonic() > deadline:
                raise Stuck(f"The restored server never got to: {condition}. See {server.log}.")
            time.sleep(0.05)
