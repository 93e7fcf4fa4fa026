"""The continuous audit: each round, transfer and reveal once, soon after it commits.

A batch is one transaction, which takes its rows off the queue, checks them, bundles them for the next checkpoint and
adds them to the totals. So any number of workers can share the queue, and any can be killed.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Sum

from casino.core.sql import run
from games.rounds import store
from games.rounds.models import RoundRow
from verification import alerts, finding_store, totals, wallets
from verification.checkpoints import bundles
from verification.findings import Finding, isolating
from verification.models import Subject, Unaudited
from verification.monitor import watches
from verification.rounds import SIDES, Rounds, check_transfers, transfers_of
from verification.scanning import Progress
from verification.seeds import check_no_round_is_missing, check_pairs
from verification.spins import check_spins
from verification.wallets import Entry

BATCH_SIZE = 1000
TAKEN_AT_ONCE = 10  # of the queue's own rows, each of which names up to 50
MOST_COUNTED = 10_000

_TAKE = """
    DELETE FROM verification_unaudited WHERE id = ANY(ARRAY(
        SELECT id FROM verification_unaudited ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED
    )) RETURNING kind, subjects
"""


@dataclass(frozen=True, slots=True)
class Backlog:
    rows: int  # counted up to MOST_COUNTED
    oldest: datetime | None

    @property
    def is_more(self) -> bool:
        return self.rows == MOST_COUNTED


def backlog() -> Backlog:
    waiting = Unaudited.objects.order_by("id")
    rows = waiting[:MOST_COUNTED].aggregate(rows=Sum("subjects__len", default=0))["rows"]
    return Backlog(min(int(rows), MOST_COUNTED), waiting.values_list("queued_at", flat=True).first())


def audit_batch(now: datetime) -> int:
    """Returns how many rounds, transfers and reveals it took."""
    rows: list[tuple[str, str]] = []
    with transaction.atomic():
        while len(rows) < BATCH_SIZE and (taken := run(_TAKE, TAKEN_AT_ONCE)):
            rows += [(kind, subject) for kind, subjects in taken for subject in subjects]
        if rows:
            finding_store.record(isolating(partial(_audit, now=now), rows, lambda row: row), now)
    return len(rows)


def _audit(rows: Sequence[tuple[str, str]], now: datetime) -> list[Finding]:
    taken = defaultdict(list)
    for kind, subject in rows:
        taken[kind].append(subject)
    rounds = Rounds(sorted(map(UUID, taken[Subject.ROUND])))
    entries = wallets.entries(list(map(UUID, taken[Subject.TRANSFER])))
    revealed = taken[Subject.REVEAL]
    findings = [*_check(rounds, entries, now), *check_pairs(revealed), *check_no_round_is_missing(revealed)]
    heads = {each: records[-1].hash for each, records in rounds.histories.items() if records}
    bundles.make(heads, entries, added := totals.of(heads, [entry.id for entry in entries]))
    for row in RoundRow.objects.filter(id__in=taken[Subject.SET_ASIDE]):
        alerts.add(f"Round {row.id} of {row.game} was set aside. It is tried again by itself.")

    totals.lock()  # only this last part runs one worker at a time
    totals.report(added, entries)
    totals.add_to_counters(added)
    return [*findings, *watches.observe(rounds.folded)]


def catch_up(now: datetime, progress: Progress) -> None:
    """Wait until all that was queued before this call has been audited, here or by a worker."""
    queued = Unaudited.objects.order_by("id").values_list("id", flat=True)
    first, last = queued.first() or 0, queued.last() or 0
    while (oldest := queued.first()) and oldest <= last:
        progress(max(oldest - first, 0), last + 1 - first)
        if not audit_batch(now):
            time.sleep(0.05)


def _check(rounds: Rounds, entries: Sequence[Entry], now: datetime) -> Iterator[Finding]:
    yield from rounds.check(now)
    yield from check_spins({row.server_seed_hash for row in rounds.rows.values() if row.table_spin})
    yield from wallets.check_entries(entries)
    yield from wallets.check_wallets({entry.wallet_id for entry in entries})

    # A stake comes before its round settles, and a forged payout could come long after.
    others = [(entry.round, entry.kind) for entry in entries if entry.round and entry.round not in rounds.histories]
    ids = [round_id for round_id, _ in others]
    moved, known = transfers_of(ids), store.summaries(ids)
    for round_id, kind in others:
        if round_id in known:
            yield from check_transfers(known[round_id], moved[round_id], [kind])
        else:
            side = SIDES.get(kind, kind)
            yield Finding(f"{side}_mismatch", round_id, f"The ledger has its {side}, but there is no such round.")
