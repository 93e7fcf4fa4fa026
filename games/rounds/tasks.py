"""The Celery task that plays rounds and advances the live tables: a poll loop that runs for a few seconds."""

import logging
import time
from contextlib import closing, suppress

from celery import signals
from celery.worker import state
from django.db import Error as DatabaseError
from django.utils import timezone

from casino.celery import PLAY_TASK, POLL_SECONDS, app, send_unless_queued
from casino.core import heartbeat, notifications
from casino.core.database import release_connection
from casino.core.failures import refusal_for
from games.rounds import runner, table_scheduler

log = logging.getLogger(__name__)

TASK_SECONDS = 5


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
        runner.retry_set_aside(timezone.now())
    release_connection()
    send_unless_queued(PLAY_TASK)


def _poll(listener: notifications.Listener, until: float) -> None:
    tables_at = 0.0
    while state.should_stop is None and time.monotonic() < until:
        heartbeat.beat()
        claimed = runner.play_batch(now=timezone.now())
        if time.monotonic() >= tables_at:
            if table_scheduler.advance_tables(now=timezone.now()):
                continue  # so a solo round waits for one batch of a spin's bets at most
            tables_at = time.monotonic() + POLL_SECONDS / 2
        if claimed < runner.BATCH_SIZE:
            listener.wait(POLL_SECONDS)
