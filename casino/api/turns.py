"""One caller's requests take turns in each process, so that sending many at once crowds out nobody else."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.conf import settings

from casino.core.refusals import Busy

TIMEOUT_SECONDS = 5
SHORT_LINE = 4  # as an honest client can make
PAUSE_SECONDS = 0.04  # before each turn in a longer one

_TOO_MANY = "Too many of your requests are under way. Wait for their answers, and try again."


@dataclass(slots=True)
class _Line:
    length: int = 0
    turn: threading.Lock = field(default_factory=threading.Lock)


_lines: dict[Hashable, _Line] = {}
_guard = threading.Lock()


@contextmanager
def turn_of(caller: Hashable) -> Iterator[None]:
    with _place_in_line(caller) as line:
        if not line.turn.acquire(timeout=TIMEOUT_SECONDS):
            raise Busy(_TOO_MANY)
        try:
            if line.length > SHORT_LINE:
                time.sleep(PAUSE_SECONDS)
            yield
        finally:
            line.turn.release()


@contextmanager
def _place_in_line(caller: Hashable) -> Iterator[_Line]:
    with _guard:
        line = _lines.setdefault(caller, _Line())
        if line.length >= SHORT_LINE and _in_long_lines() >= settings.WEB_THREADS // 2:
            raise Busy(_TOO_MANY)
        line.length += 1
    try:
        yield line
    finally:
        with _guard:
            line.length -= 1
            if not line.length:
                del _lines[caller]


def _in_long_lines() -> int:
    """Each holds a thread."""
    return sum(line.length for line in _lines.values() if line.length >= SHORT_LINE)
