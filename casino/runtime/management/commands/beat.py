"""casino beat"""

from typing import Any

from casino.celery import app
from casino.core.commands import CasinoCommand


class Command(CasinoCommand):
    help = "Send the periodic tasks to the audit workers. A second beat does no harm."
    needs_schema = False

    def handle(self, **options: Any) -> None:
        app.Beat(quiet=True).run()
