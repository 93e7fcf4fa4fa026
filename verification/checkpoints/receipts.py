"""Builds receipts, which prove that rounds are under a signed checkpoint."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from casino.archive import catalogue
from casino.archive.models import Kind
from casino.core.database import bounded_transaction
from verification.checkpoints import bundles, merkle, signed_totals
from verification.checkpoints.signatures import SignedCheckpoint
from verification.models import Bundle, Checkpoint


@dataclass(frozen=True, slots=True)
class Receipt:
    """Joining `leaf` with each step of `path` in turn gives the checkpoint's root."""

    round: UUID
    leaf: str
    path: list[merkle.Step]
    checkpoint: SignedCheckpoint


def receipts(round_ids: Collection[UUID]) -> dict[UUID, Receipt]:
    """Return a receipt for each of these rounds that is under a checkpoint."""
    found, wanted = {}, set(round_ids)
    with bounded_transaction():
        holding = list(bundles.holding(wanted).defer("transfers", "totals"))
    archived = catalogue.by_id(Kind.ROUNDS, wanted.difference(*(bundle.rounds for bundle in holding)))
    with bounded_transaction():
        holding += Bundle.objects.filter(id__in={row["bundle"] for row in archived.values()}).defer("totals")
        checkpoints = Checkpoint.objects.in_bulk({bundle.checkpoint for bundle in holding} - {None})
        tops = signed_totals.trees_of(checkpoints.keys())
    bundles.fill(holding)
    for bundle in holding:
        if not (checkpoint := checkpoints.get(bundle.checkpoint)):
            continue
        top, places = tops[checkpoint.number]
        tree = merkle.Tree(leaves := bundles.leaves_of(bundle))
        for place, (round_id, leaf) in enumerate(zip(bundle.rounds, leaves, strict=False)):
            if round_id in wanted:
                path = tree.path(place) + top.path(places[bundle.id])
                found[round_id] = Receipt(round_id, leaf.hex(), path, SignedCheckpoint.of(checkpoint))
    return found
