"""casino worker"""

import os
import threading
import time
import warnings
from typing import Any, NoReturn

from celery.exceptions import SecurityWarning
from django.core.management.base import CommandParser

from casino.celery import QUEUES, app
from casino.core import heartbeat
from casino.core.commands import CasinoCommand
from casino.runtime import embedded, startup
from casino.runtime.children import Child
from casino.runtime.on_demand import outbox_is_needed
from casino.runtime.polling import Fallback
from casino.runtime.scheduling import collect_garbage_less_often, lower_priority

AUDIT_NICENESS = 5


class Command(CasinoCommand):
    help = (
        "Play rounds, audit them and serve the outbox, each in its own process. Start more, on any hosts, to do more."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--only", choices=list(QUEUES.values()), help="run just this one")

    def handle(self, *, only: str | None, **options: Any) -> None:
        startup.prepare_to_serve("worker")
        if only is None:
            # The health check's file is left to play, so that a working audit cannot hide that play is stuck.
            environment = embedded.surroundings().given | {"CASINO_HEARTBEAT_FILE": ""}
            auditor = Child(["worker", "--only=audit"], environment)
            lower_priority(auditor.pid, AUDIT_NICENESS)  # already, or its imports would delay the first round
            threading.Thread(target=_keep_running, args=[auditor], daemon=True).start()
            threading.Thread(target=_run_outbox, args=[environment], daemon=True).start()
        elif only == "audit":
            lower_priority(os.getpid(), AUDIT_NICENESS)
        heartbeat.become(queue := only or "play")
        # Celery's six lines about root would bury the sign-ins that `up` prints. It accepts only JSON here.
        warnings.simplefilter("ignore", SecurityWarning)
        collect_garbage_less_often()
        app.conf.update(worker_consumer="casino.runtime.polling:WaitingConsumer", broker_channel_error_retry=True)
        app.loader.import_default_modules()
        Fallback(next(app.tasks[task].run for task in QUEUES if QUEUES[task] == queue))
        # The solo pool works in this process: no fork, and no hand-over between a message and its task.
        flags = [f"--queues={queue}", "--pool=solo", f"--hostname={queue}-{os.getpid()}@%h"]
        app.worker_main(["--quiet", "worker", *flags, "--without-gossip", "--without-mingle", "--without-heartbeat"])


def _keep_running(child: Child) -> NoReturn:
    while True:
        time.sleep(0.5)
        child.revive()


def _run_outbox(environment: dict[str, str]) -> NoReturn:
    while not outbox_is_needed():
        time.sleep(1)
    _keep_running(Child(["worker", "--only=outbox"], environment))
