"""Checks that every settled round and every transfer is under a checkpoint, or on its way to one.

A trigger adds each row to the commit log as it is written, and the continuous audit moves it from the log into a
bundle. So a row that is in neither was written with the triggers off. Run these checks inside a snapshot, or a row
that moves from the log to a bundle between two statements would be missed in both.
"""

from collections.abc import Collection, Iterator
from uuid import UUID

from casino.core import commit_log
from casino.core.database import query
from casino.core.models import LogKind
from games.rounds.models import RoundRow
from ledger.models import Transfer
from verification.findings import Finding

# A bundle that names a checkpoint which does not exist will never be signed, so it covers nothing.
_UNBUNDLED = """
    SELECT unnest(%(ids)s::uuid[]) EXCEPT
    SELECT unnest({column}) FROM verification_bundle WHERE time_windows({column}) && time_windows(%(ids)s::uuid[])
        AND (checkpoint IS NULL OR (SELECT true FROM verification_checkpoint WHERE number = checkpoint))
"""


def check_rounds(round_ids: Collection[UUID]) -> Iterator[Finding]:
    """Report those of these rounds that have settled, but are neither in a bundle nor waiting for one."""
    settled = RoundRow.objects.filter(id__in=round_ids, settled_at__isnull=False).values_list("id", flat=True)
    for round_id in _uncovered(LogKind.ROUND, "rounds", list(settled)):
        yield Finding("not_covered", round_id, "It is under no checkpoint, and not waiting for one.")


def check_transfers(transfer_ids: Collection[UUID]) -> Iterator[Finding]:
    """Report those of these transfers that are neither in a bundle nor waiting for one."""
    uncovered = _uncovered(LogKind.TRANSFER, "transfers", list(transfer_ids))
    # A transfer that has been archived since it was listed may have taken its bundle with it.
    for transfer_id in Transfer.objects.filter(id__in=uncovered).order_by("id").values_list("id", flat=True):
        yield Finding("not_covered", None, f"Transfer {transfer_id} is under no checkpoint, and not waiting for one.")


def _uncovered(kind: LogKind, column: str, ids: list[UUID]) -> list[UUID]:
    """Return those of the ids that are neither in this column of a bundle nor in an entry of this kind."""
    unbundled = [str(key) for (key,) in query(_UNBUNDLED.format(column=column), {"ids": ids})]
    return sorted(map(UUID, commit_log.absent_from(commit_log.entries(), kind, unbundled)))
