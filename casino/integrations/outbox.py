"""The outbox's rows: which endpoint to serve next, what to send it, and what to do about its answers.

One worker at a time has an endpoint, on a lease. No lock or connection is held while it waits for answers, and if it
dies, what it had is sent again.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import Count, F, Min

from casino.core.sql import Statement, nothing, recordset, run, send, text_array
from casino.integrations import endpoints, items
from casino.integrations.models import Delivery, Endpoint

BATCH_SIZE = 500
PROBE_SIZE = 16  # for an endpoint that took nothing of its last batch, however much is waiting
LEASE = timedelta(seconds=20)
FIRST_RETRY = timedelta(seconds=1)
SLOWEST_RETRY = timedelta(minutes=10)
SLOWEST_PROBE = timedelta(seconds=5)
MOST_COUNTED = 100_000

_LEASE = """
    UPDATE integrations_endpoint SET due_at = $2 WHERE brand_id = ANY(ARRAY(
        SELECT brand_id FROM integrations_endpoint endpoint
        WHERE url <> '' AND due_at <= $1 AND brand_id <> ALL($3::text[])
            AND (SELECT min(due_at) FROM integrations_delivery WHERE endpoint_id = endpoint.brand_id) <= $1
        FOR NO KEY UPDATE SKIP LOCKED
    )) RETURNING brand_id
"""
_DUE = """
    SELECT id, type, subject, attempts FROM integrations_delivery
    WHERE endpoint_id = $1 AND due_at <= $2 ORDER BY due_at, number LIMIT $3
"""
# An endpoint that only refuses some items must not have those keep the new ones from it.
_PROBE = f"""
    ({_DUE}) UNION (
        SELECT id, type, subject, attempts FROM integrations_delivery
        WHERE endpoint_id = $1 AND attempts = 0 ORDER BY number DESC LIMIT $3
    )
"""
_DELIVERED = "DELETE FROM integrations_delivery WHERE id = ANY($1::bigint[])"
_FAILED = """
    UPDATE integrations_delivery delivery
    SET attempts = delivery.attempts + 1, due_at = failed.due_at, last_error = failed.last_error
    FROM json_populate_recordset(NULL::integrations_delivery, $2) AS failed
    WHERE delivery.id = ANY($1::bigint[]) AND delivery.id = failed.id
"""


@dataclass(frozen=True, slots=True)
class Message:
    delivery: int
    id: UUID
    body: bytes
    attempts: int


@dataclass(frozen=True, slots=True)
class Batch:
    endpoint: Endpoint
    secrets: list[str] = field(repr=False)
    messages: list[Message]


@dataclass(frozen=True, slots=True)
class Backlog:
    waiting: int  # counted up to MOST_COUNTED
    failed: int
    oldest: datetime | None


def lease_due(now: datetime, but: Collection[str] = ()) -> list[Batch]:
    """A batch for each endpoint that has something due."""
    if not (leased := [row[0] for row in run(_LEASE, now, now + LEASE, text_array(but))]):
        return []
    return [_batch(endpoint, now) for endpoint in Endpoint.objects.filter(brand__in=leased)]


def record(batch: Batch, errors: Mapping[Message, str], now: datetime) -> None:
    """`errors` has each message that was sent, with "" for one that was taken. It ends the lease."""
    taken, endpoint = [each.delivery for each, error in errors.items() if not error], batch.endpoint
    failed = [
        {"id": each.delivery, "due_at": now + _backoff(each.attempts, SLOWEST_RETRY), "last_error": error}
        for each, error in errors.items()
        if error
    ]
    health: dict[str, object] = {"due_at": now}
    if failed:
        health["last_error"] = failed[-1]["last_error"]
    if taken:
        health |= {"failures": 0, "failing_since": None}
        health |= {"delivered": F("delivered") + len(taken), "last_delivered_at": now}
    elif failed:
        health |= {"failures": endpoint.failures + 1, "failing_since": endpoint.failing_since or now}
        health["due_at"] = now + _backoff(endpoint.failures, SLOWEST_PROBE)
    with transaction.atomic():
        Endpoint.objects.filter(pk=endpoint.pk).update(**health)
        send(
            Statement(_DELIVERED, taken, then=nothing),
            Statement(_FAILED, [each["id"] for each in failed], recordset(failed), then=nothing),
        )


def backlog(endpoint: Endpoint) -> Backlog:
    waiting = endpoint.deliveries.order_by("due_at")[:MOST_COUNTED].aggregate(
        count=Count("*"), oldest=Min("created_at")
    )
    failed = endpoint.deliveries.filter(attempts__gt=0).aggregate(count=Count("*"), oldest=Min("created_at"))
    oldest = min(filter(None, (waiting["oldest"], failed["oldest"])), default=None)
    return Backlog(waiting["count"], failed["count"], oldest)


def _batch(endpoint: Endpoint, now: datetime) -> Batch:
    due = (
        run(_PROBE, endpoint.pk, now, PROBE_SIZE // 2) if endpoint.failures else run(_DUE, endpoint.pk, now, BATCH_SIZE)
    )
    shown = items.render([row[1:3] for row in due])
    messages = [
        Message(key, subject, msgspec.json.encode(shown[subject]), attempts)
        for key, _, subject, attempts in due
        if subject in shown
    ]
    if lost := [key for key, _, subject, _ in due if subject not in shown]:  # a deleted row, which the audit names
        Delivery.objects.filter(id__in=lost).update(due_at=now + SLOWEST_RETRY)
    return Batch(endpoint, endpoints.signing_secrets(endpoint, now), messages)


def _backoff(failures_before: int, slowest: timedelta) -> timedelta:
    delay: timedelta = FIRST_RETRY * 2 ** min(failures_before, 20)
    return min(delay, slowest)
