"""Proofs that rounds are under a signed checkpoint."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from uuid import UUID

from verification.checkpoints import bundles, merkle, signed_totals
from verification.checkpoints.signatures import SignedCheckpoint
from verification.models import Checkpoint


@dataclass(frozen=True, slots=True)
class Receipt:
    """Joining `leaf` with each step of `path` in turn gives the checkpoint's root."""

    round: UUID
    leaf: str
    path: list[merkle.Step]
    checkpoint: SignedCheckpoint


def receipts(round_ids: Collection[UUID]) -> dict[UUID, Receipt]:
    """Return a receipt for each of these rounds that is under a checkpoint."""

    @cache
    def top_of(number: int) -> tuple[merkle.Tree, dict[object, int], Checkpoint | None]:
        return *signed_totals.tree_of(number), Checkpoint.objects.filter(number=number).first()

    found, wanted = {}, set(round_ids)
    for bundle in bundles.holding(wanted).defer("transfers", "totals"):
        if bundle.checkpoint is None:
            continue
        top, places, checkpoint = top_of(bundle.checkpoint)
        tree = merkle.Tree(leaves := bundles.leaves_of(bundle))
        for place, (round_id, leaf) in enumerate(zip(bundle.rounds, leaves, strict=False)):
            if checkpoint and round_id in wanted:
                path = tree.path(place) + top.path(places[bundle.id])
                found[round_id] = Receipt(round_id, leaf.hex(), path, SignedCheckpoint.of(checkpoint))
    return found
