"""The Celery application. Its messages only ever say "there is work": PostgreSQL is the queue of record."""

import os
from pathlib import Path

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

from django.conf import settings

PLAY_QUEUE = "play"
PLAY_TASK = "rounds.play"
SWEEP_SECONDS = 0.25  # also how late a live table's phase can begin

app = Celery("casino", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    task_routes={PLAY_TASK: {"queue": PLAY_QUEUE}},
    beat_schedule={"sweep": {"task": PLAY_TASK, "schedule": SWEEP_SECONDS}},
    # Keep trying for as long as Redis is away, and notice within seconds that it has stopped answering.
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "socket_timeout": 5,
        "socket_connect_timeout": 2,
        "socket_keepalive": True,
        "interval_start": 0.5,
        "interval_step": 0,
    },
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
app.autodiscover_tasks(["games.rounds"])


@signals.setup_logging.connect
def keep_djangos_logging(**_details: object) -> None:
    """Having a receiver is what tells Celery to leave logging alone."""


@signals.worker_ready.connect
@signals.task_postrun.connect
def show_signs_of_life(**_details: object) -> None:
    if settings.HEARTBEAT_FILE:
        Path(settings.HEARTBEAT_FILE).touch()
