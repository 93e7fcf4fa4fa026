"""Sending the outbox's batches. Each endpoint has its own connections, so a slow or dead one holds up no other."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from casino.celery import POLL_SECONDS
from casino.core import clock, heartbeat, http, logs
from casino.core.refusals import Refusal
from casino.core.threads import in_thread
from casino.integrations import outbox, publishing
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.outbox import Batch, Due
from casino.integrations.wallets.debt_batch import WalletBatch
from casino.integrations.webhooks import WebhookBatch
from games.rounds import wallet_debits
from games.seeds import restores

log = logging.getLogger(__name__)

BATCH_SECONDS = 5  # after which the rest is left for the next batch. With a request's timeout, it fits into a lease
RECORDING_TRIES = 10

_BATCHES: dict[str, type[Batch]] = {EndpointKind.WEBHOOK: WebhookBatch, EndpointKind.WALLET: WalletBatch}


class Sender:
    """What it has under way outlasts one call of `serve`, so that no call has to wait for a slow endpoint."""

    def __init__(self) -> None:
        self._under_way: dict[str, asyncio.Task[bool]] = {}
        self._has_more = asyncio.Event()

    async def serve(self, should_go_on: Callable[[], bool]) -> None:
        while should_go_on():
            self._has_more.clear()
            try:
                for endpoint in await in_thread(_due, list(self._under_way), clock.now()):
                    self._under_way[endpoint.pk] = task = asyncio.create_task(send_batch(endpoint))
                    task.add_done_callback(partial(self._end, endpoint.pk))
            except Refusal as failure:
                log.warning("The outbox is held up, and will be tried again. %s", failure.detail)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_more.wait(), POLL_SECONDS)

    async def close(self) -> None:
        """After a moment for the answers that are on their way."""
        if self._under_way:
            await asyncio.wait(self._under_way.values(), timeout=1)
        await http.close()

    def _end(self, endpoint: str, task: asyncio.Task[bool]) -> None:
        """After a failure of ours, the lease runs out, and the batch is sent again."""
        del self._under_way[endpoint]
        if task.cancelled() or isinstance(error := task.exception(), Refusal):
            return
        if error:
            log.error("A batch of the outbox failed", extra=logs.fault(error, endpoint=endpoint))
        elif task.result():
            self._has_more.set()


async def send_batch(endpoint: Endpoint) -> bool:
    """To a leased endpoint. True if it may have more that is due."""
    batch = await in_thread(_BATCHES[endpoint.kind], endpoint, clock.now())
    unsent, until = deque(batch.due), time.monotonic() + BATCH_SECONDS
    errors: dict[Due, str] = {}

    async def send_in_turn() -> None:
        while unsent and time.monotonic() < until and not batch.is_cut_short:
            due = unsent.popleft()
            errors[due] = await batch.send(due)

    await asyncio.gather(batch.probe(), *(send_in_turn() for _ in range(min(batch.at_once, len(unsent)))))
    for _ in range(RECORDING_TRIES):  # a moment's trouble with the database need not cost the whole lease
        with suppress(Refusal):
            await in_thread(outbox.record, batch, errors, clock.now())
            break
        await asyncio.sleep(POLL_SECONDS)
    return len(batch.due) == outbox.BATCH_SIZE


def _due(under_way: list[str], now: datetime) -> list[Endpoint]:
    heartbeat.beat()
    restores.require_intact()  # after a restore, the calls that are in doubt must be marked before any is sent
    wallet_debits.abandon_stale(now)
    publishing.catch_up(now)
    return outbox.lease_due(now, but=under_way)
