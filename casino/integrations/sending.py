"""Sending the outbox's batches. Each endpoint has its own connections, so a slow or dead one holds up no other."""

import asyncio
import logging
import os
import ssl
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

import aiohttp
from django.conf import settings
from django.utils import timezone
from standardwebhooks import Webhook

from casino.celery import POLL_SECONDS
from casino.core import heartbeat, logs
from casino.core.refusals import Refusal
from casino.core.threads import in_thread
from casino.integrations import feed, outbox
from casino.integrations.outbox import Batch, Message

log = logging.getLogger(__name__)

AT_ONCE = 16  # requests to one endpoint
TIMEOUT_SECONDS = 10
BATCH_SECONDS = 5  # after which the rest is left for the next batch. With the timeout, it fits into a lease
MOST_ANSWER_BYTES = 16 * 1024


class Sender:
    """What it has under way outlasts one call of `serve`, so that no call has to wait for a slow endpoint."""

    def __init__(self) -> None:
        self._under_way: dict[str, asyncio.Task[None]] = {}
        self._http: aiohttp.ClientSession | None = None

    async def serve(self, should_go_on: Callable[[], bool]) -> None:
        while should_go_on():
            try:
                for batch in await in_thread(_due, list(self._under_way), timezone.now()):
                    self._under_way[batch.endpoint.pk] = task = asyncio.create_task(self._send_batch(batch))
                    task.add_done_callback(partial(self._end, batch.endpoint.pk))
            except Refusal as failure:
                log.warning("The outbox is held up, and will be tried again. %s", failure.detail)
            await asyncio.sleep(POLL_SECONDS)

    async def close(self) -> None:
        """After a moment for the answers that are on their way."""
        if self._under_way:
            await asyncio.wait(self._under_way.values(), timeout=1)
        if self._http:
            await self._http.close()

    def _end(self, brand: str, task: asyncio.Task[None]) -> None:
        """After a failure of ours, the lease runs out, and the batch is sent again."""
        del self._under_way[brand]
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, Refusal):
            log.error("A batch of webhooks failed", extra=logs.fault(error, brand=brand))

    async def _send_batch(self, batch: Batch) -> None:
        unsent, signers = deque(batch.messages), list(map(Webhook, batch.secrets))
        errors: dict[Message, str] = {}
        until = time.monotonic() + BATCH_SECONDS

        async def send_in_turn() -> None:
            while unsent and time.monotonic() < until:
                message = unsent.popleft()
                errors[message] = await self._post(batch.endpoint.url, message, signers)

        await asyncio.gather(*(send_in_turn() for _ in range(min(AT_ONCE, len(unsent)))))
        await in_thread(outbox.record, batch, errors, timezone.now())

    async def _post(self, url: str, message: Message, signers: list[Webhook]) -> str:
        """What went wrong, if anything."""
        now, key = timezone.now(), str(message.id)
        headers = {
            "webhook-id": key,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signer.sign(key, now, message.body) for signer in signers),
        }
        try:
            async with self._session().post(url, data=message.body, headers=headers, allow_redirects=False) as answer:
                with suppress(aiohttp.ClientError, TimeoutError):  # only so that the connection can be used again
                    await answer.content.read(MOST_ANSWER_BYTES)
                return "" if 200 <= answer.status < 300 else _in_words(answer.status)
        except TimeoutError:
            return f"No answer within {TIMEOUT_SECONDS} seconds."
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return _cause_of(error)

    def _session(self) -> aiohttp.ClientSession:
        self._http = self._http or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
            headers={"Content-Type": "application/json", "User-Agent": settings.PRODUCT},
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        )
        return self._http


def _due(under_way: list[str], now: datetime) -> list[Batch]:
    heartbeat.beat()
    feed.number_new_items(now)
    return outbox.lease_due(now, but=under_way)


def _in_words(status: int) -> str:
    return f"It answered {status}" + (", and redirects are not followed." if 300 <= status < 400 else ".")


def _cause_of(error: Exception) -> str:
    """In our own words, since the library's can quote the URL or the answer."""
    if isinstance(error, ssl.SSLError | ssl.CertificateError):
        return "Its certificate was not accepted, or TLS failed."
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "Its host was not found."
    if isinstance(error, OSError) and error.errno:
        return f"{os.strerror(error.errno)}."
    return "The connection was cut, or the answer was not HTTP."
