"""Whether PostgreSQL's commits wait for a standby, and whether they can finish. `/readyz` and the deploy check ask.

The application's role may not read `pg_stat_replication.sync_state`, which takes the right to read every role's
queries. It can read each WAL sender's name, so this module matches the names as PostgreSQL does.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

STUCK_AFTER_SECONDS = 3
# These programs stream WAL, under their own names unless told otherwise, but none of them can be promoted.
ARCHIVERS = ("pg_basebackup", "pg_receivewal", "pg_recvlogical")

_FACTS = f"""
    SELECT current_setting('synchronous_standby_names'), current_setting('synchronous_commit'),
        ARRAY(SELECT application_name FROM pg_stat_replication),
        EXISTS (
            SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'
                AND query_start < clock_timestamp() - interval '{STUCK_AFTER_SECONDS} seconds'
        )
"""
_COUNTED_LIST = re.compile(r"\s*(?:(?:first|any)\s+)?([0-9]+)\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)
_NAME = re.compile(r'"((?:[^"]|"")*)"|([^\s,"]+)')


@dataclass(frozen=True, slots=True)
class Replication:
    standby_names: str  # the setting synchronous_standby_names
    synchronous_commit: str
    senders: Sequence[str]  # the application_name of each WAL sender
    has_stuck_commit: bool

    @classmethod
    def read(cls, execute: Callable[[str], Iterable[tuple[Any, ...]]]) -> "Replication":
        """Ask the server, through a function that runs a query as the application's role and returns its rows."""
        [facts] = execute(_FACTS)
        return cls(*facts)

    @property
    def commits_wait(self) -> bool:
        return bool(self.standby_names) and self.synchronous_commit not in ("local", "off")

    @property
    def has_asynchronous_standby(self) -> bool:
        return not self.commits_wait and any(sender not in ARCHIVERS for sender in self.senders)

    def commit_problem(self) -> str | None:
        """Return why a commit cannot finish now, or None if no standby holds it up."""
        if not self.commits_wait:
            return None
        required, names = _parse_standby_names(self.standby_names)
        connected = sum("*" in names or sender.lower() in names for sender in self.senders)
        if connected < required:
            return (
                f"The database's commits wait for a standby. {connected} of the {required} that "
                "synchronous_standby_names requires are connected."
            )
        if self.has_stuck_commit:  # the sender is frozen, is still catching up, or never acknowledges anything
            return "The database's commits wait for a standby, which is connected but does not acknowledge them."
        return None


def _parse_standby_names(setting: str) -> tuple[int, set[str]]:
    """Return how many standbys each commit waits for, and the names that they may have, in lower case.

    The setting is a list such as `a, "b c"`, or a counted one such as `ANY 2 (a, b, c)`.
    """
    counted = _COUNTED_LIST.fullmatch(setting)
    required, listed = (int(counted[1]), counted[2]) if counted else (1, setting)
    return required, {(quoted.replace('""', '"') or bare).lower() for quoted, bare in _NAME.findall(listed)}
