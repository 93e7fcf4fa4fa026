"""Checks that every settled round and every transfer is under a checkpoint, or on its way to one.

Triggers queue each row as it is written, and the continuous audit moves it from the queue into a bundle. So a row that
is in neither was written with the triggers off. Run these checks inside a snapshot, or a row that moves from the queue
to a bundle between two statements would be missed in both.
"""

from collections.abc import Collection, Iterator
from uuid import UUID

from casino.core.sql import array, run
from verification.findings import Finding
from verification.models import Subject

QUEUE_ROWS_AT_A_TIME = 2000

# A bundle that names a checkpoint which does not exist will never be signed, so it covers nothing.
_BUNDLED = """
    SELECT unnest({column}) FROM verification_bundle WHERE {column} && $1::uuid[]
        AND (checkpoint IS NULL OR (SELECT true FROM verification_checkpoint WHERE number = checkpoint))
"""
_UNBUNDLED_ROUNDS = f"""
    SELECT id FROM rounds_round WHERE id = ANY($1::uuid[]) AND settled_at IS NOT NULL
    EXCEPT {_BUNDLED.format(column="rounds")}
"""
_UNBUNDLED_TRANSFERS = f"SELECT unnest($1::uuid[]) EXCEPT {_BUNDLED.format(column='transfers')}"
_SEARCH_QUEUE = """
    WITH page AS (SELECT id, kind, subjects FROM verification_unaudited WHERE id > $1 ORDER BY id LIMIT $2)
    SELECT (SELECT max(id) FROM page),
        ARRAY(SELECT unnest($4::uuid[])::text EXCEPT SELECT unnest(subjects) FROM page WHERE kind = $3)::uuid[]
"""


def check_rounds(round_ids: Collection[UUID]) -> Iterator[Finding]:
    """Report those of these rounds that have settled, but are neither in a bundle nor queued for one."""
    for round_id in _not_queued(Subject.ROUND, [row[0] for row in run(_UNBUNDLED_ROUNDS, array(round_ids))]):
        yield Finding("not_covered", round_id, "It is under no checkpoint, and not waiting for one.")


def check_transfers(transfer_ids: Collection[UUID]) -> Iterator[Finding]:
    """Report those of these transfers that are neither in a bundle nor queued for one."""
    unbundled = [row[0] for row in run(_UNBUNDLED_TRANSFERS, array(transfer_ids))]
    for transfer_id in _not_queued(Subject.TRANSFER, unbundled):
        yield Finding("not_covered", None, f"Transfer {transfer_id} is under no checkpoint, and not waiting for one.")


def _not_queued(kind: Subject, ids: list[UUID]) -> list[UUID]:
    """Return those of the ids that are not in the continuous audit's queue.

    The queue has no index on its subjects, because every bet would pay for one. It is read a page at a time, and it
    normally holds only the last second or two of play.
    """
    last_read: int | None = 0
    while ids and last_read is not None:
        [(last_read, ids)] = run(_SEARCH_QUEUE, last_read, QUEUE_ROWS_AT_A_TIME, kind.value, array(ids))
    return sorted(ids)
