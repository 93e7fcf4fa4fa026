"""The outbox's batches of webhooks, signed as Standard Webhooks has it."""

from datetime import datetime, timedelta

import msgspec
from django.utils import timezone
from standardwebhooks import Webhook

from casino.core import http
from casino.integrations import endpoints, items
from casino.integrations.models import Endpoint
from casino.integrations.outbox import Batch, Due

TIMEOUT_SECONDS = 10


class WebhookBatch(Batch):
    at_once = 16
    slowest_retry = timedelta(minutes=10)
    longest_pause = timedelta(seconds=5)

    def __init__(self, endpoint: Endpoint, now: datetime) -> None:
        super().__init__(endpoint, now)
        self._items = items.render([(each.type, each.subject) for each in self.due])
        old = [endpoint.old_secret] if endpoint.old_secret and endpoint.overlaps(now) else []
        self._signers = [Webhook(endpoints.for_checking(endpoint, each)) for each in (endpoint.secret, *old)]

    async def send(self, due: Due) -> str:
        if due.subject not in self._items:
            return "What it reports is missing from the database. Run `casino audit`."
        now, key, body = timezone.now(), str(due.subject), msgspec.json.encode(self._items[due.subject])
        headers = {
            "webhook-id": key,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signer.sign(key, now, body) for signer in self._signers),
        }
        reply = await http.post(self.endpoint.url, body, headers, TIMEOUT_SECONDS)
        return "" if 200 <= reply.status < 300 else reply.in_words
