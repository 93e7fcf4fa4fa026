"""One release on a data folder, known only from outside: by its commands, its settings and its pages."""

from concurrent.futures import ThreadPoolExecutor

import requests

from benchmarks.commits import CASINO
from tests.support.processes import alive, bare_environment, command_of, eventually, run

SETTINGS = {
    "CASINO_RATE_LIMITS": "off",
    "CASINO_WEB_PROCESSES": 1,
    "CASINO_CHECKPOINT_SECONDS": 86400,  # after the first, only on command
    "CASINO_LOG_LEVEL": "warning",
}


class Installation:
    """The workers run apart from `up`: without them nothing moves, so answers can be compared exactly."""

    def __init__(self, processes, data, port, tree=None):
        self.data, self.url = data, f"http://127.0.0.1:{port}"
        self._processes, self._port, self._started = processes, port, []
        self.stopped = {}  # the arguments of each `casino` process that was running when it was stopped, by its id
        self._environment = bare_environment(CASINO_DATA=data, **SETTINGS)
        if tree:  # it is thrown away, so its many processes may as well share their bytecode
            self._environment |= tree.environment | {"PYTHONDONTWRITEBYTECODE": ""}

    def run(self, *arguments):
        done = run(*arguments, env=self._environment, program=CASINO)
        assert done.returncode == 0, (arguments, done.stdout, done.stderr)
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

    @property
    def output(self):
        return "".join(process.output for process in self._started)


class Staff:
    """A browser at the admin."""

    def __init__(self, url, name, password):
        self._url, self._browser = f"{url}/admin/", requests.Session()
        self._browser.trust_env = False
        self._browser.headers["Connection"] = "close"  # it outlasts the server
        self._browser.get(f"{self._url}login/", timeout=30)
        self.post("login/", username=name, password=password, next="/admin/")

    @property
    def is_signed_in(self):
        return self._browser.get(self._url, allow_redirects=False, timeout=30).status_code == 200

    def post(self, page, **fields):
        fields["csrfmiddlewaretoken"] = self._browser.cookies["csrftoken"]
        response = self._browser.post(self._url + page, fields, allow_redirects=False, timeout=30)
        assert response.status_code == 302, (page, response.status_code)
