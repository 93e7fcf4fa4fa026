"""The outbox's rows: which endpoint to serve next, what is due for it, and what to do about its answers.

One worker at a time has an endpoint, on a lease. No lock or connection is held while it waits for answers, and if it
dies, what it had is sent again.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar
from uuid import UUID

from django.db import transaction
from django.db.models import F

from casino.core.sql import Statement, nothing, recordset, run, send, text_array
from casino.integrations.models import Endpoint

BATCH_SIZE = 500
PROBE_SIZE = 16  # for an endpoint that took nothing of its last batch, however much is waiting
# Each is longer than a batch and its last request can take.
WEBHOOK_LEASE = timedelta(seconds=30)
WALLET_LEASE = timedelta(seconds=20)
FIRST_RETRY = timedelta(seconds=1)
MOST_COUNTED = 100_000
SUBJECT_MISSING = "What it reports is missing from the database. Run `casino audit`."

_LEASE = """
    UPDATE integrations_endpoint SET due_at = CASE kind WHEN 'wallet' THEN $3::timestamptz ELSE $4::timestamptz END
    WHERE id = ANY(ARRAY(
        SELECT id FROM integrations_endpoint endpoint
        WHERE url <> '' AND gone_since IS NULL AND greatest(due_at, paused_until) <= $1 AND id <> ALL($2::text[]) AND (
            (SELECT min(due_at) FROM integrations_delivery WHERE endpoint_id = endpoint.id) <= $1
            OR kind = 'wallet' AND (
                needs_probe OR old_secret_until <= $1
                OR (SELECT wallet_down_since FROM players_brand WHERE slug = brand_id) IS NOT NULL
            )
        ) FOR NO KEY UPDATE SKIP LOCKED
    )) RETURNING id
"""
_DUE = """
    SELECT id, type, subject, attempts FROM integrations_delivery
    WHERE endpoint_id = $1 AND due_at <= $2 ORDER BY due_at, id LIMIT $3
"""
# An endpoint that only refuses some items must not have those keep the new ones from it.
_PROBE = f"""
    ({_DUE}) UNION (
        SELECT id, type, subject, attempts FROM integrations_delivery
        WHERE endpoint_id = $1 AND attempts = 0 ORDER BY id DESC LIMIT $3
    )
"""
_DELIVERED = "DELETE FROM integrations_delivery WHERE id = ANY($1::bigint[])"
_FAILED = """
    UPDATE integrations_delivery delivery
    SET attempts = delivery.attempts + 1, due_at = failed.due_at, last_error = failed.last_error
    FROM json_populate_recordset(NULL::integrations_delivery, $2) AS failed
    WHERE delivery.id = ANY($1::bigint[]) AND delivery.id = failed.id
"""
# The oldest delivery has either failed, or is among the first that are due.
_BACKLOGS = """
    SELECT endpoint, waiting.count, failed.count, least(waiting.oldest, failed.oldest)
    FROM unnest($1::text[]) AS endpoint, LATERAL (
        SELECT count(*), min(created_at) AS oldest FROM (
            SELECT created_at FROM integrations_delivery WHERE endpoint_id = endpoint ORDER BY due_at LIMIT $2
        ) AS first_due
    ) AS waiting, LATERAL (
        SELECT count(*), min(created_at) AS oldest FROM (
            SELECT created_at FROM integrations_delivery WHERE endpoint_id = endpoint AND attempts > 0
            ORDER BY attempts DESC LIMIT $2
        ) AS most_tried
    ) AS failed
"""


@dataclass(frozen=True, slots=True)
class Due:
    """A delivery."""

    id: int
    type: str
    subject: UUID
    attempts: int


class Batch(ABC):
    """What is due for a leased endpoint. Making one reads all that sending it needs."""

    at_once: ClassVar[int]
    slowest_retry: ClassVar[timedelta]  # of one delivery
    longest_pause: ClassVar[timedelta]  # of the endpoint, after it took nothing
    jitter: ClassVar[float] = 0  # the largest share by which a wait is lengthened at random

    def __init__(self, endpoint: Endpoint, now: datetime) -> None:
        sql, size = (_PROBE, PROBE_SIZE // 2) if endpoint.failures else (_DUE, BATCH_SIZE)
        self.endpoint, self.due = endpoint, [Due(*row) for row in run(sql, endpoint.pk, now, size)]
        self.least_waits: dict[Due, timedelta] = {}  # how long the endpoint has asked that a delivery's retry wait

    @property
    def is_cut_short(self) -> bool:
        """Return whether the endpoint has asked to be sent no more of this batch."""
        return False

    def wait_before_retry(self, due: Due) -> timedelta:
        wait = max(_backoff(due.attempts, self.slowest_retry), self.least_waits.get(due, timedelta()))
        return wait * random.uniform(1, 1 + self.jitter)

    @abstractmethod
    async def send(self, due: Due) -> str:
        """What went wrong, if anything."""

    async def probe(self) -> None:  # noqa: B027
        """It runs while the batch is sent."""

    def record_more(self, taken: Collection[Due], now: datetime) -> None:  # noqa: B027
        """In the transaction that deletes the deliveries that were taken, before it does."""


@dataclass(frozen=True, slots=True)
class Backlog:
    """Both counts stop at `MOST_COUNTED`."""

    waiting: int
    failed: int
    oldest: datetime | None


def lease_due(now: datetime, but: Collection[str] = ()) -> list[Endpoint]:
    """Lease the endpoints that have something due, and the wallets that need a probe."""
    leased = [row[0] for row in run(_LEASE, now, text_array(but), now + WALLET_LEASE, now + WEBHOOK_LEASE)]
    return list(Endpoint.objects.filter(id__in=leased).select_related("brand")) if leased else []


def record(batch: Batch, errors: Mapping[Due, str], now: datetime) -> None:
    """`errors` has each delivery that was sent, with "" for one that was taken. It ends the lease."""
    taken, endpoint = [each for each, error in errors.items() if not error], batch.endpoint
    failed = [
        {"id": each.id, "due_at": now + batch.wait_before_retry(each), "last_error": error}
        for each, error in errors.items()
        if error
    ]
    health: dict[str, object] = {"due_at": now if taken else now + _backoff(endpoint.failures, batch.longest_pause)}
    if failed:
        health["last_error"] = failed[-1]["last_error"]
    if taken:
        health |= {"failures": 0, "failing_since": None}
        health |= {"delivered": F("delivered") + len(taken), "last_delivered_at": now}
    elif failed:
        health |= {"failures": endpoint.failures + 1, "failing_since": endpoint.failing_since or now}
    with transaction.atomic():
        Endpoint.objects.filter(pk=endpoint.pk).update(**health)
        batch.record_more(taken, now)
        send(
            Statement(_DELIVERED, [each.id for each in taken], then=nothing),
            Statement(_FAILED, [each["id"] for each in failed], recordset(failed), then=nothing),
        )


def backlogs(endpoints: Collection[Endpoint]) -> dict[Endpoint, Backlog]:
    """Return what each endpoint has yet to take, in one statement however many endpoints there are."""
    rows = run(_BACKLOGS, text_array(each.pk for each in endpoints), MOST_COUNTED)
    found = {key: Backlog(*figures) for key, *figures in rows}
    return {each: found[each.pk] for each in endpoints}


def backlog(endpoint: Endpoint) -> Backlog:
    return backlogs([endpoint])[endpoint]


def _backoff(failures_before: int, slowest: timedelta) -> timedelta:
    delay: timedelta = FIRST_RETRY * 2 ** min(failures_before, 20)
    return min(delay, slowest)
