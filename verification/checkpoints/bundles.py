"""Makes and reads bundles. A bundle holds the Merkle leaves of one audited batch of rounds and transfers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import cast
from uuid import UUID

from django.db.models import Q, QuerySet

from casino.archive import catalogue
from casino.archive.models import Kind
from casino.core.database import query
from verification import totals
from verification.checkpoints import merkle
from verification.models import Bundle
from verification.totals import Totals
from verification.wallets import Entry

READ_AT_A_TIME = 1000

_HOLDING = """
    SELECT id FROM verification_bundle WHERE time_windows(rounds) && time_windows(%(ids)s::uuid[])
        AND EXISTS (SELECT FROM unnest(rounds) AS round WHERE round = ANY(%(ids)s::uuid[]))
"""


def make(heads: Mapping[UUID, str], entries: Sequence[Entry], added: Totals) -> None:
    """Store a bundle for the next checkpoint. `heads` gives the hash of each round's last event."""
    if leaves := [*(merkle.round_leaf(*each) for each in heads.items()), *map(merkle.leaf, entries)]:
        ids = {"rounds": list(heads), "transfers": [entry.id for entry in entries]}
        Bundle.objects.create(
            **ids, leaves=b"".join(leaves), root=merkle.Tree(leaves).root, totals=totals.nested(added)
        )


def holding(round_ids: Collection[UUID]) -> QuerySet[Bundle]:
    """Return the bundles that hold any of these rounds. Call it in a bounded transaction, so that it uses the index."""
    return Bundle.objects.filter(id__in=[row[0] for row in query(_HOLDING, {"ids": list(round_ids)})])


def fill(found: Iterable[Bundle]) -> None:
    """Give those of these bundles that are archived their ids and leaves again, in memory."""
    by_part = defaultdict[int, dict[int, Bundle]](dict)
    for bundle in found:
        if bundle.part is not None:
            by_part[bundle.part][bundle.id] = bundle
    for part in catalogue.parts_by_id(by_part):
        for row in catalogue.in_part(part, by_part[part.id]) if part.kind == Kind.BUNDLES else ():
            bundle = by_part[part.id][row["id"]]
            bundle.rounds, bundle.transfers = list(map(UUID, row["rounds"])), list(map(UUID, row["transfers"]))
            bundle.leaves = row["leaves"]


def any_lack_totals() -> bool:
    """Return whether an upgrade has yet to work out the totals of some older bundles."""
    return Bundle.objects.filter(totals__isnull=True).order_by("id").only("id").first() is not None


def totals_signed_by(checkpoint: int | None) -> Totals:
    """Add up the bundles whose totals this checkpoint signed or, for None, those whose totals are not signed yet."""
    # Given an equality, the planner could satisfy the order from the primary key, and read every other bundle too.
    wanted = Q(totalled_in=None) if checkpoint is None else Q(totalled_in__range=(checkpoint, checkpoint))
    rows = Bundle.objects.filter(wanted).order_by("totalled_in", "id").only("totals")
    found, page = Totals(), list(rows[:READ_AT_A_TIME])
    while page:
        found = totals.summed([found, *map(_totals_of, page)])
        page = list(rows.filter(id__gt=page[-1].id)[:READ_AT_A_TIME]) if len(page) == READ_AT_A_TIME else []
    return found


def _totals_of(bundle: Bundle) -> Totals:
    """Return a bundle's totals. Those of a bundle that version 0.1.0 made may have to be added up from its rows."""
    return totals.of(bundle.rounds, bundle.transfers) if bundle.totals is None else totals.flat(bundle.totals)


def leaves_of(bundle: Bundle) -> list[bytes]:
    """Return a bundle's leaves, with those of its rounds first."""
    packed = bytes(bundle.leaves)
    return [packed[start : start + merkle.HASH_BYTES] for start in range(0, len(packed), merkle.HASH_BYTES)]


def roots_in(checkpoints: Collection[int]) -> list[tuple[int, int, bytes]]:
    """Return the checkpoint, id and root of each bundle under these checkpoints, in the order of their trees."""
    under = Bundle.objects.filter(checkpoint__in=checkpoints).order_by("checkpoint", "id")
    return cast(list[tuple[int, int, bytes]], list(under.values_list("checkpoint", "id", "root")))
