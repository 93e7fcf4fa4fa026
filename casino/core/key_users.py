"""Which keys the running processes encrypt with.

A process reads CASINO_SEED_KEYS only when it starts. If one that still has an old key first were running during
`casino seeds reencrypt`, it would go on storing secrets under that key, and those would be lost when the key was
dropped. So each web and worker process keeps a short-lived entry in Redis for its first key.
"""

import socket
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

from redis import RedisError

from casino.core import redis
from casino.core.encryption import key_fingerprints
from casino.core.usage import UsageError

RENEW_SECONDS = 1
ENTRY_SECONDS = 4


def announce_while_running(role: str) -> None:
    """Start a thread that says which key this process encrypts with, for as long as the process lives."""
    entry, process = _entry_for(key_fingerprints()[0]), f"{role} on {socket.gethostname()}"
    threading.Thread(target=_keep_announcing, args=[entry, process], name="key in use", daemon=True).start()


def require_only_first_key_in_use() -> None:
    """Refuse if a running process encrypts with any key but this process's first, or if Redis cannot tell.

    This waits for the entries of processes that have just been stopped to expire.
    """
    others, deadline = list(map(_entry_for, key_fingerprints()[1:])), time.monotonic() + ENTRY_SECONDS + 1
    while processes := _processes_named_in(others):
        if time.monotonic() > deadline:
            raise UsageError(
                f"A process still encrypts with an earlier key: {', '.join(processes)}. Put the new key first in "
                "CASINO_SEED_KEYS on every host, restart each one, and run this again. Keep every key until then."
            )
        time.sleep(0.2)


def _processes_named_in(entries: list[str]) -> list[str]:
    if not entries:
        return []
    if problem := redis.problem():
        raise UsageError(f"{problem} Without it, nothing shows whether an earlier key is in use. Keep every key.")
    names: Any = redis.client().mget(entries)
    return [name.decode() for name in names if name]


def _keep_announcing(entry: str, process: str) -> NoReturn:
    while True:
        with suppress(RedisError):
            redis.client().set(entry, process, ex=ENTRY_SECONDS)
        time.sleep(RENEW_SECONDS)


def _entry_for(fingerprint: str) -> str:
    return f"casino:encrypts-with:{fingerprint[:16]}"
