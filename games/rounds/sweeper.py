"""What beat runs: keep waking a worker, in case a bet's own message was lost or a deadline has come."""

from typing import Any

from celery.beat import ScheduleEntry, Scheduler

from casino.core import heartbeat
from games.rounds import waking


class Sweeper(Scheduler):
    """It keeps no file that a kill could damage, and piles up no messages while the workers are away."""

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        if entry.task and waking.send_unless_queued(entry.task):
            heartbeat.beat()
