"""The continuous audit, which checks each round, transfer and revealed seed once, soon after it commits.

A batch is one transaction. It takes its entries off the commit log, checks the rows that they name, bundles those for
the next checkpoint and adds them to the totals. So any number of workers can share the log, and any can be killed.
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

from casino.core import commit_log
from casino.core.database import bounded_transaction
from casino.core.models import LogEntry, LogKind
from casino.integrations import publishing
from games.rounds import campaigns, history, store
from games.rounds.models import RoundRow
from games.rounds.state import Summary
from verification import alerts, calendars, finding_store, totals, wallets
from verification.checkpoints import bundles
from verification.findings import Finding, isolating
from verification.key_ranges import Progress
from verification.monitor import watches
from verification.rounds import SIDES, Rounds, check_transfers, transfers_of
from verification.seeds import check_no_round_is_missing, check_pairs
from verification.spins import check_spins
from verification.wallets import Entry

BATCH_SIZE = 2500
TAKEN_AT_ONCE = 25  # entries of the log, each of which names up to 40 rows
MOST_COUNTED = 10_000


@dataclass(frozen=True, slots=True)
class Backlog:
    """How many rows are waiting in the commit log, counted up to `MOST_COUNTED`, and since when."""

    rows: int
    oldest: datetime | None

    @property
    def is_more(self) -> bool:
        """Return whether the count stopped at its limit."""
        return self.rows == MOST_COUNTED


def backlog() -> Backlog:
    """Return how far the continuous audit is behind."""
    waiting = commit_log.entries()
    rows = waiting[:MOST_COUNTED].aggregate(rows=Sum("subjects__len", default=0))["rows"]
    return Backlog(min(int(rows), MOST_COUNTED), waiting.values_list("logged_at", flat=True).first())


def audit_batch(now: datetime) -> int:
    """Audit the oldest entries that no other worker has taken, and return how many rows they named.

    An entry is deleted once it has been audited, so this first publishes what is waiting.
    """
    publishing.catch_up(now)
    with bounded_transaction():
        entry_ids, rows = _lock_batch()
        if rows:
            finding_store.record(isolating(partial(_audit, now=now), rows, lambda row: row), now)
        if entry_ids:
            LogEntry.objects.filter(id__in=entry_ids).delete()
            transaction.on_commit(partial(commit_log.advance_start, entry_ids[-1]))
    return len(rows)


def catch_up(now: datetime, progress: Progress) -> None:
    """Wait until everything that was committed before this call has been audited, here or by a worker."""
    waiting = commit_log.entries().values_list("id", flat=True)
    first, last = waiting.first() or 0, waiting.last() or 0
    while (oldest := waiting.first()) and oldest <= last:
        progress(max(oldest - first, 0), last + 1 - first)
        if not audit_batch(now):
            time.sleep(0.05)


def _lock_batch() -> tuple[list[int], list[tuple[str, str]]]:
    """Lock published entries until they fill a batch. Return their ids, and the kind and key of each row they name."""
    free = commit_log.entries().filter(is_published=True).select_for_update(skip_locked=True)
    entry_ids: list[int] = []
    rows: list[tuple[str, str]] = []
    while len(rows) < BATCH_SIZE:
        taken = list(free.filter(id__gt=entry_ids[-1] if entry_ids else 0)[:TAKEN_AT_ONCE])
        entry_ids += [entry.id for entry in taken]
        rows += [(entry.kind, subject) for entry in taken for subject in entry.subjects]
        if len(taken) < TAKEN_AT_ONCE:
            break
    return entry_ids, rows


def _audit(rows: Sequence[tuple[str, str]], now: datetime) -> list[Finding]:
    """Check these rows, bundle them and add them to the totals. Return the findings without recording them."""
    keys = defaultdict(list)
    for kind, key in rows:
        keys[kind].append(key)
    rounds = Rounds(sorted(map(UUID, keys[LogKind.ROUND])))
    entries = wallets.entries(list(map(UUID, keys[LogKind.TRANSFER])))
    findings = list(_check(rounds, entries, now))
    if revealed := keys[LogKind.REVEAL]:
        findings += [*check_pairs(revealed), *check_no_round_is_missing(revealed)]
    heads = {each: records[-1].hash for each, records in rounds.histories.items() if records}
    transfer_ids = [entry.id for entry in entries]
    added, activity = totals.of(heads, transfer_ids), calendars.Activity.of(heads, transfer_ids)
    for row in RoundRow.objects.filter(id__in=keys[LogKind.SET_ASIDE]):
        alerts.add(f"Round {row.id} of {row.game} was set aside. It is tried again by itself.")

    totals.lock()  # Only this last part runs on one worker at a time.
    calendars.count_new(activity)
    bundles.make(heads, entries, added)
    totals.report(added)
    campaigns.count_rounds(row for row in rounds.rows.values() if row.id in heads)
    totals.add_to_counters(added)
    return [*findings, *watches.observe(rounds.folded)]


def _check(rounds: Rounds, entries: Sequence[Entry], now: datetime) -> Iterator[Finding]:
    """Check settled rounds with their spins, and new transfers with their wallets and rounds."""
    yield from rounds.check(now)
    yield from check_spins({row.server_seed_hash for row in rounds.rows.values() if row.table_spin})
    yield from wallets.check_entries(entries)
    yield from wallets.check_wallets({entry.wallet_id for entry in entries})

    # A stake comes before its round settles, and a forged payout could come long after.
    others = [(entry.round, entry.kind) for entry in entries if entry.round and entry.round not in rounds.histories]
    ids = [round_id for round_id, _ in others]
    known = history.summaries(ids)
    moved = transfers_of(ids, known.values())
    for round_id, kind in others:
        if summary := known.get(round_id):
            findings = list(check_transfers(summary, moved[round_id], [kind]))
            if findings and not _has_staked_more(summary):
                yield from findings
        else:
            side = SIDES.get(kind, kind)
            yield Finding(f"{side}_mismatch", round_id, f"The ledger has its {side}, but there is no such round.")


def _has_staked_more(summary: Summary) -> bool:
    """Return whether a round has taken a further stake since its summary was read, and perhaps before its transfers.

    That stake has an entry of its own in the log, so the round's total is checked when that entry is.
    """
    return store.summaries([summary.id]).get(summary.id, summary).stake > summary.stake
