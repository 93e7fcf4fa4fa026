"""Trying a bet or an action again while another request of its player's is in the way. No thread or lock is held."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import TypeVar
from uuid import UUID

from casino.core.batches import Batches
from games.rounds import wallet_debits
from games.rounds.bets import DebitInProgress, PlayerLocked
from games.rounds.models import DebitStatus, WalletDebit

T = TypeVar("T")

LOCK_TIMEOUT_SECONDS = 1.5
RETRY_SECONDS = 0.02
DEBIT_TIMEOUT_SECONDS = 4.5  # of waiting for another request's debit, whose call may take three seconds


async def retry_while_held_up(attempt: Callable[[], Awaitable[T]], before_waiting: Callable[[], None]) -> T:
    """Call `attempt` until waiting cannot change its outcome. `before_waiting` runs before any wait for a wallet."""
    waiting_since = started = time.monotonic()
    while True:
        try:
            return await attempt()
        except PlayerLocked:
            if time.monotonic() >= waiting_since + LOCK_TIMEOUT_SECONDS:
                raise
            await asyncio.sleep(RETRY_SECONDS)
        except DebitInProgress as in_progress:
            before_waiting()
            await _wait_for_debit(in_progress, deadline=started + DEBIT_TIMEOUT_SECONDS)
            waiting_since = time.monotonic()


async def _wait_for_debit(in_progress: DebitInProgress, deadline: float) -> None:
    """Wait for the wallet debit in progress to end. Raise its refusal if it was made for this same request."""
    while (debit := await _debit_reads.ask(in_progress.debit.id)) and debit.status == DebitStatus.STANDING:
        if time.monotonic() > deadline:
            raise in_progress
        await asyncio.sleep(2 * RETRY_SECONDS)
    if debit and in_progress.is_for_same_request and (refusal := wallet_debits.refusal_of(debit)):
        raise refusal


def _read_debits(debit_ids: Sequence[UUID], _now: datetime) -> list[WalletDebit | None]:
    return list(map(WalletDebit.objects.in_bulk(debit_ids).get, debit_ids))


_debit_reads = Batches(_read_debits)
