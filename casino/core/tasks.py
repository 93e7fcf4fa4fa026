"""The base classes of our Celery tasks.

They differ from Celery's `Task` because PostgreSQL, and not the message, is the record of what is due. Sending never
waits long for Redis and never raises, and a task that fails is logged and left for the sweep or the schedule.
"""

import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import celery

from casino.core import broker, clock, heartbeat, redis
from casino.core.database import read_clock, release_connection
from casino.core.failures import TIMED_OUT, refusal_for, transient_error
from casino.core.refusals import Refusal

if TYPE_CHECKING:
    CeleryTask = celery.Task[..., Any]
else:
    CeleryTask = celery.Task

T = TypeVar("T")

log = logging.getLogger(__name__)

REST_AFTER_FAULT_SECONDS = 30

_rests_until: dict[str, float] = {}


def run_unit_of_work(
    name: str, work: Callable[[], T], heartbeat_role: str | None = None, *, may_take_minutes: bool = False
) -> T | None:
    """Run a task or one pass of a worker's loop: set the clock, log any error, and release the connection.

    Return the work's result, or None after an error. The work is skipped if the clock cannot be set. Errors go no
    further, because Celery would quote them in its own line, where a hidden draw could not be withheld. Work
    that hangs stops the process's heartbeats, unless it `may_take_minutes`.
    """
    try:
        if heartbeat_role:
            heartbeat.beat(heartbeat_role)
        with nullcontext() if may_take_minutes else heartbeat.watch_for_hang():
            if clock.is_stale():
                read_clock()
            return work()
    except Exception as error:
        if refusal := refusal_for(error):
            stack = error if refusal.detail == TIMED_OUT else None  # It names the slow statement.
            log.warning("%s is held up, and will be tried again. %s", name, refusal.detail, exc_info=stack)
        else:
            log.exception("%s failed", name)
        return None
    finally:
        release_connection()


class Task(CeleryTask):
    """A task that is safe to send from a request."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the task in this thread. Return its result, or None if it failed."""
        return run_unit_of_work(self.name, partial(self.run, *args, **kwargs))

    def apply_async(self, args: Any = None, kwargs: Any = None, **options: Any) -> Any:  # type: ignore[override]
        """Send the task, and return its `AsyncResult`. Return None if no message was sent, as when Redis is away."""
        with broker.fail_fast_producer(self.app) as producer:
            if not (redis.is_away() or self.is_redundant(list(args or ()), kwargs or {})):
                # A queue in Redis is a list, which need not be declared before each message.
                options |= {"producer": producer, "retry": False, "declare": []}
                return super().apply_async(args, kwargs, **options)
        return None

    def is_redundant(self, args: list[Any], kwargs: dict[str, Any]) -> bool:
        """Return whether a message with these arguments need not be sent."""
        return False


class Job(Task):
    """Background work that is done in slices. This is the base class of every task that does not name another.

    A job that returns True has more to do, and is sent again at once, behind whatever else is waiting. At most one
    message waits for each job and arguments, so none pile up while the workers are away, whatever the hosts' clocks
    say, and a second beat adds little work.
    """

    def __call__(self, *args: Any, **kwargs: Any) -> bool:
        """Do one slice in this thread, unless the job is resting. Return whether there is more to do."""
        if time.monotonic() < _rests_until.get(self.name, 0):
            return False

        def run_or_rest() -> object:
            try:
                return self.run(*args, **kwargs)
            except Exception as error:
                if not (isinstance(error, Refusal) or transient_error(error)):
                    rest(self.name, REST_AFTER_FAULT_SECONDS)
                raise

        if has_more := run_unit_of_work(self.name, run_or_rest) is True:
            self.apply_async(args, kwargs)
        return has_more

    def apply_async(self, args: Any = None, kwargs: Any = None, **options: Any) -> Any:  # type: ignore[override]
        """Send the job as `Task` does. If beat is the sender, also record beat's heartbeat."""
        result = super().apply_async(args, kwargs, **options)
        if "celery_beat_task" in (options.get("headers") or ()) and not redis.is_away():
            heartbeat.beat("beat")
        return result

    def is_redundant(self, args: list[Any], kwargs: dict[str, Any]) -> bool:
        """Return whether the same job is already waiting for a worker."""
        queue = self.app.amqp.router.route({}, self.name)["queue"].name
        return broker.is_waiting(queue, (self.name, args, kwargs))


def send_or_run(job: CeleryTask, *args: Any) -> bool:
    """Send a job, or do a slice of it here if Redis is away. Return whether it ran here and has more to do."""
    job.apply_async(args)
    return redis.is_away() and job(*args)


def rest(job_name: str, seconds: float) -> None:
    """Have this process skip a job for a while."""
    _rests_until[job_name] = time.monotonic() + seconds
