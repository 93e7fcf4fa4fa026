"""casino beat"""

from typing import Any

from casino.celery import app
from casino.core import heartbeat
from casino.core.commands import CasinoCommand


class Command(CasinoCommand):
    help = "Keep a task queued for each kind of worker. A second beat does no harm."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        heartbeat.become("beat")
        app.start(["--quiet", "beat"])
