"""The one task of the audit workers. All its work comes in slices, so nothing long keeps the rest waiting."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import psutil
from django.db import Error as DatabaseError

from casino.celery import AUDIT_TASK, app, send_unless_queued
from casino.core import clock, logs
from casino.core.failures import TIMED_OUT, refusal_for
from casino.core.usage import UsageError
from games.rounds import seed_retirement, seed_rotation
from games.rules import calculations, stored_simulations
from verification import alerts, audit, backfill, caps, continuous_audit, debts, overdue, rounds, spins
from verification.checkpoints import signer
from verification.clock_recovery import recover_background_work
from verification.incidents import record_incidents

log = logging.getLogger(__name__)

TASK_SECONDS = 1.5
BUSY_ROWS = 200  # a task that finds this many new rows leaves the cores to play, after one slice of each job
BUSY_CPU_PERCENT = 75  # and if this host's cores are that busy too, the long jobs rest after their slice
REST_SECONDS = 5


@dataclass
class PeriodicJob:
    work: Callable[[datetime], object]  # true if there is more to do
    pause_seconds: float = 0
    next_at: float = 0

    def attempt(self) -> bool:
        """One that fails holds up no other."""
        if time.monotonic() < self.next_at:
            return False
        try:
            has_more = bool(self.work(clock.now()))
        except Exception as error:
            if failure := refusal_for(error):
                # The stack says which statement was too slow.
                extra = logs.fault(error) if failure.detail == TIMED_OUT else None
                log.warning("The audit is held up, and will be tried again. %s", failure.detail, extra=extra)
            else:
                log.error(
                    "A job of the audit failed. %s",
                    error if isinstance(error, UsageError) else "",
                    extra=logs.fault(error),
                )
            self.next_at = time.monotonic() + (1 if failure else 30)
            return False
        self.next_at = 0 if has_more else time.monotonic() + self.pause_seconds
        return has_more


NEW_ROWS = PeriodicJob(lambda now: continuous_audit.audit_batch(now) >= continuous_audit.BATCH_SIZE, 0.5)
LONG = (PeriodicJob(audit.carry_on, 0.5), PeriodicJob(lambda now: stored_simulations.carry_on(), 0.5))
JOBS = (
    NEW_ROWS,
    PeriodicJob(signer.keep_up, 5),
    PeriodicJob(audit.start_if_due, 60),
    PeriodicJob(overdue.alert_if_unfinished, 60),
    *LONG,
    PeriodicJob(calculations.start_if_asked, 0.5),
    PeriodicJob(backfill.add_missing_totals, 60),
    PeriodicJob(spins.report_late_beacons, 5),
    PeriodicJob(caps.judge, 2),
    PeriodicJob(debts.report_held_up, 10),
    PeriodicJob(rounds.report_missing_engines, 60),
    PeriodicJob(seed_retirement.reveal_finished, 1),
    PeriodicJob(seed_rotation.rotate_stale, 3600),
    PeriodicJob(recover_background_work, 5),
    PeriodicJob(record_incidents, 1),
    PeriodicJob(lambda now: alerts.send(), 5),
)


@app.task(name=AUDIT_TASK)
def work() -> None:
    ends_at, is_busy = time.monotonic() + TASK_SECONDS, False
    with suppress(DatabaseError):  # the jobs will say so
        is_busy = continuous_audit.backlog().rows >= BUSY_ROWS
    more = [job for job in JOBS if job.attempt()]
    if psutil.cpu_percent() >= BUSY_CPU_PERCENT and is_busy:  # since the last task
        for job in (job for job in more if job in LONG):
            job.next_at = time.monotonic() + REST_SECONDS
    while more and time.monotonic() < ends_at:
        if not is_busy:
            send_unless_queued(AUDIT_TASK)  # for an idle worker to join in, or for this one to go straight on
        more = [job for job in more if (job is NEW_ROWS or not is_busy) and job.attempt()]
