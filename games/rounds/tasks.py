"""The one task that plays rounds and turns tables: a shift of a few seconds. Bets and beat both send it."""

import logging
import time
from contextlib import suppress

from celery import signals
from celery.worker import state
from django.db import Error as DatabaseError
from django.utils import timezone

from casino.celery import PLAY_TASK, SWEEP_SECONDS, app
from casino.core import heartbeat
from casino.core.database import release_connection
from casino.core.failures import refusal_for
from games.rounds import runner, store, table_scheduler, waking

log = logging.getLogger(__name__)

SHIFT_SECONDS = 2
GATHER_SECONDS = 0.01
DISCONNECTED_POLL_SECONDS = 0.05  # between looks, while Redis is away


@app.task(name=PLAY_TASK)
def play() -> None:
    try:
        _work_a_shift()
    except Exception as error:
        if not (failure := refusal_for(error)):
            raise
        log.warning("Play waits for the next sweep. %s", failure.detail)
        time.sleep(SWEEP_SECONDS)


@signals.worker_ready.connect
def look_for_work_at_start(**_details: object) -> None:
    with suppress(DatabaseError):  # then they are tried at the times that they were given
        runner.retry_set_aside(timezone.now())
    release_connection()
    waking.send_unless_queued()


def _work_a_shift() -> None:
    ends_at, tables_at = time.monotonic() + SHIFT_SECONDS, 0.0
    is_spare = waking.has_spare_messages()
    while state.should_stop is None and time.monotonic() < ends_at:
        claimed = runner.play_batch(now=timezone.now())
        if time.monotonic() >= tables_at:
            if table_scheduler.advance_tables(now=timezone.now()):
                continue  # so a solo round waits for one batch of a spin's bets at most
            tables_at = time.monotonic() + SWEEP_SECONDS / 2
        if claimed == runner.BATCH_SIZE:
            continue
        if is_spare:
            return
        if claimed > 1:  # under load, a short pause fills the next batch, which costs little more than one round does
            time.sleep(GATHER_SECONDS)
        if not waking.listen(SWEEP_SECONDS):  # so no message could start another shift
            heartbeat.touch_file()
            time.sleep(DISCONNECTED_POLL_SECONDS)
            ends_at = time.monotonic() + SHIFT_SECONDS
    if store.any_due(timezone.now()):
        waking.send_unless_queued()
