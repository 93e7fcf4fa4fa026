"""Keeping an engine's faults to its own game. It is trusted code, but it may be broken, or not be installed."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error as DatabaseError

from casino.core.refusals import GameDisabled, Refusal
from games.sdk.books import BookFileMissing
from games.sdk.price_storage import FaultyFigure

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LOGS = 60  # of one game's errors of one type, which every request may meet
_next_log: dict[tuple[str, type], float] = {}


class OutOfOrder(GameDisabled):
    """To a player it is a disabled game. `cause` is for staff."""

    def __init__(self, cause: str) -> None:
        super().__init__("This game is out of order. Nothing is lost: its open rounds go on once it is mended.")
        self.cause = cause


class EngineMissing(OutOfOrder):
    pass


@contextmanager
def calling_engine(game: str, *expected: type[Exception]) -> Iterator[None]:
    """Log an error that the block raises, and raise `OutOfOrder` in its place.

    Refusals, database errors and the `expected` types pass through. The cause that staff are shown leaves the error's
    message to the log, unless the error is a `FaultyFigure`.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, (Refusal, DatabaseError, *expected)):
            raise
        if isinstance(error, FaultyFigure):
            cause = f"The sheet of the game {game} is faulty. {error}"
        elif isinstance(error, BookFileMissing):
            cause = f"A book file of the game {game} is missing, or has been changed. Import its books again."
        else:
            cause = f"The game {game} failed with {type(error).__name__}. The log has the stack."
        if time.monotonic() >= _next_log.get((game, type(error)), 0):
            _next_log[game, type(error)] = time.monotonic() + SECONDS_BETWEEN_LOGS
            log.error("The game %s is out of order", game, exc_info=error, extra={"facts": {"game": game}})
        raise OutOfOrder(cause) from error
