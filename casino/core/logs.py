"""What goes into the logs, and what stays out."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from types import TracebackType

import msgspec

# No line shows these, and finding them is a large part of what a record costs. See "Optimization" in the logging HOWTO.
logging._srcfile = None
logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False

facts: ContextVar[dict[str, object] | None] = ContextVar("facts", default=None)
"""Of the request under way. They go on every line logged during it."""


def note(**more: object) -> None:
    if (current := facts.get()) is not None:
        current.update(more)


class FaultsOnly(logging.Filter):
    """Django logs every refused request. Only a fault in the server is worth a line."""

    def filter(self, record: logging.LogRecord) -> bool:
        return getattr(record, "status_code", 500) == 500


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return " ".join(
            [super().formatMessage(record), *(f"{name}={value}" for name, value in _facts_of(record).items())]
        )

    def formatException(self, info: tuple[object, BaseException | None, TracebackType | None]) -> str:  # noqa: N802
        return where(info[1]) if info[1] else ""


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": at, "level": record.levelname, "logger": record.name, "message": record.getMessage()}
        stack = {"stack": where(record.exc_info[1])} if record.exc_info and record.exc_info[1] else {}
        return msgspec.json.encode({**line, **_facts_of(record), **stack}, enc_hook=str).decode()


def fault(error: BaseException, **more: object) -> dict[str, object]:
    """`extra` for a line about an error. Unlike `exc_info`, it hands no handler the error's message."""
    return {"facts": {**more, "stack": where(error)}}


def where(error: BaseException) -> str:
    """An error's type and stack without its message, which could quote a seed or a draw not yet shown."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__


def _facts_of(record: logging.LogRecord) -> dict[str, object]:
    """A single line adds its own with `extra={"facts": …}`."""
    return {**(facts.get() or {}), **getattr(record, "facts", {})}
