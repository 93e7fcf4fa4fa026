"""Sending the log's errors to Sentry. This module is imported only if `CASINO_SENTRY_DSN` is set."""

import logging
from importlib.metadata import version
from typing import Any

import sentry_sdk
from sentry_sdk.integrations.atexit import AtexitIntegration
from sentry_sdk.integrations.logging import LoggingIntegration
from sentry_sdk.utils import BadDsn

from casino.core import logs, scrubbing
from casino.core.usage import UsageError


def start(dsn: str) -> None:
    """Report each line of the level ERROR from now on, with no more in the report than the log has.

    Sentry's other integrations stay off. They would send requests' bodies, queries' parameters and local variables.
    """
    try:
        sentry_sdk.init(
            dsn,
            release=f"evenhand@{version('evenhand')}",
            default_integrations=False,
            integrations=[LoggingIntegration(level=None, event_level=logging.ERROR), AtexitIntegration(_say_nothing)],
            include_local_variables=False,
            auto_session_tracking=False,
            before_send=_scrub,
        )
    except BadDsn:
        raise UsageError("CASINO_SENTRY_DSN must look like https://KEY@HOST/PROJECT.") from None


def _scrub(event: Any, hint: dict[str, Any]) -> Any:
    record: logging.LogRecord = hint["log_record"]
    is_withheld = (error := logs.error_of(record)) is not None and scrubbing.held_hidden_draw(error)
    for each in event.get("exception", {}).get("values", ()):
        each["value"] = scrubbing.WITHHELD if is_withheld else scrubbing.mask(each["value"])
    event["logentry"] = {"message": scrubbing.mask(str(record.msg)), "formatted": logs.message_of(record)}
    event["tags"] = {name: str(value) for name, value in logs.facts_of(record).items()}
    event.pop("extra", None)  # Django puts the request there, with its query string.
    return event


def _say_nothing(_pending: int, _seconds: int) -> None:
    """Stand in for Sentry's notice at exit, which would put lines that are not JSON in the log."""
