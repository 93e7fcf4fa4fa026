"""The one task that plays rounds. A bet sends it at once, and beat sends it every second as a sweep."""

import logging
import time

from django.utils import timezone

from casino.celery import PLAY_TASK, app
from casino.core.database import refusal_for
from games.rounds import runner, store, waking

log = logging.getLogger(__name__)

SHIFT_SECONDS = 2  # then it hands over to a fresh task, so that the worker can be stopped
PAUSE_SECONDS = 0.01


@app.task(name=PLAY_TASK)
def play() -> None:
    waking.clear_flag()
    try:
        _drain()
    except Exception as error:
        if not (failure := refusal_for(error)):
            raise
        log.warning("Play waits for the next sweep. %s", failure.detail)


def _drain() -> None:
    shift_ends = time.monotonic() + SHIFT_SECONDS
    while time.monotonic() < shift_ends:
        if not runner.play_batch(now=timezone.now()):
            if not store.any_due(timezone.now()):
                return
            time.sleep(PAUSE_SECONDS)  # due, but locked by someone who may yet let go of it unplayed
    waking.wake_workers()
