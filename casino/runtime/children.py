"""A command's child processes, and how they end with it, even when it is killed."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

LIFELINE = "CASINO_LIFELINE"
GRACE_SECONDS = 8


class Child:
    """A `casino` command in a process group of its own, holding a pipe that closes when its parent ends."""

    def __init__(
        self,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        inherit: Sequence[int] = (),
        log_file: IO[bytes] | None = None,
    ) -> None:
        self.name = arguments[0]
        self._command = [sys.executable, "-P", "-m", "casino", *arguments]
        self._environment = {**environment, LIFELINE: "on"}
        self._inherit, self._log_file = inherit, log_file
        self.start()

    def start(self) -> None:
        self.started_at = time.monotonic()
        self._process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=self._log_file,
            stderr=self._log_file,
            pass_fds=self._inherit,
            start_new_session=True,
        )

    @property
    def pid(self) -> int:
        return self._process.pid

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def wait(self) -> int:
        return self._process.wait()

    def ask_to_stop(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()

    def finish(self) -> None:
        """Ask the child to stop, wait for it, and then kill any process that it left behind."""
        self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def follow_lifeline() -> None:
    """If this process is a `Child`, have it stop when the pipe from its parent closes."""
    if os.environ.pop(LIFELINE, None):
        threading.Thread(target=_stop_at_end_of_input, name="lifeline", daemon=True).start()


def _stop_at_end_of_input() -> None:
    os.read(0, 1)
    # The signal is sent more than once, because a server that is still starting can miss it.
    for _ in range(GRACE_SECONDS // 4):
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(4)
    os.killpg(0, signal.SIGKILL)
