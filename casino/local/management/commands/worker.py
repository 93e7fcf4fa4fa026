"""casino worker"""

import os
import warnings
from typing import Any

from celery.exceptions import SecurityWarning

from casino.celery import PLAY_QUEUE, app
from casino.core.commands import CasinoCommand
from games.seeds.vault import require_right_keys


class Command(CasinoCommand):
    help = "Play rounds. It uses one core; start more, on any hosts, to play more."

    def handle(self, **options: Any) -> None:
        require_right_keys()
        # Celery's six lines about root would bury the sign-ins that `up` prints. It accepts only JSON here.
        warnings.simplefilter("ignore", SecurityWarning)
        # The solo pool plays in this process: no fork, and no hand-over between a message and its task.
        flags = [f"--queues={PLAY_QUEUE}", "--pool=solo", f"--hostname=play-{os.getpid()}@%h"]
        app.worker_main(["--quiet", "worker", *flags, "--without-gossip", "--without-mingle", "--without-heartbeat"])
