"""Turning audited rounds and transfers into leaves."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from verification.checkpoints import merkle
from verification.models import Bundle
from verification.wallets import Entry


def make(heads: Mapping[UUID, str], entries: Sequence[Entry]) -> None:
    """`heads` has the hash of each round's last event."""
    if leaves := [*(merkle.round_leaf(*each) for each in heads.items()), *map(merkle.leaf, entries)]:
        ids = {"rounds": list(heads), "transfers": [entry.id for entry in entries]}
        Bundle.objects.create(**ids, leaves=b"".join(leaves), root=merkle.Tree(leaves).root)


def leaves_of(bundle: Bundle) -> list[bytes]:
    packed = bytes(bundle.leaves)
    return [packed[start : start + merkle.HASH_BYTES] for start in range(0, len(packed), merkle.HASH_BYTES)]


def roots_in(checkpoint: int) -> dict[int, bytes]:
    """By bundle, in the order of the checkpoint's tree."""
    rows = Bundle.objects.filter(checkpoint=checkpoint).order_by("id").values_list("id", "root")
    return {bundle_id: bytes(root) for bundle_id, root in rows}
