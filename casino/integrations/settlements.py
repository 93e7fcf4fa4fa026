"""What settled rounds staked and paid, read from their events.

A round's row is only a summary that can be lost and rebuilt, so nothing that is told to an operator depends on it.
The first and the last event are the runner's own, and can be read even while the round's game is out of order.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import msgspec

from casino.core.sql import Rows, Statement, array
from games.rounds.events import Record, RoundOpened, RoundSettled

_FIELDS = "round, seq, type, version, data, actor, at, hash"
_FIRST_AND_LAST_EVENTS = f"""
    SELECT opening.*, ending.* FROM unnest($1::uuid[]) AS wanted,
        LATERAL (SELECT {_FIELDS} FROM rounds_roundevent WHERE round = wanted ORDER BY seq LIMIT 1) AS opening,
        LATERAL (SELECT {_FIELDS} FROM rounds_roundevent WHERE round = wanted ORDER BY seq DESC LIMIT 1) AS ending
"""


@dataclass(frozen=True, slots=True)
class Settlement:
    opened: RoundOpened
    opened_at: datetime
    payout: int
    settled_at: datetime


def settlements_sql(round_ids: Collection[UUID]) -> Statement[dict[UUID, Settlement]]:
    """Read these rounds' settlements. A round that is still open, or whose events are damaged, is left out."""
    return Statement(_FIRST_AND_LAST_EVENTS, array(round_ids), then=_settlements)


def _settlements(rows: Rows) -> dict[UUID, Settlement]:
    found = {}
    for row in rows:
        half = len(row) // 2
        first, last = Record(*row[:half]), Record(*row[half:])
        with suppress(KeyError, msgspec.DecodeError):  # an event of another type, or one that does not decode
            opened, settled = first.event(), last.event()
            if isinstance(opened, RoundOpened) and isinstance(settled, RoundSettled):
                found[first.round] = Settlement(opened, first.at, settled.payout, last.at)
    return found
