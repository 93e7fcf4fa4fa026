"""Tuning a server's process."""

import gc
import os
import resource
from contextlib import suppress
from pathlib import Path


def allow_open_files(wanted: int) -> None:
    """Or as many as the hard limit allows. The usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, hard) if hard > 0 else wanted), hard))


def collect_garbage_less_often() -> None:
    """What is loaded by now stays for good. And a batch makes thousands of objects, nearly all freed without help."""
    gc.freeze()
    gc.set_threshold(20_000)


def lower_priority(pid: int, niceness: int) -> None:
    """Linux may share the cores between sessions first, and then heeds only the niceness of the session."""
    with suppress(OSError):  # it has ended, or the system does not allow it
        os.setpriority(os.PRIO_PROCESS, pid, max(niceness, os.getpriority(os.PRIO_PROCESS, pid)))
        if os.getsid(pid) == pid:
            Path(f"/proc/{pid}/autogroup").write_text(str(niceness))
