"""Keeping a worker at work while no message reaches it, as when Redis is away, full or in cluster mode."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from celery import signals
from celery.worker import state
from celery.worker.consumer import Consumer

from casino.celery import POLL_SECONDS
from casino.core import heartbeat, logs, redis
from casino.core.database import release_connection

log = logging.getLogger(__name__)

SILENCE_SECONDS = 2


class WaitingConsumer(Consumer):
    """Celery's own gives up on a Redis that answers with errors, or else tries it again without a pause."""

    def connect(self) -> Any:
        while redis.problem():
            state.maybe_shutdown()
            time.sleep(POLL_SECONDS)
        return super().connect()


class Fallback:
    """A thread that runs the worker's one task whenever Celery has not for a while. They never run it at once."""

    def __init__(self, task: Callable[[], object]) -> None:
        self._task, self._running, self._ran_at = task, threading.Lock(), time.monotonic()
        signals.task_prerun.connect(self._begin, weak=False)
        signals.task_postrun.connect(self._end, weak=False)
        signals.worker_shutdown.connect(self._begin, weak=False)  # so the process does not end under a task
        threading.Thread(target=self._watch, name="fallback", daemon=True).start()

    def _begin(self, **_details: object) -> None:
        self._running.acquire()

    def _end(self, **_details: object) -> None:
        self._ran_at = time.monotonic()
        self._running.release()

    def _watch(self) -> None:
        while state.should_stop is None:
            with self._running:
                if time.monotonic() > self._ran_at + SILENCE_SECONDS:
                    self._run()
            time.sleep(POLL_SECONDS)

    def _run(self) -> None:
        try:
            heartbeat.beat()
            self._task()
        except Exception as error:
            log.error("A worker's task failed", extra=logs.fault(error))
        finally:
            release_connection()
