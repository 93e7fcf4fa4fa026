"""Keeping web, workers, beat and the embedded servers running."""

import fcntl
import logging
import os
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, Self
from urllib.parse import urlsplit

import psutil
from django.conf import settings

from casino.celery import start_beat_thread
from casino.core.usage import UsageError
from casino.runtime import embedded, folders
from casino.runtime.children import GRACE_SECONDS, RESTART_SECONDS, Child
from casino.runtime.http import is_ready
from casino.runtime.on_demand import outbox_is_needed

log = logging.getLogger(__name__)

START_SECONDS = 60
FULL_BELOW_BYTES = 16 << 20  # one file of PostgreSQL's write-ahead log


class Supervisor:
    """Ctrl-C or SIGTERM inside its block is the normal way out."""

    def __init__(self, surroundings: embedded.Surroundings) -> None:
        self._surroundings = surroundings
        self._children: list[Child] = []
        self._stop_beat: Callable[[], None] = lambda: None
        self._outbox_pending = False

    def __enter__(self) -> Self:
        data = self._surroundings.data
        folders.make(data, "CASINO_DATA")
        # The children inherit this lock, so after a kill the next start waits until they have gone.
        self._lock = (data / "up.lock").open("a+")
        deadline = time.monotonic() + 2 * GRACE_SECONDS
        while not self._take_lock():
            if self._holder_is_alive() or time.monotonic() > deadline:
                raise UsageError(f"`up` is already running on {data}. Stop it, or set CASINO_DATA to another folder.")
            time.sleep(0.1)
        self._lock.truncate(0)
        print(os.getpid(), file=self._lock, flush=True)
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        self._stop_beat()  # or it would outlive Redis, and warn of that
        for child in self._children:
            child.ask_to_stop()
        for child in self._children:
            child.finish()
        self._lock.close()
        return isinstance(error, KeyboardInterrupt | SystemExit)

    def set_up(self) -> None:
        """In a child, so that the memory used for migrating and pricing is freed."""
        self._spawn("setup")
        if self._children[-1].wait():
            raise UsageError("Could not set up the database. The reason is above.")
        self._children.pop().finish()

    def start(self, *, host: str, port: int, workers: int, url: str) -> None:
        """Workers come first, so that a server that says it is ready can also play."""
        heartbeat = self._surroundings.data / "worker.heartbeat"
        heartbeat.unlink(missing_ok=True)
        for _ in range(workers):
            self._spawn("worker", "--only=play", CASINO_HEARTBEAT_FILE=str(heartbeat))
        self._stop_beat = start_beat_thread().stop  # a process of its own would take 100 MB
        if workers:
            self._wait_until(heartbeat.exists, "the worker")
        names = [*settings.ALLOWED_HOSTS, urlsplit(url).netloc.rpartition(":")[0]]
        self._spawn("web", f"--host={host}", f"--port={port}", CASINO_ALLOWED_HOSTS=",".join(names))
        self._wait_until(lambda: is_ready(url), "the web server")
        if workers:
            self._spawn("worker", "--only=audit")
        self._outbox_pending = bool(workers)

    def watch(self) -> NoReturn:
        while True:
            time.sleep(0.5)
            try:
                for server in embedded.revive(self._surroundings.data, self._surroundings.servers):
                    log.warning("%s had stopped, and was started again.", server.name)
            except (UsageError, OSError) as error:  # such as a full disk, which somebody may yet clear
                is_full = shutil.disk_usage(self._surroundings.data).free < FULL_BELOW_BYTES
                log.error(
                    "A server could not be started again, and will be tried until it is. %s",
                    "The disk is full." if is_full else error,
                )
                time.sleep(RESTART_SECONDS)
            for child in self._children:
                child.revive()
            if self._outbox_pending and outbox_is_needed():
                self._spawn("worker", "--only=outbox")
                self._outbox_pending = False

    def _spawn(self, *arguments: str, **environment: str) -> None:
        # Each child finds the embedded servers for itself. If `up` is killed, the last of them stops those too.
        quiet = {"CASINO_LOG_LEVEL": "warning"}  # a line for each request would bury the sign-ins
        environment = quiet | self._surroundings.given | environment
        if arguments[0] != "setup":  # the owner's role can switch off the triggers that guard history
            environment.pop("DATABASE_OWNER_URL", None)
        self._children.append(Child(arguments, environment, inherit=[self._lock.fileno()]))

    def _wait_until(self, is_up: Callable[[], bool], name: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not is_up():
            if time.monotonic() > deadline or any(child.has_ended() for child in self._children):
                raise UsageError(f"Could not start {name}. Its reason, if it gave one, is above.")
            time.sleep(0.05)

    def _take_lock(self) -> bool:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _holder_is_alive(self) -> bool:
        self._lock.seek(0)
        with suppress(ValueError, psutil.Error):
            return psutil.Process(int(self._lock.read())).status() != psutil.STATUS_ZOMBIE
        return False
