"""The servers of docs/running.md, run from the files in deploy/ with only their addresses and paths replaced."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from casino.core import files
from casino.core.usage import UsageError
from casino.runtime import downloads, folders
from casino.runtime.ports import LOOPBACK
from casino.runtime.servers import Postgres, Server

DEPLOY = Path(__file__).parents[2] / "deploy"
HOST = "casino.example.com"
SYNC_SECONDS = 120


def deployed(name: str, places: Mapping[str, object]) -> str:
    return with_places((DEPLOY / name).read_text(), places)


def with_places(text: str, places: Mapping[str, object]) -> str:
    """Replace each example address or path in a text with the one that stands for it here."""
    return re.sub("|".join(map(re.escape, places)), lambda match: str(places[match[0]]), text)


def self_signed(folder: Path, name: str) -> Path:
    """Writes certificate.pem and key.pem, and returns the first. `name` is like DNS:example.com or IP:127.0.0.1."""
    request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test"]
    request += ["-addext", f"subjectAltName={name}", "-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run([downloads.programs() / "openssl", *request], cwd=folder, check=True, capture_output=True)
    return folder / "certificate.pem"


class BaseBackup(Postgres):
    """A copy of a primary's files, in the same data folder, which can be run as a server of its own."""

    flags: tuple[str, ...] = ()

    def __init__(self, primary: Postgres) -> None:
        self.name, self.primary = f"copy-{primary.port}-{time.time_ns()}", primary  # type: ignore[misc]
        super().__init__(primary.data)

    def take(self) -> None:
        """Make the copy now. Otherwise it is made when the server is first started."""
        self._prepare()

    def _initialise(self, cluster: Path) -> None:
        make_own_folder(cluster)
        source = f"--dbname={self.primary.url(self.SUPERUSER, 'postgres')}"
        command = [str(downloads.programs() / "pg_basebackup"), f"--pgdata={cluster}", source, "--checkpoint=fast"]
        subprocess.run([*command, *self.flags], cwd=cluster, check=True, **self._identity())


class Standby(BaseBackup):
    """A copy that follows its primary. After `follow`, the primary's commits wait for it."""

    flags = ("--write-recovery-conf", "--create-slot", "--slot=standby")

    def follow(self) -> None:
        self.ensure_running()
        with self.primary.as_superuser("postgres") as primary:
            primary.execute("ALTER SYSTEM SET synchronous_standby_names = 'standby'")
            primary.execute("SELECT pg_reload_conf()")
            deadline = time.monotonic() + SYNC_SECONDS
            while not primary.execute("SELECT FROM pg_stat_replication WHERE sync_state = 'sync'").rowcount:
                if time.monotonic() > deadline:
                    raise UsageError(f"The standby did not catch up. See {self.log}.")
                time.sleep(0.05)

    def promote(self) -> None:
        with self.as_superuser("postgres") as standby:
            standby.execute("SELECT pg_promote()")

    def _initialise(self, cluster: Path) -> None:
        super()._initialise(cluster)
        # The copy has its primary's settings. Once it is promoted, it has no standby of its own to wait for.
        with (cluster / "postgresql.auto.conf").open("a") as settings:
            settings.write("cluster_name = 'standby'\nsynchronous_standby_names = ''\n")


class PgBouncer(Server):
    name, stop_signal = "pgbouncer", signal.SIGTERM

    def __init__(self, primary: Postgres) -> None:
        super().__init__(primary.data)
        self._primary = primary

    def environment(self) -> dict[str, str]:
        url = self._primary.url(Postgres.APPLICATION).replace(f":{self._primary.port}/", f":{self.port}/")
        return {"DATABASE_URL": url, "DATABASE_OWNER_URL": ""}

    def point_at(self, primary: Postgres) -> None:
        self._primary = primary
        self._configure(self.port)
        if process := self.process():
            process.send_signal(signal.SIGHUP)

    def _prepare(self) -> None:
        make_own_folder(home := self.data / self.name)
        password = folders.secret(self.data, f"password of {Postgres.APPLICATION}")
        (home / "userlist.txt").write_text(f'"{Postgres.APPLICATION}" "{password}"\n')

    def _configure(self, port: int) -> None:
        home = self.data / self.name
        places = {"primary.example.com": LOOPBACK, "5432": self._primary.port, "6432": port, "/etc/evenhand": home}
        (home / "pgbouncer.ini").write_text(deployed("pgbouncer.ini", places))

    def _command(self, port: int) -> list[str]:
        self._configure(port)
        return [*from_debian("usr/sbin/pgbouncer", "pgbouncer", "libc-ares2", "libevent-2.1-7"), "pgbouncer.ini"]

    def _identity(self) -> dict[str, Any]:
        return self._primary._identity()  # it too refuses to run as root


class Nginx(Server):
    name, stop_signal = "nginx", signal.SIGTERM

    def __init__(self, data: Path, *web_ports: int) -> None:
        super().__init__(data)
        self._web_ports, self.certificate = web_ports, data / self.name / "certificate.pem"

    def environment(self) -> dict[str, str]:
        return {"CASINO_PRODUCTION": "on", "CASINO_ALLOWED_HOSTS": HOST, "CASINO_ANCHOR_FOLDER": str(self.data)}

    def _prepare(self) -> None:
        (home := self.data / self.name).mkdir(exist_ok=True)
        self_signed(home, f"IP:{LOOPBACK}")

    def _command(self, port: int) -> list[str]:
        home = self.data / self.name
        upstream = {"8000": self._web_ports[0], "8001": self._web_ports[-1]}
        site = deployed("nginx.conf", {**upstream, "443": f"{LOOPBACK}:{port}", "/etc/evenhand": home})
        scratch = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        main = f"daemon off; master_process off; pid nginx.pid; error_log stderr; include {DEPLOY / 'nginx-main.conf'};"
        main = "user root; " * (os.getuid() == 0) + main  # its default group is not on every system
        (home / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch}\n{site}}}")
        program = downloads.programs(["nginx"]) / "nginx"
        return [str(program), "-p", str(home), "-e", "stderr", "-c", str(home / "nginx.conf")]


def make_own_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    if user := folders.database_user():
        os.chown(folder, user.pw_uid, user.pw_gid)


def from_debian(program: str, *packages: str) -> list[str]:
    """Return the command for a program that conda-forge lacks: the installed one, or else Debian's, from the cache."""
    if installed := shutil.which(name := Path(program).name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return [installed]
    home = folders.cache_folder() / packages[0]
    with files.exclusively(home.with_name("download.lock")):
        if not (home / "finished").exists():
            home.mkdir(exist_ok=True)
            fetch = f"apt-get download {' '.join(packages)} && for each in *.deb; do dpkg -x $each .; done"
            if (done := subprocess.run(["sh", "-c", fetch], cwd=home, capture_output=True, text=True)).returncode:
                raise UsageError(f"Install `{name}`, so that it is on PATH. {done.stderr}")
            (home / "finished").touch()
    libraries = ":".join({str(each.parent) for each in home.rglob("lib*.so.*")})
    return ["env", f"LD_LIBRARY_PATH={libraries}", str(home / program)]
