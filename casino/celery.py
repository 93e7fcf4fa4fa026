"""The Celery application. Its messages only ever say "there is work": PostgreSQL is the queue of record."""

import os

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's checks would load every view into every worker

from django.conf import settings

from casino.core import heartbeat

PLAY_TASK = "rounds.play"
AUDIT_TASK = "verification.work"
QUEUES = {PLAY_TASK: "play", AUDIT_TASK: "audit"}
SWEEP_SECONDS = 0.25  # also how late a live table's phase can begin

app = Celery("casino", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    task_routes={task: {"queue": queue} for task, queue in QUEUES.items()},
    beat_schedule={
        "sweep": {"task": PLAY_TASK, "schedule": SWEEP_SECONDS},
        # Out of step with a worker's one-second wait for a message, or the same one could get them all.
        "audit": {"task": AUDIT_TASK, "schedule": 0.8},
    },
    # Keep trying for as long as Redis is away, and notice within seconds that it has stopped answering.
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "socket_timeout": 5,
        "socket_connect_timeout": 2,
        "socket_keepalive": True,
        # No timeout covers the wait for a message. This is what notices that its connection has silently died.
        "health_check_interval": 2,
        "ack_emulation": False,  # a message that is lost with its worker need not come back
        "interval_start": 0.5,
        "interval_step": 0,
    },
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
app.autodiscover_tasks(["games.rounds", "verification"])


@signals.setup_logging.connect
def keep_djangos_logging(**_details: object) -> None:
    """Having a receiver is what tells Celery to leave logging alone."""


@signals.worker_ready.connect
@signals.task_prerun.connect
def show_signs_of_life(**_details: object) -> None:
    heartbeat.beat()
