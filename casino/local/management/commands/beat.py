"""casino beat"""

from typing import Any

from casino.celery import app
from casino.core.commands import CasinoCommand


class Command(CasinoCommand):
    help = "Send the sweep that turns live tables and finds rounds whose message was lost. A second beat does no harm."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        app.start(["--quiet", "beat", "--scheduler=games.rounds.sweeper:Sweeper"])
