"""Sending the outbox's batches, from an event loop in a thread of its own.

Each endpoint is served by its own coroutine and connections, so a slow or dead endpoint holds up no other.
"""

import asyncio
import logging
import threading
import time
from collections import deque
from contextlib import suppress
from functools import cache

from casino.core import clock, http
from casino.core.refusals import Refusal
from casino.core.threads import in_thread
from casino.integrations import outbox
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.outbox import Batch, Due
from casino.integrations.wallets.debt_batch import WalletBatch
from casino.integrations.webhooks import WebhookBatch
from games.seeds import restores

log = logging.getLogger(__name__)

BATCH_SECONDS = 5  # The rest is then left for the next batch. This and one request's timeout fit into a lease.
RECORDING_TRIES = 10
RECORDING_PAUSE_SECONDS = 0.25
STOP_SECONDS = 1

_BATCHES: dict[str, type[Batch]] = {EndpointKind.WEBHOOK: WebhookBatch, EndpointKind.WALLET: WalletBatch}

_starting = threading.Lock()


def start(endpoint_id: str) -> None:
    """Begin to serve an endpoint in the background, and return at once."""
    with _starting:
        asyncio.run_coroutine_threadsafe(serve(endpoint_id), _event_loop())


def stop() -> None:
    """Wait a moment for the answers that are on their way, and close the connections."""
    if _event_loop.cache_info().currsize:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(_close(), _event_loop()).result(2 * STOP_SECONDS)


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="outbox", daemon=True).start()
    return loop


async def _close() -> None:
    if under_way := asyncio.all_tasks() - {asyncio.current_task()}:
        _, unfinished = await asyncio.wait(under_way, timeout=STOP_SECONDS)
        for task in unfinished:
            task.cancel()
    await http.close()


async def serve(endpoint_id: str) -> None:
    """Lease an endpoint and send it batches, for as long as they are full. Do nothing if another worker has it.

    After a failure of ours the lease runs out, and the batch is sent again.
    """
    try:
        while (endpoint := await in_thread(_lease, endpoint_id)) and await _send_batch(endpoint):
            pass
    except Refusal as refusal:
        log.warning("The outbox is held up, and will be tried again. %s", refusal.detail)
    except Exception as error:
        log.error("A batch of the outbox failed", exc_info=error, extra={"facts": {"endpoint": endpoint_id}})


def _lease(endpoint_id: str) -> Endpoint | None:
    restores.require_intact()  # After a restore, the calls that are in doubt must be marked before any is sent.
    return outbox.lease(endpoint_id, clock.now())


async def _send_batch(endpoint: Endpoint) -> bool:
    """Send one batch to a leased endpoint and record the answers. Return whether the batch was full."""
    batch = await in_thread(_BATCHES[endpoint.kind], endpoint, clock.now())
    unsent, until = deque(batch.due), time.monotonic() + BATCH_SECONDS
    errors: dict[Due, str] = {}

    async def send_in_turn() -> None:
        while unsent and time.monotonic() < until and not batch.is_cut_short:
            due = unsent.popleft()
            errors[due] = await batch.send(due)

    await asyncio.gather(batch.probe(), *(send_in_turn() for _ in range(min(batch.at_once, len(unsent)))))
    for _ in range(RECORDING_TRIES):  # A moment's trouble with the database need not cost the whole lease.
        with suppress(Refusal):
            await in_thread(outbox.record, batch, errors, clock.now())
            break
        await asyncio.sleep(RECORDING_PAUSE_SECONDS)
    return len(batch.due) == outbox.BATCH_SIZE
