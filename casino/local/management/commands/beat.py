"""casino beat"""

from typing import Any

from casino.celery import app
from casino.core import heartbeat
from casino.core.commands import CasinoCommand


class Command(CasinoCommand):
    help = "Send the sweeps that turn tables, run the audit and make up for lost messages. A second beat does no harm."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        heartbeat.become("beat")
        app.start(["--quiet", "beat", "--scheduler=games.rounds.sweeper:Sweeper"])
