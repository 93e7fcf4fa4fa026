"""Works out the daily totals that checkpoints sign, and proves and checks them.

Totals are carried forward from what was signed before and from the bundles since. They are never read from a report.
"""

import secrets
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from casino.core.database import bounded_transaction, query
from verification import key_ranges, totals
from verification.checkpoints import bundles, merkle
from verification.checkpoints.signatures import SignedCheckpoint
from verification.findings import Finding
from verification.models import Bundle, Checkpoint, SignedTotals
from verification.totals import BrandDay, Totals

# Comparing whole rows leaves the planner only the index that leads straight to the one wanted. Through the index of
# checkpoints, it would read all earlier totals to learn that a day has none.
_LATEST = """
    SELECT found.id FROM unnest(%s::text[], %s::date[]) AS wanted (brand, day), LATERAL (
        SELECT id, brand, day FROM verification_signedtotals
        WHERE (day, brand, checkpoint) <= (wanted.day, wanted.brand, %s) ORDER BY day DESC, brand DESC, checkpoint DESC
        LIMIT 1
    ) AS found WHERE (found.day, found.brand) = (wanted.day, wanted.brand)
"""
_ANY_CHECKPOINT = 2**63 - 1


@dataclass(frozen=True, slots=True)
class SaltedTotals:
    """A brand's totals for a day, as a leaf holds them: each currency's `games` and `transfers`, without zeros."""

    brand: str
    day: date
    salt: str
    totals: dict[str, Any]

    @classmethod
    def of(cls, row: SignedTotals) -> "SaltedTotals":
        return cls(row.brand, row.day, row.salt, row.totals)


@dataclass(frozen=True, slots=True)
class Proof:
    """The leaf of `signed`, joined with each step of `path` in turn, gives the checkpoint's root."""

    signed: SaltedTotals
    path: list[merkle.Step]
    checkpoint: SignedCheckpoint


class CheckpointTree(NamedTuple):
    tree: merkle.Tree
    places: dict[object, int]  # of each leaf, by its bundle's id or by its brand and day


def add_to(checkpoint: int, most_bundles: int) -> None:
    """Add to a checkpoint the totals of the oldest bundles that are signed, but whose totals are not.

    Call it once the checkpoint has its bundles. While an upgrade is still totalling older bundles, it adds nothing.
    """
    if bundles.any_lack_totals():
        return
    waiting = Bundle.objects.filter(totalled_in=None).order_by("totalled_in", "id").values_list("id", flat=True)
    Bundle.objects.filter(id__in=list(waiting[:most_bundles])).exclude(checkpoint=None).update(totalled_in=checkpoint)
    SignedTotals.objects.bulk_create(
        SignedTotals(checkpoint=checkpoint, brand=brand, day=day, salt=secrets.token_hex(16), totals=each)
        for (brand, day), each in sorted(_expected_totals(checkpoint).items())
    )


def tree_of(checkpoint: int) -> CheckpointTree:
    return trees_of([checkpoint])[checkpoint]


def trees_of(checkpoints: Collection[int]) -> dict[int, CheckpointTree]:
    """Build each checkpoint's tree, over its bundles' roots and then the leaves of its totals."""
    leaves: dict[int, dict[object, bytes]] = {number: {} for number in checkpoints}
    for number, bundle_id, root in bundles.roots_in(checkpoints):
        leaves[number][bundle_id] = root
    for row in SignedTotals.objects.filter(checkpoint__in=checkpoints).order_by("checkpoint", "id"):
        leaves[row.checkpoint][row.brand, row.day] = merkle.leaf(SaltedTotals.of(row))
    return {
        number: CheckpointTree(merkle.Tree(list(each.values())), {key: place for place, key in enumerate(each)})
        for number, each in leaves.items()
    }


@bounded_transaction()
def proof_of(brand: str, day: date) -> Proof | None:
    """Return the totals last signed for a brand's day, with their path to a checkpoint, or None if there are none."""
    row = next(iter(latest([BrandDay(brand, str(day))])), None)
    if not (row and (checkpoint := Checkpoint.objects.filter(number=row.checkpoint).first())):
        return None
    tree, places = tree_of(row.checkpoint)
    return Proof(SaltedTotals.of(row), tree.path(places[brand, day]), SignedCheckpoint.of(checkpoint))


def check_signed(checkpoint: int) -> Iterator[Finding]:
    """Work out a checkpoint's totals again, so that not even the signing key can make false totals pass."""
    signed = {(row.brand, str(row.day)): row.totals for row in SignedTotals.objects.filter(checkpoint=checkpoint)}
    if signed != _expected_totals(checkpoint):
        detail = f"The totals that checkpoint {checkpoint} signed are not those of its rounds and transfers."
        yield Finding("totals_mismatch", None, detail)


def check_checkpoints_of_totals(ids: Collection[int]) -> Iterator[Finding]:
    """Report signed totals that name a checkpoint which does not exist, since `check_signed` never visits those."""
    return _check_exist(set(SignedTotals.objects.filter(id__in=ids).values_list("checkpoint", flat=True)))


def check_checkpoints_of_bundles(ids: Collection[int]) -> Iterator[Finding]:
    """Report bundles whose totals are said to be signed by a checkpoint which does not exist."""
    numbers = Bundle.objects.filter(id__in=ids).values_list("totalled_in", flat=True)
    return _check_exist({number for number in numbers if number is not None})


def check_every_checkpoint_named() -> Iterator[Finding]:
    """Run the two checks above on all of history, a batch at a time."""
    for model, check in ((SignedTotals, check_checkpoints_of_totals), (Bundle, check_checkpoints_of_bundles)):
        for ids in key_ranges.batches(key_ranges.PrimaryKeys(model)):
            yield from check(ids)


def latest(brand_days: Collection[BrandDay], *, through_checkpoint: int = _ANY_CHECKPOINT) -> list[SignedTotals]:
    """Return the totals that were last signed for each of these days, where any were."""
    ids = query(_LATEST, [*totals.as_arrays(brand_days), through_checkpoint])
    return list(SignedTotals.objects.filter(id__in=[row[0] for row in ids]))


def flat(row: SignedTotals) -> Totals:
    """Return a row's signed figures as `Totals`."""
    return totals.flat(row.totals, row.brand, str(row.day))


def _check_exist(numbers: set[int]) -> Iterator[Finding]:
    for number in sorted(numbers - set(Checkpoint.objects.filter(number__in=numbers).values_list("number", flat=True))):
        yield Finding("totals_mismatch", None, f"Some totals name checkpoint {number}, which does not exist.")


def _expected_totals(checkpoint: int) -> dict[BrandDay, Any]:
    """Return the totals that a checkpoint should sign, for each brand and day that its bundles change."""
    added = bundles.totals_signed_by(checkpoint)
    changed = {BrandDay.of(key) for key in added}
    before = latest(changed, through_checkpoint=checkpoint - 1)
    tree = totals.nested(totals.summed([*map(flat, before), added]))
    return {each: tree.get(each.brand, {}).get(each.day, {}) for each in changed}
