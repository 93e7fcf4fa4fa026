"""casino web"""

import signal
import sys
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import CasinoCommand
from casino.core.database import close_pool
from casino.runtime import arguments, ports, serving, startup


class Command(CasinoCommand):
    help = "Serve the API and the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_address(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        startup.require_private_if_debugging(host)
        ports.require_free(host, port)
        startup.prepare_to_serve("web")
        close_pool()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # the server raises it again once it has stopped
        serving.serve(host, port)
