"""The /metrics endpoint for Prometheus. The figures cover the whole system, so any web process can be scraped."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import accumulate

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from casino.api import health, problems
from casino.api.request_parsing import bearer_token
from casino.core import clock, heartbeat, timings
from casino.core.failures import refusal_for
from casino.core.refusals import Unauthenticated
from casino.integrations import outbox, publishing
from casino.integrations.endpoints import roles_needed
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.wallets import debts
from casino.players.models import DEFAULT_BRAND, Brand, Scope
from casino.players.operator_keys import find_operator_key, require_scope
from games.rounds.models import SOLO, OpenRound
from games.rounds.queries import STALLED, all_open_rounds
from games.tables.queries import stalled
from ledger.currencies import COIN
from verification import continuous_audit, finding_store, overdue
from verification.archiving import months, status
from verification.models import Checkpoint, GameCounter

_COUNTERS = {
    "rounds": "rounds",
    "coins_staked": "staked",
    "coins_paid": "paid",
    "free_rounds": "free_rounds",
    "free_rounds_paid": "free_paid",
}


def scrape(request: HttpRequest) -> HttpResponse:
    try:
        token = bearer_token(request)
        if not secrets.compare_digest(token.encode(), settings.METRICS_TOKEN.encode()):
            if not (key := find_operator_key(token, clock.now())):
                raise Unauthenticated("This is neither CASINO_METRICS_TOKEN nor an operator key.")
            require_scope(key, Scope.METRICS)
        return HttpResponse(generate_latest(_System()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
    except Exception as error:
        if refusal := refusal_for(error):
            return problems.respond(refusal)
        raise


class _System(Collector):
    def collect(self) -> Iterator[Metric]:
        now = clock.now()
        timings.send()
        yield _gauge("ready", "Whether /readyz answers 200.", health.why_not_ready() is None)
        yield from _play(now)
        yield from _audit(now)
        yield from _outbox(now)
        yield from _storage(now)
        yield _histogram("request", "To answer a request.", ["method", "route", "status"])
        yield _histogram("round", "From a solo bet to its first draw.", ["game"])
        roles = roles_needed()
        alive = heartbeat.alive(roles) or dict.fromkeys(roles, 0)
        yield _by("processes", "Heard from in the last 15 seconds.", "role", alive)


def _play(now: datetime) -> Iterator[Metric]:
    totals = list(GameCounter.objects.all())
    for name, column in _COUNTERS.items():
        labels = ["game", "brand", "currency"]
        counter = CounterMetricFamily(f"casino_{name}", "Of settled rounds, once audited.", labels=labels)
        for row in totals:
            total, book = getattr(row, column), [row.brand, row.currency]
            if total or not name.startswith("free"):
                counter.add_metric([row.game] if book == [DEFAULT_BRAND, COIN] else [row.game, *book], float(total))
        yield counter
    due = OpenRound.objects.filter(SOLO, due_at__lte=now).aggregate(rounds=Count("*"), oldest=Min("due_at"))
    yield _gauge("backlog_rounds", "Waiting for a worker.", due["rounds"])
    yield _gauge("backlog_age_seconds", "How long the oldest has waited.", timings.age(due["oldest"], now))
    yield _gauge("rounds_set_aside", "Waiting to be tried again.", all_open_rounds().filter(failures__gt=0).count())
    yield _gauge("tables_stalled", "Over ten seconds late.", len(stalled(now - STALLED)))


def _audit(now: datetime) -> Iterator[Metric]:
    backlog = continuous_audit.backlog()
    signed_at = Checkpoint.objects.order_by("number").values_list("signed_at", flat=True)
    yield _gauge("audit_backlog_rows", f"Not yet audited, counted up to {continuous_audit.MOST_COUNTED}.", backlog.rows)
    yield _gauge("audit_backlog_age_seconds", "How long the oldest has waited.", timings.age(backlog.oldest, now))
    yield _gauge("checkpoint_age_seconds", "Since the last was signed.", timings.age(signed_at.last(), now))
    yield _gauge("full_audit_age_seconds", "Since the last one finished.", overdue.seconds_since_last_full_audit(now))
    yield _by(
        "findings", f"By status, counted up to {finding_store.MOST_COUNTED}.", "status", finding_store.count_by_status()
    )


def _storage(now: datetime) -> Iterator[Metric]:
    month = months.under_way()
    yield _gauge("database_bytes", "The database's size on disk.", status.database_bytes())
    age = timings.age(month.started_at if month else None, now)
    yield _gauge("archive_age_seconds", "How long the month that is being archived has taken so far.", age)


def _outbox(now: datetime) -> Iterator[Metric]:
    with suppress(DatabaseError):  # A database that cannot be written to can still be reported on.
        publishing.catch_up(now)  # or what is waiting would be missed while every worker is down
    for kind, name in ((EndpointKind.WEBHOOK, "webhooks"), (EndpointKind.WALLET, "wallet_calls")):
        endpoints = list(Endpoint.in_use.filter(kind=kind))
        backlogs = {endpoint.brand_id: backlog for endpoint, backlog in outbox.backlogs(endpoints).items()}
        waiting = {brand: each.waiting for brand, each in backlogs.items()}
        ages = {brand: timings.age(each.oldest, now) for brand, each in backlogs.items()}
        yield _by(f"{name}_waiting", f"Not yet taken, counted up to {outbox.MOST_COUNTED}.", "brand", waiting)
        yield _by(f"{name}_age_seconds", "How long the oldest has waited.", "brand", ages)
    down = dict(Brand.objects.filter(has_wallet=True).values_list("slug", "wallet_down_since"))
    yield _by("wallet_up", "Whether its bets are taken.", "brand", {slug: not since for slug, since in down.items()})
    owed = GaugeMetricFamily("casino_wallet_owed", "Wins not yet taken.", labels=["brand", "currency"])
    for book, amount in debts.owed().items():
        owed.add_metric([book.brand, book.currency.code], amount)
    yield owed


def _gauge(name: str, description: str, value: float) -> Metric:
    return GaugeMetricFamily(f"casino_{name}", description, value)


def _by(name: str, description: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"casino_{name}", description, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _histogram(name: str, description: str, labels: list[str]) -> Metric:
    histogram = HistogramMetricFamily(f"casino_{name}_seconds", description, labels=labels)
    ends = [*timings.BUCKETS, "+Inf"]
    for values, parts in timings.read(name).items():
        counts = accumulate(parts.get(str(index), 0) for index in range(len(ends)))
        histogram.add_metric(values.split(), list(zip(map(str, ends), counts, strict=True)), parts.get("sum", 0))
    return histogram
