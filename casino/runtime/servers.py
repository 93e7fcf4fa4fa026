"""PostgreSQL and Valkey, each run from a data folder on a loopback port, behind a generated password."""

import os
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import psutil
import psycopg
from psycopg import sql

from casino.core import files
from casino.core.usage import UsageError
from casino.runtime import downloads, folders, ports
from casino.runtime.ports import LOOPBACK

START_SECONDS = 120  # recovery after a crash can take a while
STOP_SECONDS = 30


class Server(ABC):
    """An embedded server, which may outlive the command that started it. Its record says where to find it."""

    name: ClassVar[str]
    stop_signal: ClassVar[signal.Signals]

    def __init__(self, data: Path) -> None:
        self.data = data
        self.log = data / f"{self.name}.log"
        self._record = data / f"{self.name}.json"
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def port(self) -> int:
        return int(files.read_json(self._record)["port"])

    def process(self) -> psutil.Process | None:
        if self._child:
            self._child.poll()  # lets go of it if it has died
        record = files.read_json(self._record)
        with suppress(psutil.Error, KeyError):
            process = psutil.Process(record["pid"])
            # After a reboot, the id may be another program's.
            if process.status() != psutil.STATUS_ZOMBIE and process.cwd() == str(self.data / self.name):
                return process
        return None

    def ensure_running(self) -> None:
        deadline, attempts = time.monotonic() + START_SECONDS, 0
        while not (self.process() and self._answers()):
            if not (self.process() or (self._child and self._child.poll() is None)):
                # What is left of a killed server can hold its memory or its port for a moment.
                time.sleep(0.5 * attempts)
                attempts += 1
                self._start()
            if attempts > 4 or time.monotonic() > deadline:
                last_lines = "".join(self.log.read_text(errors="replace").splitlines(keepends=True)[-5:])
                raise UsageError(f"The embedded {self.name} did not start. The end of {self.log}:\n{last_lines}")
            time.sleep(0.03)

    def stop(self) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        with suppress(psutil.NoSuchProcess):
            if process := self.process():
                process.resume()
                process.send_signal(self.stop_signal)
                while self.process() and time.monotonic() < deadline:
                    time.sleep(0.02)
                if self.process():
                    process.kill()
        if self._child:
            self._child.send_signal(self.stop_signal)  # it is still running if its record has been deleted
            self._child.wait()

    def _start(self) -> None:
        self._prepare()
        port = files.read_json(self._record).get("port")
        port = port if port and ports.is_free(port) else ports.any_free()
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self._command(port),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.data / self.name,
                start_new_session=True,
                **self._identity(),
            )
        try:
            files.write_json(self._record, {"pid": self._child.pid, "port": port})
        except OSError:
            self._child.kill()  # nobody could find it again
            raise

    def _identity(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def environment(self) -> dict[str, str]:
        """Return the variables that point the application at this server."""

    @abstractmethod
    def _prepare(self) -> None: ...

    @abstractmethod
    def _command(self, port: int) -> list[str]: ...

    def _answers(self) -> bool:
        with suppress(OSError), socket.create_connection((LOOPBACK, self.port), timeout=1):
            return True
        return False


class Postgres(Server):
    name = "postgresql"
    stop_signal = signal.SIGINT  # its fast, clean shutdown

    SUPERUSER, OWNER, APPLICATION = "postgres", "casino_owner", "casino"

    def url(self, role: str, database: str = "casino") -> str:
        return f"postgresql://{role}:{self._password(role)}@{LOOPBACK}:{self.port}/{database}"

    def as_superuser(self, database: str = "casino") -> psycopg.Connection[Any]:
        return psycopg.connect(self.url(self.SUPERUSER, database), autocommit=True)

    def environment(self) -> dict[str, str]:
        return {
            "DATABASE_URL": self.url(self.APPLICATION),
            "DATABASE_OWNER_URL": self.url(self.OWNER),
            "PATH": f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{downloads.programs()}",  # for dbshell
        }

    def ensure_running(self) -> None:
        super().ensure_running()
        with self.as_superuser("postgres") as connection:
            if connection.execute("SELECT FROM pg_database WHERE datname = 'casino'").rowcount:
                return
            for role in (self.OWNER, self.APPLICATION):
                create = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}")
                with suppress(psycopg.errors.DuplicateObject):
                    connection.execute(create.format(sql.Identifier(role), self._password(role)))
            connection.execute(sql.SQL("CREATE DATABASE casino OWNER {}").format(sql.Identifier(self.OWNER)))

    def _password(self, role: str) -> str:
        return folders.secret(self.data, f"password of {role}")

    def _identity(self) -> dict[str, Any]:
        user = folders.database_user()
        identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}
        return {"env": {"LC_ALL": "C", "PATH": os.defpath}, **identity}

    def _prepare(self) -> None:
        folders.require_reachable(self.data, "CASINO_DATA")
        folders.require_reachable(folders.cache_folder(), "CASINO_CACHE")
        cluster = self.data / self.name
        if not cluster.exists():
            self._initialise(cluster)
        with suppress(OSError, ValueError, psutil.Error):
            # PostgreSQL takes any process with the old id, even a dead one not yet reaped, for itself.
            lock_file = cluster / "postmaster.pid"
            holder = psutil.Process(int(lock_file.read_text().partition("\n")[0]))
            if holder.status() == psutil.STATUS_ZOMBIE or holder.cwd() != str(cluster):
                lock_file.unlink()

    def _initialise(self, cluster: Path) -> None:
        """Create the cluster in another folder and then move it, so an interrupted start leaves nothing half made."""
        initdb, draft = downloads.programs() / "initdb", self.data / f"{self.name}.draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        (draft / "password").write_text(self._password(self.SUPERUSER))
        if user := folders.database_user():
            for path in (draft, draft / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        options = [f"--username={self.SUPERUSER}", "--pwfile=password", "--auth=scram-sha-256"]
        options += ["--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        done = subprocess.run([initdb, *options, "new"], cwd=draft, capture_output=True, text=True, **self._identity())
        if done.returncode:
            raise UsageError(f"Could not create a database in {self.data}:\n{done.stderr}")
        (draft / "new").rename(cluster)
        shutil.rmtree(draft)

    def _command(self, port: int) -> list[str]:
        options = {
            "listen_addresses": LOOPBACK,
            "port": port,
            "unix_socket_directories": "",  # a socket's path is limited to 107 bytes; a data folder's is not
            "timezone": "UTC",
            "log_timezone": "UTC",
            "log_error_verbosity": "terse",  # an error's detail quotes rows
            "log_checkpoints": "off",
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        return [str(downloads.programs() / "postgres"), "-D", str(self.data / self.name), *flags]

    def _answers(self) -> bool:
        probe = psycopg.pq.PGconn.ping(f"{self.url(self.SUPERUSER, 'postgres')}?connect_timeout=2".encode())
        return probe == psycopg.pq.Ping.OK


class Valkey(Server):
    name = "valkey"
    stop_signal = signal.SIGTERM

    def environment(self) -> dict[str, str]:
        return {"REDIS_URL": f"redis://:{self._password}@{LOOPBACK}:{self.port}/0"}

    @property
    def _password(self) -> str:
        return folders.secret(self.data, "password of valkey")

    def _prepare(self) -> None:
        home = self.data / self.name
        home.mkdir(mode=0o700, exist_ok=True)
        # It holds only hints, so it keeps nothing on disk. A command line would show the password to all.
        (home / "valkey.conf").write_text(f'bind {LOOPBACK}\nsave ""\nrequirepass {self._password}\n')

    def _command(self, port: int) -> list[str]:
        return [str(downloads.programs() / "valkey-server"), "valkey.conf", "--port", str(port)]
