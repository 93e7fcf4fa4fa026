"""Checks history against the bundles' leaves, the leaves against the signed roots, and the chain against the anchor."""

from collections.abc import Collection, Iterator
from itertools import zip_longest
from uuid import UUID

from games.rounds import history, store
from ledger import history as ledger_history
from verification import totals, wallets
from verification.checkpoints import anchor, bundles, merkle, signed_totals
from verification.checkpoints.signatures import SignedCheckpoint, trusted_keys
from verification.findings import Finding
from verification.models import Bundle, Checkpoint


def check_bundles(ids: Collection[int]) -> Iterator[Finding]:
    """Report each round or transfer that has changed since these bundles took it in, and each altered bundle."""
    found = list(Bundle.objects.filter(id__in=ids))
    yield from _check_archived([bundle for bundle in found if bundle.part is not None])
    found = [bundle for bundle in found if bundle.part is None]
    round_ids = [each for bundle in found for each in bundle.rounds]
    transfer_ids = [each for bundle in found for each in bundle.transfers]
    # A row's head is compared with its events when the round is replayed.
    now = {key: merkle.round_leaf(key, row.head) for key, row in store.summaries(round_ids).items()}
    now |= {entry.id: merkle.leaf(entry) for entry in wallets.entries(transfer_ids)}
    now |= (archived := _archived_leaves(set(round_ids) - now.keys(), set(transfer_ids) - now.keys()))
    for bundle in found:
        since = f"since checkpoint {bundle.checkpoint}" if bundle.checkpoint else "since it was audited"
        leaves, is_changed = bundles.leaves_of(bundle), False
        for place, (subject, then) in enumerate(zip_longest([*bundle.rounds, *bundle.transfers], leaves)):
            if subject is None or now.get(subject) != then:
                fate = "changed" if subject in now else "deleted"
                is_changed, is_round = True, place < len(bundle.rounds)
                detail = f"{'It' if is_round else f'Transfer {subject}'} has been {fate} {since}."
                values = (each.hex() if each else "nothing" for each in (then, now.get(subject)))
                yield Finding("checkpoint_mismatch", subject if is_round else None, detail, *values)
        is_partly_archived = not archived.keys().isdisjoint([*bundle.rounds, *bundle.transfers])
        if not (is_changed or is_partly_archived or _has_right_totals(bundle)):
            detail = f"The totals of bundle {bundle.id} are not those of its rounds' rows and its transfers."
            yield Finding("totals_mismatch", None, detail)
        if merkle.Tree(leaves).root != bytes(bundle.root):
            yield Finding("checkpoint_mismatch", None, f"The leaves of bundle {bundle.id} have been changed {since}.")


def check_checkpoints(numbers: Collection[int]) -> Iterator[Finding]:
    """Check each checkpoint's signature, its link to the one before, its root and its signed totals."""
    rows = Checkpoint.objects.in_bulk({*numbers, *(number - 1 for number in numbers)})
    trees = signed_totals.trees_of(numbers)
    for row in (rows[number] for number in numbers):
        yield from check_signature(row)
        before = rows.get(row.number - 1)
        if row.number > 1 and not before:
            yield _missing(row.number - 1, row.previous, "nothing")
        elif before and before.hash != row.previous:
            yield _missing(before.number, row.previous, before.hash)
        yield from list(check_root(row, trees[row.number].tree)) or signed_totals.check_signed(row.number)


def check_root(row: Checkpoint, tree: merkle.Tree) -> Iterator[Finding]:
    """Report a checkpoint whose root is not that of the tree over its bundles and totals as they are now."""
    if tree.root.hex() != row.root:
        detail = f"The rounds, transfers and totals under checkpoint {row.number} are not those that were signed."
        yield Finding("checkpoint_mismatch", None, detail, row.root, tree.root.hex())


def check_signature(row: Checkpoint) -> Iterator[Finding]:
    """Report a checkpoint that does not match its signature, or whose key is not trusted."""
    if not SignedCheckpoint.of(row).is_intact:
        yield Finding("checkpoint_forged", None, f"Checkpoint {row.number} does not match its signature.")
    elif row.public_key not in trusted_keys():
        detail = f"Checkpoint {row.number} is signed with a key that is not trusted."
        yield Finding("checkpoint_forged", None, detail, " or ".join(sorted(trusted_keys())), row.public_key)


def check_anchor() -> Iterator[Finding]:
    """Report the anchor's checkpoint if the database no longer has it.

    Do not call this inside a snapshot. The anchor is written after its checkpoint commits, so it must be read first.
    """
    kept = anchor.read()
    stored = Checkpoint.objects.filter(number=kept.number).values_list("hash", flat=True).first()
    if kept.number and stored != kept.hash:
        yield _missing(kept.number, kept.hash, stored or "nothing")


def _check_archived(emptied: list[Bundle]) -> Iterator[Finding]:
    """Check that the archive has these bundles' leaves. The checks of its files compare those with the rows."""
    bundles.fill(emptied)
    for bundle in emptied:
        yield from check_archived_leaves(bundle)


def check_archived_leaves(bundle: Bundle) -> Iterator[Finding]:
    """Report a bundle whose leaves, which have been read from the archive, do not give its root."""
    if merkle.Tree(bundles.leaves_of(bundle)).root != bytes(bundle.root):
        yield Finding("archive_mismatch", None, f"The archive has not the leaves of bundle {bundle.id}.")


def _archived_leaves(round_ids: Collection[UUID], transfer_ids: Collection[UUID]) -> dict[UUID, bytes]:
    rounds, transfers = history.archived_rounds(round_ids), ledger_history.archived_by_id(transfer_ids)
    leaves = {key: merkle.round_leaf(key, summary.head) for key, (summary, _) in rounds.items()}
    return leaves | {key: merkle.leaf(wallets.Entry.of(transfer)) for key, transfer in transfers.items()}


def _has_right_totals(bundle: Bundle) -> bool:
    return bundle.totals is None or totals.flat(bundle.totals) == totals.of(bundle.rounds, bundle.transfers)


def _missing(number: int, expected: str, recorded: str) -> Finding:
    return Finding("checkpoint_missing", None, f"Checkpoint {number} has been dropped or replaced.", expected, recorded)
