"""Lists the keys of a long table a batch at a time, so that no statement reads more than one batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import UUID

from django.db.models import Model

from casino.archive import catalogue
from casino.core.database import bounded_transaction, query
from casino.core.partitions import estimated_rows
from games.rounds.models import OpenRound, RoundRow, SettledRound

BATCH_SIZE = 500
MOST_COUNTED = 10_000

Progress = Callable[[int, int], None]

_IN_RANGE = "{0} > %(after)s AND {0} <= %(through)s ORDER BY {0} LIMIT %(limit)s"
_ROUND_IDS = f"""
    (SELECT id FROM rounds_round WHERE {_IN_RANGE.format("id")})
    UNION (SELECT DISTINCT round FROM rounds_commit WHERE {_IN_RANGE.format("round")})
    UNION (SELECT DISTINCT round FROM ledger_transfer WHERE round >= %(first_hot)s AND {_IN_RANGE.format("round")})
    ORDER BY 1 LIMIT %(limit)s
"""
_HIGHEST_ROUND_ID = """
    SELECT greatest(
        (SELECT id FROM rounds_round ORDER BY id DESC LIMIT 1),
        (SELECT round FROM rounds_commit ORDER BY round DESC LIMIT 1),
        (SELECT round FROM ledger_transfer WHERE round IS NOT NULL ORDER BY round DESC LIMIT 1)
    )::text
"""


class Keys(Protocol):
    """An ordered set of keys. A full audit stores them as text between its slices."""

    def highest(self) -> str | None:
        """Return the key at which a walk that begins now can stop, or None if it should go on to the end."""

    def between(self, after: str | None, through: str | None, limit: int) -> Sequence[Any]:
        """Return the first keys that are above `after` and not above `through`."""

    def parse(self, text: str) -> Any:
        """Return the key that was stored as this text."""

    def estimate(self) -> int:
        """Return roughly how many keys there are, for a progress bar."""


@dataclass(frozen=True)
class PrimaryKeys:
    """The primary keys of one model's rows."""

    model: type[Model]

    def highest(self) -> str | None:
        key = self.model._default_manager.order_by("pk").values_list("pk", flat=True).last()
        return None if key is None else str(key)

    def between(self, after: str | None, through: str | None, limit: int) -> Sequence[Any]:
        keys = self.model._default_manager.order_by("pk").values_list("pk", flat=True)
        if after is not None:
            keys = keys.filter(pk__gt=after)
        if through is not None:
            keys = keys.filter(pk__lte=through)
        return list(keys[:limit])

    def parse(self, text: str) -> Any:
        return self.model._meta.pk.to_python(text)

    def estimate(self) -> int:
        """Count a short table, and take PostgreSQL's own estimate for a long one."""
        counted = self.model._default_manager.all()[:MOST_COUNTED].count()
        if counted < MOST_COUNTED:
            return counted
        return max(counted, estimated_rows(self.model._meta.db_table))


class _RoundIds(PrimaryKeys):
    """The id of every round that has left any trace, so that one whose row or events were deleted is still visited."""

    @bounded_transaction()
    def highest(self) -> str | None:
        key: str | None = query(_HIGHEST_ROUND_ID)[0][0]
        return key

    @bounded_transaction()
    def between(self, after: str | None, through: str | None, limit: int) -> Sequence[Any]:
        bounds = {"after": after or UUID(int=0), "through": through or UUID(int=2**128 - 1), "limit": limit}
        # A hot transfer can pay an archived round. That round is checked with its file.
        return [row[0] for row in query(_ROUND_IDS, bounds | {"first_hot": catalogue.boundary() or UUID(int=0)})]

    def estimate(self) -> int:
        return PrimaryKeys(OpenRound).estimate() + PrimaryKeys(SettledRound).estimate()


ROUND_IDS = _RoundIds(RoundRow)


def no_progress(done: int, total: int) -> None:
    """Ignore a report of progress, for callers that show none."""


def batches(keys: Keys, after: str | None = None) -> Iterator[Sequence[Any]]:
    """Yield the keys in order, a batch at a time. The walk ends even if new rows arrive faster than it reads them."""
    through = keys.highest()
    while batch := keys.between(after, through, BATCH_SIZE):
        yield batch
        after = str(batch[-1])
