"""Sharing a data folder's servers between commands: the first one in starts them, the last one out stops them."""

import fcntl
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

from casino import environment
from casino.core import files
from casino.core.usage import UsageError
from casino.runtime import anchor_folders, folders
from casino.runtime.servers import Postgres, Server, Valkey

SECRETS = ("CASINO_SECRET_KEY", "CASINO_SEED_KEYS", "CASINO_SIGNING_KEY")


class Surroundings:
    """What a command needs and the environment does not already give. In production, it provides nothing."""

    def __init__(self) -> None:
        self.given = dict(os.environ)
        self.data = folders.data_folder()
        self._generates = not environment.flag("CASINO_PRODUCTION")
        kinds = {"DATABASE_URL": Postgres, "REDIS_URL": Valkey} if self._generates else {}
        self.servers = [kind(self.data) for variable, kind in kinds.items() if not os.environ.get(variable)]
        self._presence: IO[str] | None = None

    @property
    def embeds_database(self) -> bool:
        return any(isinstance(server, Postgres) for server in self.servers)

    @property
    def restore_marker(self) -> Path:
        """The file that exists until a restore has retired the old seeds. No other command may run meanwhile."""
        return self.data / "restoring"

    def postgres(self) -> Postgres:
        if not self.embeds_database:
            raise UsageError("This is for the embedded PostgreSQL. With your own, use its tools; see docs/restores.md.")
        return Postgres(self.data)

    @contextmanager
    def provided(self) -> Iterator[None]:
        """Fill in the environment, and keep the servers up until the block ends."""
        if self.embeds_database:
            folders.require_reachable(self.data, "CASINO_DATA")
        if self._generates and not all(map(os.environ.get, SECRETS)):
            self._read_secrets()
        if self._generates and not os.environ.get(anchor_folders.VARIABLE):
            os.environ[anchor_folders.VARIABLE] = str(anchor_folders.provide(self.data))
        with shared(self.data, self.servers):
            for server in self.servers:
                os.environ.update(server.environment())
            yield

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep every other command off the data folder during the block, so that its secrets can be changed."""
        presence = self._present()
        try:
            fcntl.flock(presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"Other commands are running on {self.data}. Stop them first.") from None
        try:
            yield
        finally:
            fcntl.flock(presence, fcntl.LOCK_SH)

    def _present(self) -> IO[str]:
        if self._presence is None:
            folders.make(self.data, "CASINO_DATA")
            self._presence = (self.data / "readers.lock").open("a")
            fcntl.flock(self._presence, fcntl.LOCK_SH)
        return self._presence

    def _read_secrets(self) -> None:
        self._present()
        for name in SECRETS:
            os.environ[name] = os.environ.get(name) or folders.secret(self.data, name)
        trusted = (
            os.environ.get("CASINO_TRUSTED_KEYS", ""),
            folders.kept_secrets(self.data).get("CASINO_TRUSTED_KEYS", ""),
        )
        os.environ["CASINO_TRUSTED_KEYS"] = ",".join(trusted)


@cache
def surroundings() -> Surroundings:
    """Return this process's surroundings, as they were before its environment was filled in."""
    return Surroundings()


@contextmanager
def shared(data: Path, servers: Sequence[Server]) -> Iterator[None]:
    """Keep the servers running during the block, and stop them afterwards unless another command is using them.

    Each command holds a shared lock, which the kernel drops however the process ends.
    """
    if not servers:
        yield
        return
    folders.make(data, "CASINO_DATA")
    with (data / "users.lock").open("a") as membership:
        try:
            with files.exclusively(data / "servers.lock"):
                fcntl.flock(membership, fcntl.LOCK_SH)
                for server in servers:
                    server.ensure_running()
            yield
        finally:
            with _uninterrupted(), files.exclusively(data / "servers.lock"):
                try:
                    fcntl.flock(membership, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    pass  # someone else is still using them
                else:
                    for server in {type(each): each for each in (Postgres(data), Valkey(data), *servers)}.values():
                        server.stop()
                fcntl.flock(membership, fcntl.LOCK_UN)


def revive(data: Path, servers: Sequence[Server]) -> Iterator[Server]:
    """Start again those that have died, and name them."""
    for server in servers:
        if not server.process():
            with files.exclusively(data / "servers.lock"):
                server.ensure_running()
            yield server


@contextmanager
def _uninterrupted() -> Iterator[None]:
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
