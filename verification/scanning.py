"""Walking through every round or wallet in batches, in constant memory."""

from collections.abc import Callable, Iterator
from uuid import UUID

from casino.core.sql import run
from games.rounds.models import RoundRow
from ledger.models import Wallet

BATCH_SIZE = 500

Progress = Callable[[int, int], None]

# A round is known from any trace of it, so one whose row or events were deleted is still visited.
_ROUND_IDS = """
    (SELECT id FROM rounds_round WHERE id > $1 ORDER BY id LIMIT $2)
    UNION (SELECT DISTINCT round FROM rounds_roundevent WHERE round > $1 ORDER BY round LIMIT $2)
    UNION (SELECT DISTINCT round FROM ledger_transfer WHERE round > $1 ORDER BY round LIMIT $2)
    ORDER BY 1 LIMIT $2
"""


def no_progress(done: int, total: int) -> None:
    """For callers that show none."""


def round_ids(progress: Progress) -> Iterator[list[UUID]]:
    last, done, total = UUID(int=0), 0, RoundRow.objects.count()
    while batch := [row[0] for row in run(_ROUND_IDS, last, BATCH_SIZE)]:
        yield batch
        last, done = batch[-1], done + len(batch)
        progress(done, max(done, total))


def wallets() -> Iterator[Wallet]:
    return Wallet.objects.order_by("id").iterator(BATCH_SIZE)
