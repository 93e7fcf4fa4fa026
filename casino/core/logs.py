"""What goes into the logs, and what stays out."""

import logging
import traceback


class FaultsOnly(logging.Filter):
    """Django logs every refused request. Only a fault in the server is news."""

    def filter(self, record: logging.LogRecord) -> bool:
        return getattr(record, "status_code", 500) == 500


def where(error: BaseException) -> str:
    """An error's type and stack without its message, which could quote a seed or a draw not yet shown."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
