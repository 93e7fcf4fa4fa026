"""The Celery task that plays rounds and advances the live tables: a poll loop that runs for a few seconds."""

import logging
import time
from contextlib import closing, suppress

from celery import signals
from celery.worker import state
from django.db import Error as DatabaseError

from casino.celery import PLAY_TASK, POLL_SECONDS, app, send_unless_queued
from casino.core import clock, heartbeat, incidents, notifications, sql
from casino.core.database import release_connection
from casino.core.failures import refusal_for
from games.rounds import clock_recovery, lost_safeguards, runner, seed_retirement, table_scheduler
from games.seeds import restores

log = logging.getLogger(__name__)

TASK_SECONDS = 5
WATCH_SECONDS = 1  # between comparisons of the database with the commit marks


@app.task(name=PLAY_TASK)
def play() -> None:
    """It ends by queueing its successor. While Redis is away it cannot, and so carries on."""
    while state.should_stop is None:
        try:
            with closing(notifications.Listener(notifications.WORK)) as listener:
                _poll(listener, until=time.monotonic() + TASK_SECONDS)
        except Exception as error:
            if not (failure := refusal_for(error)):
                raise
            log.warning("Play is held up, and will be tried again. %s", failure.detail)
            time.sleep(POLL_SECONDS)
        if send_unless_queued(PLAY_TASK):
            return


@signals.worker_ready.connect
def look_for_work_at_start(**_details: object) -> None:
    with suppress(DatabaseError):  # then they are tried at the times that they were given
        sql.send()  # which sets this process's clock
        runner.retry_set_aside(clock.now())
    release_connection()
    send_unless_queued(PLAY_TASK)


def _poll(listener: notifications.Listener, until: float) -> None:
    tables_at = watch_at = 0.0
    while state.should_stop is None and time.monotonic() < until:
        heartbeat.beat()
        if time.monotonic() >= watch_at:
            restores.watch()
            if seed_retirement.carry_on(clock.now()):
                continue
            lost_safeguards.apply_if_due(clock.now())
            if not watch_at:
                incidents.report_clocks()
                clock_recovery.recover_play(clock.now())
            watch_at = time.monotonic() + WATCH_SECONDS
        claimed = runner.play_batch(now=clock.now())
        if time.monotonic() >= tables_at:
            if table_scheduler.advance_tables(now=clock.now()):
                continue  # so a solo round waits for one batch of a spin's bets at most
            tables_at = time.monotonic() + POLL_SECONDS / 2
        if claimed < runner.BATCH_SIZE:
            listener.wait(POLL_SECONDS)
