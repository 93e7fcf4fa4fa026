"""The Celery application. Its messages only ever say "there is work": PostgreSQL is the queue of record."""

import logging
import os
import threading
import time
from functools import cache, lru_cache
from typing import Any

from celery import Celery, beat, signals
from kombu import Connection
from kombu.exceptions import KombuError
from redis import RedisError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's checks would load every view into every worker

from django.conf import settings

from casino import environment
from casino.core import heartbeat, redis

PLAY_TASK = "rounds.play"
AUDIT_TASK = "verification.work"
OUTBOX_TASK = "outbox.send"
QUEUES = {PLAY_TASK: "play", AUDIT_TASK: "audit", OUTBOX_TASK: "outbox"}
POLL_SECONDS = 0.25  # the longest that a lost notification delays a round, and how late a live table's phase can begin

_BROKER_URL, _BROKER_TLS = environment.celery_broker(settings.REDIS_URL)

log = logging.getLogger(__name__)

app = Celery("casino", broker=_BROKER_URL)
app.conf.update(
    broker_use_ssl=_BROKER_TLS,
    task_ignore_result=True,
    task_routes={task: {"queue": queue} for task, queue in QUEUES.items()},
    beat_scheduler="casino.celery:Scheduler",
    beat_schedule={
        "play": {"task": PLAY_TASK, "schedule": POLL_SECONDS},
        # Out of step with a worker's one-second wait for a message, or the same one could get them all.
        "audit": {"task": AUDIT_TASK, "schedule": 0.8},
        "outbox": {"task": OUTBOX_TASK, "schedule": 1.3},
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
        "priority_steps": [0],  # one list for each queue
        "interval_start": 0.5,
        "interval_step": 0,
    },
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
app.autodiscover_tasks(["games.rounds", "verification", "casino.integrations"])


def send_unless_queued(task: str) -> bool:
    """One waiting message is as good as many. False if Redis cannot take it."""
    try:
        if not redis.client().llen(QUEUES[task]):
            app.send_task(task, connection=_fail_fast_connection(), retry=False, ignore_result=True)
    except (KombuError, RedisError, OSError) as error:
        _fail_fast_connection.cache_clear()
        _warn(redis.cause_of(error), minute=time.monotonic() // 60)
        return False
    return True


@lru_cache(4)
def _warn(cause: str, minute: float) -> None:
    """Once a minute."""
    log.warning("%s Workers go on by polling PostgreSQL.", cause)


@cache
def _fail_fast_connection() -> Connection:
    """Celery's own would hold up play for as long as Redis is paused."""
    timeouts = {"socket_timeout": redis.TIMEOUT_SECONDS, "socket_connect_timeout": redis.TIMEOUT_SECONDS}
    return app.connection_for_write(transport_options={**timeouts, "max_retries": 0})


class Scheduler(beat.Scheduler):
    """Beat's. It keeps no file that a kill could damage, and piles up no messages while the workers are away."""

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        if entry.task and send_unless_queued(entry.task):
            heartbeat.beat()


def start_beat_thread() -> beat.Service:
    heartbeat.become("beat")
    service = beat.Service(app, scheduler_cls=Scheduler)
    threading.Thread(target=service.start, name="beat", daemon=True).start()
    return service


@signals.setup_logging.connect
def keep_djangos_logging(**_details: object) -> None:
    """Having a receiver is what tells Celery to leave logging alone."""


@signals.worker_ready.connect
@signals.task_prerun.connect
def send_heartbeat(**_details: object) -> None:
    heartbeat.beat()
