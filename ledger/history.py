"""Reads transfers wherever they are kept: in PostgreSQL, or in the archive.

An archived transfer is returned as a `Transfer` that has no row. Play never uses this module, and so never waits
for the archive.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from uuid import UUID

from django.db.models import Max, Q

from casino.archive import catalogue
from casino.archive.catalogue import Row
from casino.archive.models import ClosingTransfer, Kind
from casino.core.database import bounded_transaction
from ledger.models import Transfer

_COLUMNS = [field.attname for field in Transfer._meta.fields]
_IDS = ("id", "wallet_id", "round")


def fields_of(row: Row, names: Iterable[str]) -> Row:
    """Return some of an archived transfer's fields, with the types that they have in `Transfer`."""
    return {name: UUID(row[name]) if name in _IDS and row[name] else row[name] for name in names}


def _transfer_of(row: Row) -> Transfer:
    return Transfer(**fields_of(row, _COLUMNS))


def by_id(ids: Collection[UUID]) -> dict[UUID, Transfer]:
    """Return those of these transfers that exist."""
    if not ids:
        return {}
    with bounded_transaction():
        hot = {each.id: each for each in Transfer.objects.filter(id__any=ids)}
    return hot | archived_by_id([each for each in ids if each not in hot])


def archived_by_id(ids: Collection[UUID]) -> dict[UUID, Transfer]:
    return {key: _transfer_of(row) for key, row in catalogue.by_id(Kind.TRANSFERS, ids).items()}


def archived(condition: Q, *, newest_first: bool = False) -> Iterator[Transfer]:
    """Yield the archived transfers that match, in order of id."""
    return map(_transfer_of, catalogue.select(Kind.TRANSFERS, condition, newest_first=newest_first))


def page_of_wallet(
    wallet_id: UUID, limit: int, *, after: int | None = None, newest_first: bool, without: Collection[str] = ()
) -> list[Transfer]:
    """Return a wallet's next transfers after the one whose `seq` is `after`, leaving out those of some kinds."""
    rows = Transfer.objects.filter(wallet=wallet_id).exclude(kind__in=without)
    if after is not None:
        rows = rows.filter(seq__lt=after) if newest_first else rows.filter(seq__gt=after)
    hot = list(rows.order_by("-seq" if newest_first else "seq")[:limit])
    last = last_archived_seq(wallet_id)
    seqs = range(min(last, last if after is None else after - 1), 0, -1)
    if not newest_first:
        seqs = range((after or 0) + 1, last + 1)
    hot_among_them = Transfer.objects.filter(wallet=wallet_id, seq__lte=last).values_list("seq", flat=True)
    older = archived_of_wallet(wallet_id, (seq for seq in seqs if seq not in hot_among_them))
    return catalogue.page_of_both(
        hot,
        (each for each in older if each.kind not in without),
        limit,
        newest_first=newest_first,
        key="seq",
        first_hot_key=lambda: last + 1 if last else None,
    )


def last_archived_seq(wallet_id: UUID) -> int:
    """Return the highest `seq` among the wallet's transfers that have left PostgreSQL, or 0 if none has."""
    closings = ClosingTransfer.objects.filter(wallet_id=wallet_id, part__month__dropped_at__isnull=False)
    return int(closings.aggregate(last=Max("seq", default=0))["last"])


def with_archived_transfers(wallet_ids: Collection[UUID]) -> set[UUID]:
    """Return those of these wallets that have a transfer which has left PostgreSQL."""
    closings = ClosingTransfer.objects.filter(wallet_id__in=wallet_ids, part__month__dropped_at__isnull=False)
    return set(closings.values_list("wallet_id", flat=True))


def archived_of_wallet(wallet_id: UUID, seqs: Iterator[int]) -> Iterator[Transfer]:
    """Yield the wallet's archived transfers that have these numbers, passing over any that no file has.

    Files are in order of id, which is the order of `seq` unless a clock was wrong. So a binary search finds where to
    look first, and the search then spreads outwards.
    """
    if (seq := next(seqs, None)) is None:
        return
    parts = list(catalogue.parts_for(Kind.TRANSFERS, of_wallet := Q(wallet=wallet_id)))

    @lru_cache(4)
    def rows_at(place: int) -> dict[int, Row]:
        return {row["seq"]: row for row in catalogue.matching(parts[place], of_wallet)}

    places, wanted = range(len(parts)), seq
    place = max(bisect_right(places, seq, key=lambda each: min(rows_at(each), default=wanted)) - 1, 0)
    while parts and seq is not None:
        if seq not in rows_at(place):
            nearest_first = sorted(places, key=lambda each, start=place: abs(each - start))  # type: ignore[misc]
            place = next((each for each in nearest_first if seq in rows_at(each)), place)
        if row := rows_at(place).get(seq):
            yield _transfer_of(row)
        seq = next(seqs, None)
