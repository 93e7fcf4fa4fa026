"""The one task of the outbox's workers: a poll loop that runs for a few seconds."""

import asyncio
import time
from functools import cache
from typing import TYPE_CHECKING

from celery import signals
from celery.worker import state

from casino.celery import OUTBOX_TASK, app, send_unless_queued

if TYPE_CHECKING:
    from casino.integrations.sending import Sender

TASK_SECONDS = 5


@app.task(name=OUTBOX_TASK)
def send() -> None:
    """It ends by queueing its successor. While Redis is away it cannot, and so carries on."""
    while state.should_stop is None:
        _serve(until=time.monotonic() + TASK_SECONDS)
        if send_unless_queued(OUTBOX_TASK):
            return


@signals.worker_shutdown.connect
def close_connections(**_details: object) -> None:
    if _sender.cache_info().currsize and not (running := _sender())[0].is_running():
        running[0].run_until_complete(running[1].close())


def _serve(until: float) -> None:
    loop, sender = _sender()
    loop.run_until_complete(sender.serve(lambda: state.should_stop is None and time.monotonic() < until))


@cache
def _sender() -> tuple[asyncio.AbstractEventLoop, "Sender"]:
    from casino.integrations.sending import Sender  # here, to spare beat and the other workers its memory

    return asyncio.new_event_loop(), Sender()
