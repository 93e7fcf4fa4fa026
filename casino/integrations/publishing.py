"""Publishes the commit log's entries: adds them to the brands' feeds, and queues their webhooks and debts.

Transactions do not commit in the order of their ids, so a reader who followed ids would pass over the late ones. An
item therefore gets its number in the feed only after it has committed, under a lock that is held until the number has
committed too. Any process may publish, and each entry is published exactly once, because the transaction that
publishes it also marks it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID

from casino.core import commit_log
from casino.core.database import advisory_lock, bounded_transaction, id_array, query
from casino.core.ids import parse_id
from casino.core.models import LogEntry, LogKind
from casino.integrations.models import Debt, Delivery, Endpoint, EndpointKind, FeedRun, ItemType
from games.rounds.models import DebitStatus, WalletDebit

ENTRIES_IN_A_BATCH = 200
MOST_BATCHES = 10  # that one call of `catch_up` publishes
LONGEST_RUN = 100  # This many ids are stored uncompressed. Readers rely on no stored run being longer.

_ITEM_TYPES: dict[str, str] = {
    LogKind.ROUND: ItemType.ROUND_SETTLED,
    LogKind.TRANSFER: ItemType.TRANSFER_MADE,
    LogKind.PLAYER_CHANGE: ItemType.PLAYER_CHANGED,
}
_DEBTS: dict[str, str] = {LogKind.ROUND: Debt.WIN, LogKind.ROLLBACK: Debt.ROLLBACK}
_NOT_AUDITED = (LogKind.PLAYER_CHANGE, LogKind.ROLLBACK)

# This runs several times a second, for hundreds of ids, so it is one statement. OFFSET and LIMIT hold the planner to
# one look-up for each id. A round's player comes from its events, because its row can be missing until it is rebuilt.
_BRANDS_OF_SUBJECTS = """
    SELECT subject, brand_id FROM (
        SELECT wanted, (SELECT player_id FROM rounds_commit WHERE round = wanted AND settles LIMIT 1)
            FROM unnest(%(round)s::uuid[]) AS wanted
        UNION ALL SELECT id, (SELECT player_id FROM players_account WHERE wallet_id = transfer.wallet_id)
            FROM (SELECT * FROM ledger_transfer WHERE id = ANY(%(transfer)s::uuid[]) OFFSET 0) AS transfer
            WHERE round IS NULL AND amount > 0
        UNION ALL SELECT id, player_id FROM players_playerchange WHERE id = ANY(%(player_change)s::uuid[])
        UNION ALL SELECT id, player_id FROM rounds_attempt WHERE id = ANY(%(rollback)s::uuid[])
    ) AS subjects (subject, player), LATERAL (SELECT brand_id FROM players_player WHERE id = player LIMIT 1) AS owner
"""


class _Subject(NamedTuple):
    """One row that an entry names, and the brand that is to be told of it."""

    id: UUID
    kind: str
    brand: str
    logged_at: datetime


def lock() -> None:
    """Keep other processes from publishing until the transaction ends."""
    advisory_lock("publishing")


def catch_up(now: datetime) -> None:
    """Publish what is waiting, up to `MOST_BATCHES` batches. If nothing is waiting, this takes one query."""
    for _ in range(MOST_BATCHES):
        if not publish_batch(now):
            return


def publish_batch(now: datetime) -> bool:
    """Publish the oldest entries that are waiting, and return whether there may be more."""
    if commit_log.unpublished().values_list("id").first() is None:
        return False
    with bounded_transaction():
        lock()
        entries = list(commit_log.unpublished()[:ENTRIES_IN_A_BATCH])
        subjects = _subjects_of(entries)
        items = [subject for subject in subjects if subject.kind in _ITEM_TYPES]
        _add_to_feeds(items)
        endpoints = Endpoint.objects.filter(brand__in={subject.brand for subject in subjects})
        webhooks = {each.brand_id: each for each in endpoints if each.kind == EndpointKind.WEBHOOK and each.url}
        wallets = {each.brand_id: each for each in endpoints if each.kind == EndpointKind.WALLET}
        deliveries = [*_webhook_deliveries(items, webhooks, now), *_debts(subjects, wallets, now)]
        Delivery.objects.bulk_create(deliveries, ignore_conflicts=True)
        if finished := [entry.id for entry in entries if entry.kind in _NOT_AUDITED]:
            LogEntry.objects.filter(id__in=finished).delete()
        LogEntry.objects.filter(id__in=[entry.id for entry in entries]).update(is_published=True)
    return len(entries) == ENTRIES_IN_A_BATCH


def _subjects_of(entries: Sequence[LogEntry]) -> list[_Subject]:
    """Return, in the log's order, the rows that a brand is told of. A round's own transfers are not among them."""
    named = [(key, entry) for entry in entries for text in entry.subjects if (key := parse_id(text))]
    ids = {kind: id_array(key for key, entry in named if entry.kind == kind) for kind in LogKind.values}
    brands = dict(query(_BRANDS_OF_SUBJECTS, ids))
    return [_Subject(key, entry.kind, brands[key], entry.logged_at) for key, entry in named if key in brands]


def _add_to_feeds(items: Sequence[_Subject]) -> None:
    """Give the items the next numbers in their brands' feeds. The caller holds the publishing lock."""
    runs = []
    for brand, of_brand in groupby(sorted(items, key=attrgetter("brand")), attrgetter("brand")):
        last_run = FeedRun.objects.filter(brand=brand).order_by("first_number").last()
        number = last_run.last_number + 1 if last_run else 1
        for kind, of_kind in groupby(of_brand, attrgetter("kind")):
            ids = [item.id for item in of_kind]
            for start in range(0, len(ids), LONGEST_RUN):
                subjects = ids[start : start + LONGEST_RUN]
                runs.append(FeedRun(brand=brand, first_number=number, type=_ITEM_TYPES[kind], subjects=subjects))
                number += len(subjects)
    FeedRun.objects.bulk_create(runs)


def _webhook_deliveries(
    items: Collection[_Subject], webhooks: Mapping[str, Endpoint], now: datetime
) -> Iterator[Delivery]:
    """Yield a delivery for each item whose brand has one of these webhooks."""
    for item in items:
        if webhook := webhooks.get(item.brand):
            yield Delivery(endpoint=webhook, subject=item.id, type=_ITEM_TYPES[item.kind], created_at=now, due_at=now)


def _debts(subjects: Collection[_Subject], wallets: Mapping[str, Endpoint], now: datetime) -> Iterator[Delivery]:
    """Yield a win for each round that was played from one of these wallets, and a rollback for each dead debit."""
    candidates = {each.id: each for each in subjects if each.kind in _DEBTS and each.brand in wallets}
    unfinished = WalletDebit.objects.filter(id__in=candidates, status__in=[DebitStatus.OPENED, DebitStatus.DEAD])
    for debit_id in unfinished.order_by("id").values_list("id", flat=True):
        debt = candidates[debit_id]
        wallet, debt_type = wallets[debt.brand], _DEBTS[debt.kind]
        yield Delivery(endpoint=wallet, subject=debit_id, type=debt_type, created_at=debt.logged_at, due_at=now)
