"""The outbox's rows: which endpoint to serve next, what is due for it, and what to do about its answers.

One worker at a time has an endpoint, on a lease. The worker holds no lock or connection while it waits for answers. If
it dies, its batch is sent again.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar
from uuid import UUID

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from casino.core import leases
from casino.core.database import bounded_transaction, query
from casino.integrations.models import Delivery, Endpoint, EndpointKind

BATCH_SIZE = 500
PROBE_SIZE = 16  # for an endpoint that took nothing of its last batch, however much is waiting
# Each lease is longer than a batch and its last request can take.
WEBHOOK_LEASE = timedelta(seconds=30)
WALLET_LEASE = timedelta(seconds=20)
FIRST_RETRY = timedelta(seconds=1)
MOST_COUNTED = 100_000
SUBJECT_MISSING = "What it reports is missing from the database. Run `casino audit`."

_DUE = """
    SELECT id, type, subject, attempts FROM integrations_delivery
    WHERE endpoint_id = %(endpoint)s AND due_at <= %(now)s ORDER BY due_at, id LIMIT %(size)s
"""
# The newest deliveries are tried too, so that items which an endpoint always refuses cannot keep the others from it.
_PROBE = f"""
    ({_DUE}) UNION (
        SELECT id, type, subject, attempts FROM integrations_delivery
        WHERE endpoint_id = %(endpoint)s AND attempts = 0 ORDER BY id DESC LIMIT %(size)s
    )
"""
_FAILED = """
    UPDATE integrations_delivery delivery
    SET attempts = delivery.attempts + 1, due_at = failed.due_at, last_error = failed.last_error
    FROM unnest(%(ids)s::bigint[], %(due_at)s::timestamptz[], %(errors)s::text[]) AS failed (id, due_at, last_error)
    WHERE delivery.id = ANY(%(ids)s::bigint[]) AND delivery.id = failed.id
"""
# The oldest delivery has either failed, or is among the first that are due.
_BACKLOGS = """
    SELECT endpoint, waiting.count, failed.count, least(waiting.oldest, failed.oldest)
    FROM unnest(%(endpoints)s::text[]) AS endpoint, LATERAL (
        SELECT count(*), min(created_at) AS oldest FROM (
            SELECT created_at FROM integrations_delivery WHERE endpoint_id = endpoint ORDER BY due_at LIMIT %(most)s
        ) AS first_due
    ) AS waiting, LATERAL (
        SELECT count(*), min(created_at) AS oldest FROM (
            SELECT created_at FROM integrations_delivery WHERE endpoint_id = endpoint AND attempts > 0
            ORDER BY attempts DESC LIMIT %(most)s
        ) AS most_tried
    ) AS failed
"""


@dataclass(frozen=True, slots=True)
class Due:
    """A delivery that is due."""

    id: int
    type: str
    subject: UUID
    attempts: int


class Batch(ABC):
    """The deliveries that are due for a leased endpoint. Making a batch reads everything needed to send it."""

    at_once: ClassVar[int]
    slowest_retry: ClassVar[timedelta]  # of one delivery
    longest_pause: ClassVar[timedelta]  # of the endpoint, after it took nothing
    jitter: ClassVar[float] = 0  # the largest share by which a wait is lengthened at random

    def __init__(self, endpoint: Endpoint, now: datetime) -> None:
        sql, size = (_PROBE, PROBE_SIZE // 2) if endpoint.failures else (_DUE, BATCH_SIZE)
        with bounded_transaction():
            rows = query(sql, {"endpoint": endpoint.pk, "now": now, "size": size})
        self.endpoint, self.due = endpoint, [Due(*row) for row in rows]
        self.least_waits: dict[Due, timedelta] = {}  # how long the endpoint has asked that a delivery's retry wait

    @property
    def is_cut_short(self) -> bool:
        """Return whether the endpoint has asked to be sent no more of this batch."""
        return False

    def wait_before_retry(self, due: Due) -> timedelta:
        """Return how long a delivery that has just failed waits before it is tried again."""
        wait = max(_backoff(due.attempts, self.slowest_retry), self.least_waits.get(due, timedelta()))
        return wait * random.uniform(1, 1 + self.jitter)

    @abstractmethod
    async def send(self, due: Due) -> str:
        """Send one delivery. Return what went wrong, or an empty string if the endpoint took it."""

    async def probe(self) -> None:  # noqa: B027
        """Test the endpoint's health, while the batch is being sent."""

    def record_more(self, taken: Collection[Due], now: datetime) -> None:  # noqa: B027
        """Record what else the answers mean. This runs in the transaction that then deletes the taken deliveries."""


