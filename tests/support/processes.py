"""Starting, watching and ending real `casino` processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from casino.runtime import ports
from casino.runtime.http import is_ready
from chaos.cluster import send_signal
from tests.support.folders import ROOT

CASINO = (sys.executable, "-m", "casino")
WITH_QUICK_PASSWORDS = (sys.executable, "-P", ROOT / "tests" / "support" / "quick_passwords.py")


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.05)
    return result


def bare_environment(**variables):
    """Return the environment of a machine where nothing is configured, but with short simulations and chains."""
    variables = {"CASINO_SIMULATED_ROUNDS": 1000, "CASINO_HASH_CHAIN_SPINS": 2500} | variables
    ours = ("CASINO_", "DATABASE_", "REDIS_", "DJANGO_", "PYTHONPATH")
    kept = ("CASINO_CACHE", "CASINO_CONDA_CHANNEL")
    inherited = {name: value for name, value in os.environ.items() if name in kept or not name.startswith(ours)}
    return inherited | {name: str(value) for name, value in variables.items()}


def run(*arguments, env=None, program=CASINO, **options):
    done = subprocess.run([*program, *map(str, arguments)], env=env, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return found


def kill_all(processes):
    """Kill the processes as if at one instant, by stopping them all first. Some may have ended already."""
    send_signal(signal.SIGSTOP, processes)
    send_signal(signal.SIGKILL, processes)


def command_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


class Started(psutil.Popen):
    log = None

    @property
    def output(self):
        return self.log.read_text()

    def family(self):
        return [self, *self.children(recursive=True)] if self.poll() is None else []


class Processes:
    """The processes that a test starts. They and their children are ended when the test ends."""

    def __init__(self, logs):
        self._logs, self._started = logs, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        family = self.all()
        for process in alive(self._started):
            process.terminate()
        psutil.wait_procs(self._started, timeout=20)
        kill_all(alive(family))
        for process in self._started:
            print(process.output)

    @property
    def last(self):
        return self._started[-1]

    def all(self):
        return alive(member for process in self._started for member in process.family())

    def start(self, *arguments, env=None, program=CASINO):
        log = self._logs / f"{len(self._started)}.log"
        with log.open("w") as stream:
            command = [*program, *map(str, arguments)]
            process = Started(command, env=env, cwd=self._logs, stdout=stream, stderr=stream, stdin=subprocess.DEVNULL)
        process.log = log
        self._started.append(process)
        return process

    def worker(self, flags=("--only=play",)):
        heartbeat = self._logs / f"{len(self._started)}.heartbeat"
        worker = self.start("worker", *flags, env=os.environ | {"CASINO_HEARTBEAT_FILE": str(heartbeat)})
        eventually(heartbeat.exists)
        return worker

    def web(self, port=None, program=WITH_QUICK_PASSWORDS, **variables):
        port = port or ports.any_free()
        environment = os.environ | {"CASINO_WEB_PROCESSES": "1", **variables}
        self.start("web", "--port", port, env=environment, program=program)
        eventually(lambda: is_ready(f"http://127.0.0.1:{port}"))
        return f"http://127.0.0.1:{port}"

    def up(self, *flags, env, port=None, program=CASINO):
        port = port or ports.any_free()
        process = self.start("up", "--port", port, *flags, env=env, program=program)
        eventually(lambda: "Ready." in process.output or process.poll() is not None, seconds=180)
        assert process.poll() is None, process.output
        return process, f"http://127.0.0.1:{port}"
