"""Hints to the kernel's scheduler."""

import os
import sys
from contextlib import suppress


def let_threads_take_turns() -> None:
    """Keep a waking thread from preempting the one that holds the GIL, only to wait for it."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
