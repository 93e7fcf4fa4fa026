"""Walking through every row of a table in batches, in constant memory."""

from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

from django.db.models import Model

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


def rounds_after(last: object) -> list[UUID]:
    return [row[0] for row in run(_ROUND_IDS, last or UUID(int=0), BATCH_SIZE)]


def keys_after(model: type[Model], last: object, size: int) -> list[Any]:
    rows = model._default_manager.order_by("pk").values_list("pk", flat=True)
    return list((rows if last is None else rows.filter(pk__gt=last))[:size])


def round_ids(progress: Progress) -> Iterator[list[UUID]]:
    last, done, total = None, 0, RoundRow.objects.count()
    while batch := rounds_after(last):
        yield batch
        last, done = batch[-1], done + len(batch)
        progress(done, max(done, total))


def wallets() -> Iterator[Wallet]:
    return Wallet.objects.order_by("id").iterator(BATCH_SIZE)
