"""What every Celery worker does besides running tasks, whether `casino worker` or `celery worker` started it.

It makes the safety checks at start. For each queue that it serves, it then runs a sweep in a thread, to find the work
that no message brings. A worker that plays also runs the loop that keeps the live tables' time. These are threads and
not tasks, because they must go on while Redis is away.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from celery import bootsteps, concurrency, signals
from celery.schedules import maybe_schedule
from celery.utils.log import current_process_index  # type: ignore[attr-defined]
from celery.worker import state
from celery.worker.consumer import Consumer

from casino.celery import app
from casino.core import heartbeat, redis, schema
from casino.core.database import close_pool, release_connection
from casino.core.tasks import run_unit_of_work, send_or_run
from casino.integrations import sending
from casino.integrations.tasks import sweep_outbox
from casino.runtime import cli, startup
from casino.runtime.scheduling import collect_garbage_less_often
from games.rounds.spin_clocks import TickCounter
from games.rounds.sweep import PlaySweep
from games.rounds.table_scheduler import keep_time

RETRY_SECONDS = 0.25
STOP_SECONDS = 4
BEAT_SILENT_SECONDS = 5


class AuditSweep:
    """Sends the periodic tasks when the worker starts, and afterwards whenever beat or Redis is away."""

    def __init__(self) -> None:
        self._entries: list[tuple[dict[str, Any], Any]] = [
            (entry, maybe_schedule(entry["schedule"])) for entry in app.conf.beat_schedule.values()
        ]
        self._due_at: dict[int, float] = {}

    def __call__(self) -> float:
        is_beat_heard = not redis.is_away() and heartbeat.alive(("beat",), BEAT_SILENT_SECONDS) != {"beat": 0}
        if self._due_at and is_beat_heard:
            return 1
        for number, (entry, schedule) in enumerate(self._entries):
            if time.monotonic() >= self._due_at.get(number, 0):
                has_more = send_or_run(app.tasks[entry["task"]], *entry.get("args", ()))
                seconds = 0 if has_more else schedule.remaining_estimate(app.now()).total_seconds()
                self._due_at[number] = time.monotonic() + seconds
        return min(min(self._due_at.values()) - time.monotonic(), 1)


class Loops(bootsteps.StartStopStep):
    """The step of a Celery worker's start that makes the safety checks and runs the loops."""

    def __init__(self, worker: Any, **options: Any) -> None:
        super().__init__(worker, **options)
        with cli.explaining_failures():
            schema.require_current()
            startup.prepare_to_serve("worker")
        release_connection()
        collect_garbage_less_often()
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()
        # A process that forks must hold no connection, so under the prefork pool a child runs the loops.
        self._forks = concurrency.get_implementation(worker.pool_cls).__module__ == "celery.concurrency.prefork"
        if self._forks:
            close_pool()
            signals.worker_process_init.connect(self._start_in_first_child, weak=False)
            signals.worker_process_shutdown.connect(self._stop_threads, weak=False)

    def start(self, parent: Any) -> None:
        if not self._forks:
            self._start_threads()

    def stop(self, parent: Any) -> None:
        self._stop_threads()

    def _start_in_first_child(self, **_details: object) -> None:
        if current_process_index(base=0) == 0:  # A child that replaces a dead one is given its index.
            self._start_threads()

    def _start_threads(self) -> None:
        queues = app.amqp.queues.consume_from
        if "play" in queues:
            self._start_thread("The sweep for rounds", PlaySweep(), role="play")
            self._start_thread("The live tables' clock", keep_time)
            self._start_thread("The count of ticks", TickCounter())
        if "audit" in queues:
            self._start_thread("The sweep for periodic tasks", AuditSweep(), role="audit")
        if "outbox" in queues:
            self._start_thread("The sweep for deliveries", sweep_outbox, role="outbox")

    def _start_thread(self, name: str, one_pass: Callable[[], float], role: str | None = None) -> None:
        """Repeat `one_pass`, which returns the seconds to wait, and send a role's heartbeat for as long as it does."""

        def repeat() -> None:
            pause: float | None = 0
            while not self._stopping.wait(RETRY_SECONDS if pause is None else pause):
                pause = run_unit_of_work(name, one_pass, role)

        self._threads.append(thread := threading.Thread(target=repeat, name=name, daemon=True))
        thread.start()

    def _stop_threads(self, **_details: object) -> None:
        self._stopping.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(deadline - time.monotonic())
        sending.stop()


class PatientConsumer(Consumer):
    """A consumer that waits until Redis is usable. Celery's own retries a full or read-only Redis without a pause."""

    def connect(self) -> Any:
        while problem := redis.problem():
            redis.report_failure(problem)
            state.maybe_shutdown()
            time.sleep(RETRY_SECONDS)
        return super().connect()


app.steps["worker"].add(Loops)
