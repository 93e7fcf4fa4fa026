"""casino web"""

from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from casino.core.commands import CasinoCommand
from casino.core.database import close_pool
from casino.local import arguments, ports
from casino.local.scheduling import let_threads_take_turns
from games.seeds.vault import require_right_keys


class Command(CasinoCommand):
    help = "Serve the API and the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_address(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        ports.require_free(host, port)
        require_right_keys()
        close_pool()
        let_threads_take_turns()
        Granian(
            "casino.wsgi:application",
            interface=Interfaces.WSGI,
            address=host,
            port=port,
            http=HTTPModes.http1,
            websockets=False,
            workers=settings.WEB_PROCESSES,
            blocking_threads=settings.WEB_THREADS,
            backpressure=4096,  # it counts idle connections too, so it is no way to shed load
            respawn_failed_workers=True,
            workers_kill_timeout=3,
            log_level=LogLevels.error,
        ).serve()