@dataclass(frozen=True, slots=True)
class Backlog:
    """What an endpoint has yet to take. Both counts stop at `MOST_COUNTED`."""

    waiting: int
    failed: int
    oldest: datetime | None


def due_endpoints(now: datetime) -> list[str]:
    """Return the ids of the endpoints that need a batch and that no worker has leased."""
    return list(leases.available(_needing_a_batch(now), now).values_list("id", flat=True))


def lease(endpoint_id: str, now: datetime) -> Endpoint | None:
    """Lease an endpoint and return it. Return None if it needs no batch, or if another worker has it."""
    duration = WALLET_LEASE if endpoint_id.endswith(f"/{EndpointKind.WALLET}") else WEBHOOK_LEASE
    return leases.take(_needing_a_batch(now).filter(pk=endpoint_id).select_related("brand"), now + duration, now)


def _needing_a_batch(now: datetime) -> QuerySet[Endpoint]:
    """Select the endpoints that have a delivery due, and the wallets that need a probe, unless they are paused."""
    first_due_at = Delivery.objects.filter(endpoint=OuterRef("pk")).order_by("due_at").values("due_at")[:1]
    needs_probe = Q(needs_probe=True) | Q(old_secret_until__lte=now) | Q(brand__wallet_down_since__isnull=False)
    ready = Endpoint.in_use.filter(gone_since=None, due_at__lte=now).exclude(paused_until__gt=now)
    return ready.alias(first_due_at=Subquery(first_due_at)).filter(
        Q(first_due_at__lte=now) | Q(needs_probe, kind=EndpointKind.WALLET)
    )


def record(batch: Batch, errors: Mapping[Due, str], now: datetime) -> None:
    """Record a batch's answers and end its lease. `errors` has each delivery that was sent, with "" if taken."""
    endpoint, row = batch.endpoint, Endpoint.objects.filter(pk=batch.endpoint.pk)
    taken = [each for each, error in errors.items() if not error]
    failed = {each: error for each, error in errors.items() if error}
    health: dict[str, object] = {"due_at": now if taken else now + _backoff(endpoint.failures, batch.longest_pause)}
    if failed:
        health["last_error"] = list(failed.values())[-1]
    if taken:
        health |= {"failures": 0, "failing_since": None}
        health |= {"delivered": F("delivered") + len(taken), "last_delivered_at": now}
    elif failed:
        health |= {"failures": endpoint.failures + 1, "failing_since": endpoint.failing_since or now}
    with bounded_transaction():
        row.update(**health)
        leases.release(row)
        batch.record_more(taken, now)
        Delivery.objects.filter(id__in=[each.id for each in taken]).delete()
        if failed:
            due_at = [now + batch.wait_before_retry(each) for each in failed]
            query(_FAILED, {"ids": [each.id for each in failed], "due_at": due_at, "errors": list(failed.values())})


def backlogs(endpoints: Collection[Endpoint]) -> dict[Endpoint, Backlog]:
    """Return what each endpoint has yet to take, in one statement however many endpoints there are."""
    with bounded_transaction():
        rows = query(_BACKLOGS, {"endpoints": [each.pk for each in endpoints], "most": MOST_COUNTED})
    found = {key: Backlog(*figures) for key, *figures in rows}
    return {each: found[each.pk] for each in endpoints}


def backlog(endpoint: Endpoint) -> Backlog:
    """Return what one endpoint has yet to take."""
    return backlogs([endpoint])[endpoint]


def _backoff(failures_before: int, slowest: timedelta) -> timedelta:
    delay: timedelta = FIRST_RETRY * 2 ** min(failures_before, 20)
    return min(delay, slowest)
