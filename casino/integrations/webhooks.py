"""The outbox's batches of webhooks, signed and delivered as the Standard Webhooks specification advises."""

from collections.abc import Collection
from datetime import datetime, timedelta
from http import HTTPStatus

import msgspec
from standardwebhooks import Webhook

from casino.core import clock, http
from casino.integrations import endpoints, items
from casino.integrations.models import Endpoint
from casino.integrations.outbox import SUBJECT_MISSING, Batch, Due

TIMEOUT_SECONDS = 15
LONGEST_RETRY_AFTER = timedelta(days=1)
OVERLOAD_PAUSE = timedelta(seconds=1)  # for an overloaded endpoint that does not say how long to wait

_OVERLOADED = (
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


class WebhookBatch(Batch):
    at_once = 16
    slowest_retry = timedelta(minutes=10)
    longest_pause = timedelta(seconds=5)
    jitter = 0.25

    def __init__(self, endpoint: Endpoint, now: datetime) -> None:
        super().__init__(endpoint, now)
        self._items = items.render([(each.type, each.subject) for each in self.due])
        old = [endpoint.old_secret] if endpoint.old_secret and endpoint.overlaps(now) else []
        self._signers = [Webhook(endpoints.for_checking(endpoint, each)) for each in (endpoint.secret, *old)]
        self._is_gone, self._pause = False, timedelta()

    @property
    def is_cut_short(self) -> bool:
        return self._is_gone or bool(self._pause)

    async def send(self, due: Due) -> str:
        if not (item := self._items.get(due.subject)):
            return SUBJECT_MISSING
        now, key = clock.now(), str(due.subject)
        body = msgspec.json.encode(msgspec.to_builtins(item) | {"timestamp": item.created_at})
        headers = {
            "webhook-id": key,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signer.sign(key, now, body) for signer in self._signers),
        }
        reply = await http.post(self.endpoint.url, body, headers, TIMEOUT_SECONDS)
        if 200 <= reply.status < 300:
            return ""
        asked_wait = timedelta(seconds=min(reply.retry_after_seconds, LONGEST_RETRY_AFTER.total_seconds()))
        self.least_waits[due] = asked_wait
        if reply.status in _OVERLOADED:
            self._pause = max(self._pause, asked_wait, OVERLOAD_PAUSE)
        self._is_gone |= reply.status == HTTPStatus.GONE
        return reply.in_words

    def record_more(self, taken: Collection[Due], now: datetime) -> None:
        # If staff have changed the URL meanwhile, the old URL's answers must not hold back the new one.
        endpoint = Endpoint.objects.filter(pk=self.endpoint.pk, url=self.endpoint.url)
        if self._is_gone:
            endpoint.update(gone_since=now)
        elif self._pause:
            endpoint.update(paused_until=now + self._pause)
