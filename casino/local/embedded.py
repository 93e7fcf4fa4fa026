"""Sharing a data folder's servers between commands: the first one in starts them, the last one out stops them."""

import fcntl
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from casino.core import files
from casino.local import folders
from casino.local.servers import Postgres, Server, Valkey

SECRETS = ("CASINO_SECRET_KEY", "CASINO_SEED_KEYS", "CASINO_SIGNING_KEY")


class Surroundings:
    """What a command needs and the environment does not already give."""

    def __init__(self) -> None:
        self.given = dict(os.environ)
        self.data = folders.data_folder()
        kinds = {"DATABASE_URL": Postgres, "REDIS_URL": Valkey}
        self.servers = [kind(self.data) for variable, kind in kinds.items() if not os.environ.get(variable)]

    @property
    def embeds_database(self) -> bool:
        return any(isinstance(server, Postgres) for server in self.servers)

    @contextmanager
    def provided(self) -> Iterator[None]:
        """Fill in the environment, and keep the servers up until the block ends."""
        if self.embeds_database:
            folders.require_reachable(self.data, "CASINO_DATA")
        for name in SECRETS:
            os.environ[name] = os.environ.get(name) or folders.secret(self.data, name)
        os.environ["CASINO_ANCHOR_FOLDER"] = os.environ.get("CASINO_ANCHOR_FOLDER") or str(self.data)
        with shared(self.data, self.servers):
            for server in self.servers:
                os.environ.update(server.environment())
            yield


@cache
def surroundings() -> Surroundings:
    """This process's, as they were before the environment was filled in."""
    return Surroundings()


@contextmanager
def shared(data: Path, servers: Sequence[Server]) -> Iterator[None]:
    """Each user holds a shared lock, which the kernel drops however the process ends."""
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
