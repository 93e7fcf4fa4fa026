"""One release on a data folder, known only from outside: by its commands, its settings and its pages."""

import os
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import requests
from psycopg import sql

from benchmarks.harness.commits import CASINO
from casino.runtime.servers import Postgres
from tests.support.processes import alive, bare_environment, command_of, eventually, run

SETTINGS = {
    "CASINO_RATE_LIMITS": "off",
    "CASINO_WEB_PROCESSES": 1,
    "CASINO_CHECKPOINT_SECONDS": 86400,  # after the first, only on command
    "CASINO_LOG_LEVEL": "warning",
}


class Installation:
    """The workers run apart from `up`: without them nothing moves, so answers can be compared exactly."""

    def __init__(self, processes, data, port, import_paths=(), **settings):
        """`import_paths` come before the checkout: a release's unpacked tree, and packages of games."""
        self.data, self.url = data, f"http://127.0.0.1:{port}"
        self._processes, self._port, self._started = processes, port, []
        self.stopped = {}  # the arguments of each `casino` process that was running when it was stopped, by its id
        self._environment = bare_environment(CASINO_DATA=data, PYTHONPATH=os.pathsep.join(import_paths), **SETTINGS)
        self.configure(**settings)

    def configure(self, **settings):
        """Set variables for every process that starts from now on."""
        self._environment |= settings

    def run(self, *arguments, expected_status=0):
        done = run(*arguments, env=self._environment, program=CASINO)
        assert done.returncode == expected_status, (arguments, done.stdout, done.stderr)
        return done.stdout

    def run_together(self, *commands):
        """Most of a command's time goes on starting Python."""
        with ThreadPoolExecutor(3) as threads:
            return list(threads.map(lambda command: self.run(*command), commands))

    def serve(self, **settings):
        up, _ = self._processes.up("--no-workers", env=self._environment | settings, port=self._port, program=CASINO)
        self._started.append(up)
        return up

    def work(self):
        self._started.append(worker := self._processes.start("worker", env=self._environment, program=CASINO))
        return worker

    def stop(self, process):
        family = process.family()
        assert family, process.output
        for member in family:
            if tuple((command := command_of(member))[: len(CASINO)]) == CASINO:
                self.stopped[member.pid] = " ".join(command[len(CASINO) :])
        process.terminate()
        eventually(lambda: not alive(family))

    def database(self):
        """Return a superuser's connection to the folder's PostgreSQL."""
        postgres = Postgres(self.data)
        return psycopg.connect(postgres.url(postgres.SUPERUSER))

    def tables_holding(self, text):
        """Return the tables in which some row holds this text, in a column of text or of bytes."""
        search = sql.SQL("SELECT FROM {} AS row WHERE strpos(row::text, %s) > 0 OR strpos(row::text, %s) > 0")
        with self.database() as database:
            tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
            return [
                table
                for (table,) in tables
                if database.execute(search.format(sql.Identifier(table)), [text, text.encode().hex()]).rowcount
            ]

    @property
    def output(self):
        return "".join(process.output for process in self._started)


class Staff:
    """A browser at the admin."""

    def __init__(self, url, name, password, **second_factor):
        self._url, self._browser = f"{url}/admin/", requests.Session()
        self._browser.trust_env = False
        self._browser.headers["Connection"] = "close"  # it outlasts the server
        self._browser.get(f"{self._url}login/", timeout=30)
        self._send("login/", {"username": name, "password": password, "next": "/admin/", **second_factor})

    @property
    def is_signed_in(self):
        return self._browser.get(self._url, allow_redirects=False, timeout=30).status_code == 200

    def get(self, page):
        response = self._browser.get(self._url + page, allow_redirects=False, timeout=30)
        assert response.status_code == 200, (page, response.status_code)
        return response.text

    def post(self, page, **fields):
        """Send a form, and return the address that it leads to."""
        response = self._send(page, fields)
        assert response.status_code == 302, (page, response.status_code)
        return response.headers["Location"]

    def _send(self, page, fields):
        """Each form gets a key of its own, as each page gives it, so that none is taken for a double click."""
        hidden = {"csrfmiddlewaretoken": self._browser.cookies["csrftoken"], "key": uuid4().hex}
        return self._browser.post(self._url + page, fields | hidden, allow_redirects=False, timeout=30)
