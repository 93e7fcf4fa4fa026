"""Tuning how a process uses the machine: its open files, its garbage collector, its threads and its priority."""

import gc
import os
import resource
from contextlib import suppress
from pathlib import Path


def allow_open_files(wanted: int) -> None:
    """Raise the limit on open files to this number, or to the hard limit if that is lower. It is usually 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, hard) if hard > 0 else wanted), hard))


def collect_garbage_less_often() -> None:
    """Exempt all that is loaded from garbage collection, and collect what comes later less often.

    A batch of bets makes thousands of objects, and reference counting frees nearly all of them.
    """
    gc.freeze()
    gc.set_threshold(20_000)


def calculate_in_one_thread() -> None:
    """Keep NumPy from starting a thread for each core, here and in child processes. Call this before it is imported.

    Pricing multiplies only small matrices, so those threads would do little but spin while they wait for work.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def lower_priority(pid: int, niceness: int) -> None:
    """Give the process at least this niceness, and its session too, since Linux may share the cores by session."""
    with suppress(OSError):  # it has ended, or the system does not allow it
        os.setpriority(os.PRIO_PROCESS, pid, max(niceness, os.getpriority(os.PRIO_PROCESS, pid)))
        if os.getsid(pid) == pid:
            Path(f"/proc/{pid}/autogroup").write_text(str(niceness))
