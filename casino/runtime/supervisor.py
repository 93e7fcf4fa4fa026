"""Keeping child processes running, for both `casino up` and `casino worker`."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from django.db import Error as DatabaseError

from casino.core.database import release_connection
from casino.core.usage import UsageError
from casino.integrations.endpoints import roles_needed
from casino.runtime.children import Child

log = logging.getLogger(__name__)

START_SECONDS = 60
RESTART_SECONDS = 2
OUTBOX_CHECK_SECONDS = 2


class Supervisor:
    """Starts `casino` commands as children, and starts again any that ends."""

    def __init__(self, environment: Mapping[str, str], inherit: Sequence[int] = ()) -> None:
        # The owner's role can switch off the triggers that guard history, so no serving process is given it.
        self._environment = {name: value for name, value in environment.items() if name != "DATABASE_OWNER_URL"}
        self._inherit = inherit
        self._children: list[Child] = []
        self._awaits_outbox = False
        self._stopping = threading.Event()

    def start(self, *arguments: str, **environment: str) -> Child:
        """Start a command, with these variables added to its environment."""
        self._children.append(child := Child(arguments, self._environment | environment, self._inherit))
        return child

    def start_background_workers(self) -> Child:
        """Start an audit worker and return it. The outbox's worker follows once there is a webhook or a wallet."""
        self._awaits_outbox = True
        return self.start("worker", "--only=audit")

    def wait_until(self, is_up: Callable[[], bool], name: str) -> None:
        """Wait for a child to start working. Raise `UsageError` if any child ends first, or if it takes too long."""
        deadline = time.monotonic() + START_SECONDS
        while not is_up():
            if time.monotonic() > deadline or any(child.has_ended() for child in self._children):
                raise UsageError(f"Could not start {name}. Its reason, if it gave one, is above.")
            time.sleep(0.05)

    def watch(self, revive_servers: Callable[[], None] = lambda: None) -> None:
        """Keep the children running, until another thread calls `stop`."""
        check_outbox_at = 0.0
        while not self._stopping.wait(0.5):
            revive_servers()
            for child in self._children:
                is_due = time.monotonic() > child.started_at + RESTART_SECONDS
                if child.has_ended() and is_due and not self._stopping.is_set():
                    log.warning("%s has stopped. Starting it again.", child.name)
                    child.finish()
                    child.start()
            if self._awaits_outbox and time.monotonic() >= check_outbox_at:
                check_outbox_at = time.monotonic() + OUTBOX_CHECK_SECONDS
                self._start_outbox_if_needed()

    def _start_outbox_if_needed(self) -> None:
        with suppress(DatabaseError):  # A later pass asks again.
            if "outbox" in roles_needed():
                self.start("worker", "--only=outbox")
                self._awaits_outbox = False
        release_connection()

    def stop(self) -> None:
        """Ask all the children to stop, and wait until they have."""
        self._stopping.set()
        for child in self._children:
            child.ask_to_stop()
        for child in self._children:
            child.finish()
