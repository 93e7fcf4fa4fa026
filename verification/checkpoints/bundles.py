"""Turning audited rounds and transfers into leaves."""

from collections.abc import Iterator, Mapping, Sequence
from uuid import UUID

from django.db.models import QuerySet

from casino.core.database import in_pages
from verification import totals
from verification.checkpoints import merkle
from verification.models import Bundle
from verification.totals import Totals
from verification.wallets import Entry

TOTALLED_AT_A_TIME = 20


def make(heads: Mapping[UUID, str], entries: Sequence[Entry], added: Totals) -> None:
    """`heads` has the hash of each round's last event."""
    if leaves := [*(merkle.round_leaf(*each) for each in heads.items()), *map(merkle.leaf, entries)]:
        ids = {"rounds": list(heads), "transfers": [entry.id for entry in entries]}
        Bundle.objects.create(
            **ids, leaves=b"".join(leaves), root=merkle.Tree(leaves).root, totals=totals.nested(added)
        )


def add_missing_totals() -> bool:
    """To some of the bundles that an earlier release made. True if there were any."""
    found = list(Bundle.objects.filter(totals__isnull=True).order_by("id").defer("leaves")[:TOTALLED_AT_A_TIME])
    for bundle in found:
        bundle.totals = totals.nested(totals.of(bundle.rounds, bundle.transfers))
    return bool(Bundle.objects.bulk_update(found, ["totals"]))


def totals_of(found: QuerySet[Bundle]) -> Totals:
    def each() -> Iterator[Totals]:
        for rows in in_pages(found.only("totals"), 1000):
            yield from (
                totals.of(row.rounds, row.transfers) if row.totals is None else totals.flat(row.totals) for row in rows
            )

    return totals.summed(each())


def leaves_of(bundle: Bundle) -> list[bytes]:
    packed = bytes(bundle.leaves)
    return [packed[start : start + merkle.HASH_BYTES] for start in range(0, len(packed), merkle.HASH_BYTES)]


def roots_in(checkpoint: int) -> dict[int, bytes]:
    """By bundle, in the order of the checkpoint's tree."""
    rows = Bundle.objects.filter(checkpoint=checkpoint).order_by("id").values_list("id", "root")
    return {bundle_id: bytes(root) for bundle_id, root in rows}
