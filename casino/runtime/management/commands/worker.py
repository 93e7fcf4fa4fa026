"""casino worker"""

import os
import socket
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from celery.exceptions import SecurityWarning
from django.core.management.base import CommandParser

from casino.celery import QUEUES, app
from casino.core.commands import CasinoCommand
from casino.runtime import embedded
from casino.runtime.scheduling import lower_priority
from casino.runtime.supervisor import Supervisor

AUDIT_NICENESS = 5


class Command(CasinoCommand):
    help = (
        "Play rounds, audit them and serve the outbox, each in its own process. Start more, on any hosts, to do more."
    )
    needs_schema = False  # Every Celery worker checks the schema for itself, in `casino.runtime.worker`.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--only", choices=QUEUES, help="run just this one")

    def handle(self, *, only: str | None, **options: Any) -> None:
        queue = only or "play"
        if queue == "audit":
            lower_priority(os.getpid(), AUDIT_NICENESS)
        # Celery's six lines about root would bury the sign-ins that `up` prints. It accepts only JSON here.
        warnings.simplefilter("ignore", SecurityWarning)
        worker = app.Worker(
            hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
            queues=[queue],
            pool_cls="solo",  # Tasks run in this process, with no fork and no hand-over after a message arrives.
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        with nullcontext() if only else _other_workers():
            worker.start()
        sys.exit(worker.exitcode)


@contextmanager
def _other_workers() -> Iterator[None]:
    """Keep an audit worker and the outbox's running during the block, and then wait for them to stop."""
    # The health check's file is left to this process, so that a working audit cannot hide that play is stuck.
    supervisor = Supervisor(embedded.surroundings().given | {"CASINO_HEARTBEAT_FILE": ""})
    auditor = supervisor.start_background_workers()
    lower_priority(auditor.pid, AUDIT_NICENESS)  # If this were left to the child, its imports would delay play.
    threading.Thread(target=supervisor.watch, name="supervisor", daemon=True).start()
    try:
        yield
    finally:
        supervisor.stop()
