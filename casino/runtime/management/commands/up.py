"""casino up"""

import logging
import shutil
import signal
import threading
import time
from contextlib import ExitStack, suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from celery import beat
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandParser
from redis import RedisError

from casino.celery import app
from casino.core import clock, redis
from casino.core.commands import CasinoCommand
from casino.core.database import close_pool
from casino.core.staff import Role, appoint
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import whole_number
from casino.core.usage import UsageError
from casino.runtime import arguments, embedded, folders, ports, startup
from casino.runtime.children import GRACE_SECONDS, Child
from casino.runtime.demo import Demo, require_no_real_casino
from casino.runtime.http import is_ready
from casino.runtime.supervisor import RESTART_SECONDS, Supervisor

log = logging.getLogger(__name__)

FULL_BELOW_BYTES = 16 << 20  # one file of PostgreSQL's write-ahead log


class Command(CasinoCommand):
    help = "Set up and run web, workers and beat, until Ctrl-C."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_address(parser)
        parser.add_argument("--demo", action="store_true", help="add staff, players and some rounds to look at")
        parser.add_argument("--workers", type=whole_number(1, 64), default=1, help="how many (%(default)s)")
        parser.add_argument("--no-workers", action="store_true", help="leave bets pending until you start one")

    def handle(self, *, host: str, port: int, demo: bool, workers: int, no_workers: bool, **options: Any) -> None:
        startup.require_private_if_debugging(host)
        data, url = embedded.surroundings().data, _url(host, port)
        # Each child finds the embedded servers for itself. If `up` is killed, the last child to end stops those too.
        # The log is kept quiet, because a line for each request would bury the sign-ins.
        environment = {"CASINO_LOG_LEVEL": "warning"} | embedded.surroundings().given
        # The children inherit the lock, so after a kill the next start waits until they have gone.
        lock = folders.lock_for_up(data, patience_seconds=2 * GRACE_SECONDS)
        supervisor = Supervisor(environment, inherit=[lock.fileno()])
        with lock, suppress(KeyboardInterrupt, SystemExit), ExitStack() as on_exit:
            on_exit.callback(supervisor.stop)
            on_exit.callback(_ignore_further_signals)
            ports.require_free(host, port)
            _require_redis()
            _set_up(environment, lock.fileno())
            if demo:
                require_no_real_casino()
            self.say(f"\n{settings.PRODUCT} is starting, with its data in {data}")
            self.say(f"  Play       {url}/play/\n  Admin      {url}/admin/\n  API docs   {url}/api/docs/")
            self._appoint_first_operator()
            _start_processes(supervisor, host, port, 0 if no_workers else workers)
            on_exit.callback(_start_beat().stop)  # Otherwise beat would outlive Redis, and warn of that.
            if demo:
                Demo(url, data, self.say).run(on_exit, play=not no_workers)
            close_pool()
            self.say("\nReady. Ctrl-C stops everything.")
            supervisor.watch(_revive_servers)

    def say(self, text: str) -> None:
        """Print a line at once, even if the output is a pipe."""
        self.stdout.write(text)
        self.stdout.flush()

    def _appoint_first_operator(self) -> None:
        if not User.objects.exists():
            password = appoint(name="operator", role=Role.OPERATOR, by=COMMAND_LINE, now=clock.now())
            self.say(f"\nSign in to the admin as operator, with the password {password}")
            self.say("It is shown only this once. `casino staff operator --role operator` makes a new one.")


def _url(host: str, port: int) -> str:
    reachable = ports.LOOPBACK if ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    return f"http://{reachable}:{port}"


def _require_redis() -> None:
    try:
        redis.client().ping()
    except RedisError as error:
        raise UsageError(f"Redis could not be used: {error}\nCheck REDIS_URL.") from None


def _set_up(environment: dict[str, str], lock: int) -> None:
    """Run `casino setup` in a child, so that the memory used for migrating and pricing is freed."""
    child = Child(["setup"], environment, inherit=[lock])
    try:
        if child.wait():
            raise UsageError("Could not set up the database. The reason is above.")
    finally:
        child.finish()


def _start_processes(supervisor: Supervisor, host: str, port: int, workers: int) -> None:
    """Start the workers for play before the web server, so that a server which says it is ready can also play."""
    heartbeat, url = embedded.surroundings().data / "worker.heartbeat", _url(host, port)
    heartbeat.unlink(missing_ok=True)
    for _ in range(workers):
        supervisor.start("worker", "--only=play", CASINO_HEARTBEAT_FILE=str(heartbeat))
    if workers:
        supervisor.wait_until(heartbeat.exists, "the worker")
    names = [*settings.ALLOWED_HOSTS, urlsplit(url).netloc.rpartition(":")[0]]
    supervisor.start("web", f"--host={host}", f"--port={port}", CASINO_ALLOWED_HOSTS=",".join(names))
    supervisor.wait_until(lambda: is_ready(url), "the web server")
    if workers:
        supervisor.start_background_workers()


def _start_beat() -> beat.Service:
    """Run Celery's beat in a thread, since a process of its own would take 100 MB."""
    app.loader.import_default_modules()
    service = beat.Service(app, scheduler_cls=app.conf.beat_scheduler)
    threading.Thread(target=service.start, name="beat", daemon=True).start()
    return service


def _revive_servers() -> None:
    surroundings = embedded.surroundings()
    try:
        for server in embedded.revive(surroundings.data, surroundings.servers):
            log.warning("%s had stopped, and was started again.", server.name)
    except (UsageError, OSError) as error:  # The cause may be a full disk, which somebody may yet clear.
        cause = "The disk is full." if shutil.disk_usage(surroundings.data).free < FULL_BELOW_BYTES else error
        log.error("A server could not be started again, and will be tried until it is. %s", cause)
        time.sleep(RESTART_SECONDS)


def _ignore_further_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
