"""The formats of log lines, and the facts that go on them. `casino.core.scrubbing` keeps secrets out."""

import logging
from contextvars import ContextVar
from datetime import UTC, datetime

import msgspec
from kombu.exceptions import KombuError
from redis import RedisError

from casino.core import scrubbing

# No line shows these, and finding them is a large part of what a record costs. See "Optimization" in the logging HOWTO.
logging._srcfile = None
logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False

facts: ContextVar[dict[str, object] | None] = ContextVar("facts", default=None)
"""The facts of the request that is under way. They go on every line that is logged during it."""


def note(**more: object) -> None:
    """Add facts to the remaining lines of the request that is under way, if there is one."""
    if (current := facts.get()) is not None:
        current.update(more)


class FaultsOnly(logging.Filter):
    """Django logs every refused request. Only a fault in the server is worth a line."""

    def filter(self, record: logging.LogRecord) -> bool:
        return getattr(record, "status_code", 500) == 500


class BrokerOutageAsWarning(logging.Filter):
    """Lowers the errors that Celery logs when it loses Redis. It reconnects by itself, so no person need act."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno > logging.WARNING and record.name.startswith(("celery.", "kombu.")):
            causes = [error_of(record), *(record.args or ())]
            if any(isinstance(each, RedisError | KombuError | ConnectionError | TimeoutError) for each in causes):
                record.levelno, record.levelname = logging.WARNING, "WARNING"
        return True


class Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        start = f"{self.formatTime(record)} {record.levelname} {record.name}: {message_of(record)}"
        line = " ".join([start, *(f"{name}={value}" for name, value in facts_of(record).items())])
        return f"{line}\n{scrubbing.stack_of(error)}" if (error := error_of(record)) else line


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": at, "level": record.levelname, "logger": record.name, "message": message_of(record)}
        error = error_of(record)
        details = {"error": scrubbing.summary_of(error), "stack": scrubbing.stack_of(error)} if error else {}
        return msgspec.json.encode({**line, **facts_of(record), **details}, enc_hook=str).decode()


def message_of(record: logging.LogRecord) -> str:
    """Return a line's own message, masked."""
    return scrubbing.mask_line(record.getMessage())


def error_of(record: logging.LogRecord) -> BaseException | None:
    return record.exc_info[1] if record.exc_info else None


def facts_of(record: logging.LogRecord) -> dict[str, object]:
    """Return the request's facts, and those that the line adds with `extra={"facts": …}`. They are never secrets."""
    return {**(facts.get() or {}), **getattr(record, "facts", {})}
