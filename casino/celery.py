"""The Celery application, its queues and its schedule.

PostgreSQL is the record of what is due. A message only gets the work done sooner than a worker's sweep would find it,
so a message that is lost, late or doubled does no harm. `casino.runtime.worker` adds the sweep to every worker.
"""

import logging
import os

import django
from celery import Celery, signals
from kombu import Exchange, Queue
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

from django.conf import settings

from casino.core import redis

QUEUES = ("play", "audit", "outbox")

# Celery's Django fix-up is left out. In a prefork worker it closes the connection pool around every task, and it puts
# the working folder first on the import path. `casino.core.tasks` releases each task's connection instead.
app = Celery("casino", task_cls="casino.core.tasks:Job", fixups=[])

# To add a periodic job, write an `@app.task` in one of the modules under `imports`, and give it an entry here.
# A schedule is in seconds, or is a `crontab`. Each of these tasks also runs when an audit worker starts.
app.conf.beat_schedule = {
    "audit new rows": {"task": "verification.tasks.audit_new_rows", "schedule": 2},
    "send long jobs": {"task": "verification.tasks.send_long_jobs", "schedule": 1},
    "record incidents": {"task": "verification.tasks.record_incidents", "schedule": 5},
    "reveal retired seeds": {"task": "verification.tasks.reveal_retired_seeds", "schedule": 5},
    "follow time zones": {"task": "verification.tasks.follow_time_zones", "schedule": 5},
    "apply uploads": {"task": "casino.integrations.tasks.apply_uploads", "schedule": 2},
    "judge caps": {"task": "verification.tasks.judge_caps", "schedule": 5},
    "sign a checkpoint": {"task": "verification.tasks.sign_checkpoint", "schedule": 5},
    "send alerts": {"task": "verification.tasks.send_alerts", "schedule": 5},
    "report late beacons": {"task": "verification.tasks.report_late_beacons", "schedule": 10},
    "recover from a fast clock": {"task": "verification.tasks.recover_from_fast_clock", "schedule": 10},
    "report held-up debts": {"task": "verification.tasks.report_held_up_debts", "schedule": 10},
    "archive old months": {"task": "verification.tasks.archive_old_months", "schedule": 10},
    "start a full audit": {"task": "verification.tasks.start_full_audit", "schedule": 60},
    "report an overdue audit": {"task": "verification.tasks.report_overdue_audit", "schedule": 60},
    "report missing engines": {"task": "verification.tasks.report_missing_engines", "schedule": 60},
    "add missing totals": {"task": "verification.tasks.add_missing_totals", "schedule": 60},
    "rotate stale seeds": {"task": "verification.tasks.rotate_stale_seeds", "schedule": 3600},
    "measure the database": {"task": "verification.tasks.measure_database", "schedule": 3600},
    "make partitions": {"task": "verification.tasks.make_partitions", "schedule": 3600},
}

# These are named by their URLs' schemes, since Kombu forgets `broker_transport` when it moves on to the next Sentinel.
TRANSPORT_ALIASES.update(redis="casino.core.broker:Transport", sentinel="casino.core.broker:SentinelTransport")

app.conf.update(
    imports=["games.rounds.tasks", "verification.tasks", "casino.integrations.tasks", "casino.runtime.worker"],
    task_queues=[Queue(name, Exchange(name), name) for name in QUEUES],
    task_routes={
        "games.rounds.tasks.play_rounds": {"queue": "play"},
        "casino.integrations.tasks.deliver": {"queue": "outbox"},
    },
    task_default_queue="audit",
    task_ignore_result=True,
    result_expires=None,
    beat_scheduler="celery.beat:Scheduler",  # It keeps its state in memory, so a kill cannot corrupt a file.
    broker_url=settings.REDIS.celery_url,
    broker_use_ssl=settings.REDIS.celery_tls,
    # Keep trying for as long as Redis is away, and notice within seconds that it has stopped answering.
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    broker_transport_options={
        **settings.REDIS.celery_transport_options,
        "socket_timeout": 5,
        "socket_connect_timeout": 2,
        "socket_keepalive": True,
        # No timeout covers the wait for a message, so this check is what notices a connection that has silently died.
        "health_check_interval": 2,
        "ack_emulation": False,  # A message that is lost with its worker need not come back.
        "priority_steps": [0],  # Each queue is then one Redis list, which has the queue's name.
        "interval_start": 0.5,
        "interval_step": 0,
        # Celery's pub/sub channels are then named by the two exchanges below, and so begin as all of ours do.
        "fanout_prefix": False,
        "fanout_patterns": False,
    },
    control_exchange=redis.channel("control"),
    event_exchange=redis.channel("events"),
    worker_consumer="casino.runtime.worker:PatientConsumer",
    worker_cancel_long_running_tasks_on_connection_loss=True,  # It affects no task of ours, but unset it warns.
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)


@signals.import_modules.connect(sender=app)
def set_up_django(**_details: object) -> None:
    """Load Django's apps before Celery imports the tasks, which import models."""
    django.setup()


@signals.setup_logging.connect
def keep_djangos_logging(loglevel: int | str | None = None, **_details: object) -> None:
    """Leave logging as Django's settings have it, and apply `--loglevel` only to Celery's own lines."""
    logging.getLogger("celery").setLevel(loglevel or logging.WARNING)
