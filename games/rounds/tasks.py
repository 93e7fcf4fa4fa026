"""The one task that plays rounds and turns tables. A bet sends it at once, and beat sends it as a sweep."""

import logging
import time

from celery import signals
from django.utils import timezone

from casino.celery import PLAY_TASK, app
from casino.core.database import refusal_for
from games.rounds import dealer, runner, store, waking

log = logging.getLogger(__name__)

SHIFT_SECONDS = 2  # then it hands over to a fresh task, so that the worker can be stopped
GATHER_SECONDS = 0.02


@app.task(name=PLAY_TASK)
def play() -> None:
    try:
        _drain()
    except Exception as error:
        if not (failure := refusal_for(error)):
            raise
        log.warning("Play waits for the next sweep. %s", failure.detail)


@signals.worker_ready.connect
def look_for_work_at_start(**_details: object) -> None:
    waking.send_unless_queued()


def _drain() -> None:
    """The flag stays up while there is work, so a busy system sends almost no messages."""
    shift_ends = time.monotonic() + SHIFT_SECONDS
    while time.monotonic() < shift_ends:
        claimed = runner.play_batch(now=timezone.now())
        if dealer.turn_tables(now=timezone.now()):  # so a solo round waits for one batch of a spin's bets at most
            continue
        if claimed <= 1:
            # Cleared before the last look: a bet is either seen by that, or finds no flag and sends a message.
            waking.clear_flag()
            if not store.any_due(timezone.now()):
                return
        if claimed < runner.BATCH_SIZE:
            # Under load, a short pause fills the next batch, which costs little more than one round does.
            time.sleep(GATHER_SECONDS)
    waking.send_unless_queued()
