"""casino up"""

from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandParser
from redis import RedisError

from casino.core import clock, redis
from casino.core.commands import CasinoCommand
from casino.core.database import close_pool
from casino.core.staff import Role, appoint
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import whole_number
from casino.core.usage import UsageError
from casino.runtime import arguments, embedded, ports, startup
from casino.runtime.demo import Demo, require_no_real_casino
from casino.runtime.supervisor import Supervisor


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
        surroundings = embedded.surroundings()
        url = _url(host, port)
        with Supervisor(surroundings) as supervisor:
            ports.require_free(host, port)
            _require_redis()
            supervisor.set_up()
            if demo:
                require_no_real_casino()
            self.say(f"\n{settings.PRODUCT} is starting, with its data in {surroundings.data}")
            self.say(f"  Play       {url}/play/\n  Admin      {url}/admin/\n  API docs   {url}/api/docs/")
            self._appoint_first_operator()
            supervisor.start(host=host, port=port, workers=0 if no_workers else workers, url=url)
            if demo:
                Demo(url, surroundings.data, self.say).run(play=not no_workers)
            close_pool()
            self.say("\nReady. Ctrl-C stops everything.")
            supervisor.watch()

    def say(self, text: str) -> None:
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
