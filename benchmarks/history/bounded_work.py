"""The pieces of work whose cost must not grow with history, and a way to count what each of them reads."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import islice
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from casino.api import metrics
from casino.celery import app
from casino.core.database import bounded_transaction
from casino.core.models import LogEntry, LogKind
from casino.players.brands import books_of
from casino.players.models import DEFAULT_BRAND
from games.rounds.models import RoundRow
from ledger.models import Transfer
from verification import audit, continuous_audit, key_ranges
from verification.checkpoints import receipts, report_checks, signed_totals
from verification.exports import selection, writer
from verification.models import AuditRun, GameDay, Watch
from verification.monitor import watches
from verification.reports import REPORTS, Query

# A million rounds leave too few signed totals to fill a slice, and slices must be of one size to be compared.
SHORTER_SLICES = {"signed totals": 200}

Work = Callable[[], object]

_READ_SO_FAR = """
    SELECT sum(pg_stat_get_tuples_returned(oid)), sum(pg_stat_get_blocks_fetched(oid)) FROM pg_class
    WHERE relnamespace = current_schema()::regnamespace
"""


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    rows: int  # rows that sequential scans read, and entries that index scans returned
    buffers: int  # pages of tables and indexes that were touched, whether or not they were in memory


def cost_of(work: Work) -> Cost:
    """Do the work and return its cost, from PostgreSQL's own counters. Nothing else may be using the database."""
    before, started = _read_so_far(), time.perf_counter()
    work()
    seconds, after = time.perf_counter() - started, _read_so_far()
    return Cost(seconds, after[0] - before[0], after[1] - before[1])


def samples(places: int) -> dict[str, list[Work]]:
    """Return each kind of work, to be done at this many places that are spread evenly from oldest to newest."""
    fractions = [place / (places - 1) for place in range(places)]
    work: dict[str, list[Work]] = {"audit: the first slice of a run": [partial(_slice, 0, total=0)]}
    for number, stage in enumerate(audit.STAGES):
        work[f"audit: {stage.name}"] = [partial(_slice, number, *_bounds(stage, each)) for each in fractions]
    work["audit: the last slice"] = [partial(_slice, len(audit.STAGES))]

    # A page begins in the older half of history, so that there are always enough later rounds to fill it.
    today, oldest = timezone.now().date(), GameDay.objects.earliest("day").day
    days = [oldest + (today - oldest) * each / 2 for each in fractions]
    newest = RoundRow.objects.filter(id__in=RoundRow.objects.order_by("-id")[:5000])
    busiest, *_, quietest = newest.values_list("player", flat=True).annotate(n=Count("*")).order_by("-n", "player")
    for name, player_id in {"a busy player": busiest, "a quiet player": quietest, "everyone": None}.items():
        work[f"export: a page for {name}"] = [partial(_export_a_page, player_id, day) for day in days]
    work["export: a page that passes over other brands"] = [
        partial(_export_a_page, None, day, frozenset(["another"])) for day in days
    ]
    firsts = [next(selection.pages_of_rounds(since=day))[:1] for day in days]
    work["a receipt"] = [partial(receipts.receipts, ids) for ids in firsts]
    work["a day's signed totals"] = [partial(signed_totals.proof_of, DEFAULT_BRAND, day) for day in days]
    work["the check of reports after a checkpoint"] = [lambda: list(report_checks.check_since(today - timedelta(1)))]
    work["a week's reports of games and large wins"] = [partial(_report, day) for day in days]
    real_rounds = list(RoundRow.objects.order_by("-id").values_list("id", flat=True)[: selection.PAGE])
    work["a batch of the continuous audit"] = [partial(_audit_again, real_rounds)]
    work["the audit worker's other jobs, with nothing to do"] = [_other_jobs]
    work["the return monitor's look at a game"] = [lambda: watches.assess(Watch.objects.earliest("id"))]
    work["/metrics"] = [lambda: list(metrics._System().collect())]
    return work


def _read_so_far() -> tuple[int, int]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_force_next_flush()")
        cursor.execute(_READ_SO_FAR)
        rows, buffers = cursor.fetchone()
    return int(rows), int(buffers)


def _bounds(stage: audit.Stage, fraction: float) -> tuple[str | None, str | None]:
    """Return the key after which a whole slice begins, this far through the stage, and the key at which it ends."""
    keys: Sequence[object] | QuerySet[Any, object]
    if isinstance(stage.keys, key_ranges.PrimaryKeys):
        keys = stage.keys.model._default_manager.order_by("pk").values_list("pk", flat=True)
        count = keys.count()
    else:
        count = len(keys := stage.keys.between(None, None, 1_000_000))
    if count < 2:
        return None, None
    size = min(stage.slice_size, SHORTER_SLICES.get(stage.name, count), count - 1)
    before = int((count - 1 - size) * fraction)
    return str(keys[before]), str(keys[before + size])


def _slice(stage: int, after: str | None = None, through: str | None = None, total: int = 1) -> None:
    """Find a slice's keys and check them, as a worker does. A run whose total is 0 first estimates its size."""
    audit.check_slice(audit.next_slice(AuditRun(stage=stage, after=after, through=through, total=total)))


def _audit_again(round_ids: list[UUID]) -> None:
    """Log these rounds and their transfers for the continuous audit, run it, and undo it all."""
    transfer_ids = Transfer.objects.filter(round__in=round_ids).values_list("id", flat=True)
    with bounded_transaction():
        for kind, ids in ((LogKind.ROUND, round_ids), (LogKind.TRANSFER, list(transfer_ids))):
            LogEntry.objects.create(
                logged_at=timezone.now(), is_published=True, kind=kind, subjects=list(map(str, ids))
            )
        continuous_audit.audit_batch(timezone.now())
        transaction.set_rollback(True)


def _other_jobs() -> None:
    app.loader.import_default_modules()
    for entry in app.conf.beat_schedule.values():
        app.tasks[entry["task"]].run()


def _export_a_page(player_id: UUID | None, since: date, brands: frozenset[str] | None = None) -> None:
    page = islice(selection.pages_of_rounds(player_id=player_id, since=since, brands=brands), 1)
    list(writer.export(page, timezone.now()))


def _report(first_day: date) -> None:
    query = Query(first_day, first_day + timedelta(days=6), books_of(frozenset([DEFAULT_BRAND]))[0])
    for report in (REPORTS["games"], REPORTS["large-wins"]):
        list(report.rows(query))
        if report.total:
            report.total(query)
