"""The totals that checkpoints sign, and holding the reports to them.

They are carried forward from what was signed before and from the bundles since, and never read from a report.
"""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from casino.core.sql import advisory_lock_sql
from verification import totals
from verification.checkpoints import bundles, merkle
from verification.checkpoints.signatures import SignedCheckpoint
from verification.findings import Finding
from verification.models import Bundle, Checkpoint, SignedTotals
from verification.totals import Totals


@dataclass(frozen=True, slots=True)
class SaltedTotals:
    """`totals` has each currency's `games` and `transfers`. What is zero is left out."""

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


def add_to(checkpoint: int) -> None:
    """Once it has its bundles. While an upgrade is still totalling old ones, that is left to a later checkpoint."""
    if not Bundle.objects.filter(totals__isnull=True).exists():
        Bundle.objects.filter(totalled_in=None, checkpoint__isnull=False).update(totalled_in=checkpoint)
        SignedTotals.objects.bulk_create(
            SignedTotals(checkpoint=checkpoint, brand=brand, day=day, salt=secrets.token_hex(16), totals=each)
            for (brand, day), each in sorted(_expected_totals(checkpoint).items())
        )


def tree_of(checkpoint: int) -> tuple[merkle.Tree, dict[object, int]]:
    """Its bundles' roots and then its totals' leaves, with the place of each by its id, or its brand and day."""
    leaves: dict[object, bytes] = dict(bundles.roots_in(checkpoint).items())
    for row in SignedTotals.objects.filter(checkpoint=checkpoint).order_by("id"):
        leaves[row.brand, row.day] = merkle.leaf(SaltedTotals.of(row))
    return merkle.Tree(list(leaves.values())), {key: place for place, key in enumerate(leaves)}


def proof_of(brand: str, day: date) -> Proof | None:
    row = _latest(SignedTotals.objects.filter(brand=brand, day=day)).first()
    if not (row and (checkpoint := Checkpoint.objects.filter(number=row.checkpoint).first())):
        return None
    tree, places = tree_of(row.checkpoint)
    return Proof(SaltedTotals.of(row), tree.path(places[brand, day]), SignedCheckpoint.of(checkpoint))


def check_signed(checkpoint: int) -> Iterator[Finding]:
    """So that not even the signing key can make false totals pass."""
    signed = {(row.brand, str(row.day)): row.totals for row in SignedTotals.objects.filter(checkpoint=checkpoint)}
    if signed != _expected_totals(checkpoint):
        detail = f"The totals that checkpoint {checkpoint} signed are not those of its rounds and transfers."
        yield Finding("totals_mismatch", None, detail)


def check_all_signed() -> Iterator[Finding]:
    """`check_signed` visits only checkpoints that exist, so totals that name any other are checked by nothing else."""
    known = Checkpoint.objects.values("number")
    rows = SignedTotals.objects.exclude(checkpoint__in=known).count()
    rows += Bundle.objects.filter(totalled_in__isnull=False).exclude(totalled_in__in=known).count()
    if rows:
        yield Finding(
            "totals_mismatch", None, "Some totals name a checkpoint that does not exist.", "0", f"{rows} rows"
        )


def check_reports(since: date = date.min) -> Iterator[Finding]:
    """Call it inside a snapshot."""
    for (brand, day, currency, _, *what), (expected, reported) in _differences(since).items():
        detail = f"The report of {brand} for {day}, in {currency}, differs from what was signed: {', '.join(what)}."
        yield Finding("report_mismatch", None, detail, str(expected), str(reported))


def mend_reports() -> Finding | None:
    """They are left alone if what was signed is itself in doubt."""
    with transaction.atomic():
        totals.lock()
        advisory_lock_sql("signing").run()
        if doubt := next(check_all_signed(), None):
            return doubt
        differences = _differences(date.min)
        signed = _latest(SignedTotals.objects.filter(day__in={key[1] for key in differences}))
        for row in Checkpoint.objects.filter(number__in={each.checkpoint for each in signed}):
            if tree_of(row.number)[0].root.hex() != row.root or not SignedCheckpoint.of(row).is_intact:
                return Finding("report_mismatch", None, f"The totals under checkpoint {row.number} are not as signed.")
        totals.report(Totals({key: expected - reported for key, (expected, reported) in differences.items()}))
    return None


def _differences(since: date) -> dict[tuple[str, ...], tuple[int, int]]:
    signed = _latest(SignedTotals.objects.filter(day__gte=since))
    unsigned = bundles.totals_of(Bundle.objects.filter(totalled_in=None))
    expected = totals.summed([*map(_flat, signed), unsigned])
    reported = totals.reported(Q(day__gte=since))
    keys = sorted(key for key in {*expected, *reported} if key[1] >= since.isoformat())
    return {key: (expected[key], reported[key]) for key in keys if expected[key] != reported[key]}


def _expected_totals(checkpoint: int) -> dict[tuple[str, str], Any]:
    """By brand and day, for those that have changed since totals were last signed."""
    earlier = SignedTotals.objects.filter(checkpoint__lt=checkpoint)
    added = bundles.totals_of(Bundle.objects.filter(totalled_in=checkpoint))
    changed = {(brand, day) for brand, day, *_ in added}
    before = (earlier.filter(brand=brand, day=day).order_by("checkpoint").last() for brand, day in changed)
    tree = totals.nested(totals.summed([*(_flat(row) for row in before if row), added]))
    return {(brand, day): tree.get(brand, {}).get(day, {}) for brand, day in changed}


def _latest(rows: QuerySet[SignedTotals]) -> QuerySet[SignedTotals]:
    return rows.order_by("-day", "-brand", "-checkpoint").distinct("day", "brand")


def _flat(row: SignedTotals) -> Totals:
    return totals.flat(row.totals, row.brand, str(row.day))
