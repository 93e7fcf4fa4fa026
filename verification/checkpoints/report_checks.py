"""Compares the reports with the totals that checkpoints signed, and mends reports that differ.

The unit of work is one brand's day, so no statement grows with the number of days.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from casino.core.database import advisory_lock, bounded_snapshot, bounded_transaction, query
from verification import key_ranges, totals
from verification.checkpoints import bundles, signed_totals
from verification.checkpoints.signatures import SignedCheckpoint
from verification.findings import Finding, isolating
from verification.models import Checkpoint, PlayerDay
from verification.totals import BrandDay, Totals

# Each step goes straight to the next day and brand in each table's index, past any number of rows for the last one.
_NEXT_IN = """(
    SELECT day, brand FROM verification_{table} WHERE (day, brand) > (listed.day, listed.brand)
    ORDER BY day, brand LIMIT 1
)"""
_BRAND_DAYS = f"""
    WITH RECURSIVE listed (day, brand, place) AS (
        SELECT %s::date, %s::text, 0
        UNION ALL
        SELECT following.*, place + 1 FROM listed, LATERAL (
            {" UNION ALL ".join(_NEXT_IN.format(table=table) for table in ("gameday", "coinday", "signedtotals"))}
            ORDER BY day, brand LIMIT 1
        ) AS following WHERE place < %s
    )
    SELECT brand, day::text FROM listed WHERE place > 0 ORDER BY place
"""


class _BrandDays:
    """Every brand and day that has a report or signed totals, in order of day."""

    def highest(self) -> None:
        return None

    def between(self, after: str | None, through: str | None, limit: int) -> Sequence[BrandDay]:
        last = self.parse(after) if after else BrandDay("", "-infinity")
        with bounded_transaction():
            return [BrandDay(*row) for row in query(_BRAND_DAYS, [last.day, last.brand, limit])]

    def parse(self, text: str) -> BrandDay:
        day, _, brand = text.partition("/")
        return BrandDay(brand, day)

    def estimate(self) -> int:
        return key_ranges.PrimaryKeys(PlayerDay).estimate()


BRAND_DAYS = _BrandDays()


def check(brand_days: Collection[BrandDay]) -> Iterator[Finding]:
    """Report each figure of these days that differs from what was signed and audited. Call it inside a snapshot."""
    for (brand, day, currency, _, *figure), (expected, reported) in _differences(brand_days).items():
        detail = f"The report of {brand} for {day}, in {currency}, differs from what was signed: {', '.join(figure)}."
        yield Finding("report_mismatch", None, detail, str(expected), str(reported), mendable=True)


def check_unlisted() -> list[Finding]:
    """Check the days that `BRAND_DAYS` cannot list, because nothing is signed for them and their reports are gone.

    Call it inside a snapshot.
    """
    return isolating(lambda _: check(_unlisted()), ["totals"], lambda key: ("unsigned", key))


def check_since(first_day: date | None) -> Iterator[Finding]:
    """Check the reports of this day and all later ones, or of every day. Each batch is read in its own snapshot."""
    for batch in key_ranges.batches(BRAND_DAYS, after=str(BrandDay("", str(first_day))) if first_day else None):
        with bounded_snapshot():
            found = isolating(check, batch, lambda key: ("report", key))
        yield from found
    with bounded_snapshot():
        found = check_unlisted()
    yield from found


def mend() -> Finding | None:
    """Set every report to what was signed and audited. If the signed totals are in doubt, stop and return why."""
    if doubt := next(signed_totals.check_every_checkpoint_named(), None):
        return doubt
    for batch in key_ranges.batches(BRAND_DAYS):
        if doubt := _mend(batch):
            return doubt
    with bounded_transaction():
        return _mend(_unlisted())


def _mend(brand_days: Collection[BrandDay]) -> Finding | None:
    """Correct these days' reports under the locks on the totals and on signing, or return why they are in doubt."""
    with bounded_transaction():
        totals.lock()
        advisory_lock("signing")
        differences = _differences(brand_days)
        signed = signed_totals.latest({BrandDay.of(key) for key in differences})
        for number in sorted({row.checkpoint for row in signed}):
            if not _is_as_signed(number):
                return Finding("report_mismatch", None, f"The totals under checkpoint {number} are not as signed.")
        totals.report(Totals({key: expected - reported for key, (expected, reported) in differences.items()}))
    return None


def _is_as_signed(number: int) -> bool:
    """Return whether the checkpoint matches its signature, and its bundles and totals still give its root."""
    row = Checkpoint.objects.filter(number=number).first()
    return bool(
        row and SignedCheckpoint.of(row).is_intact and signed_totals.tree_of(number).tree.root.hex() == row.root
    )


def _unlisted() -> set[BrandDay]:
    """Return the days that have audited totals, but neither signed totals nor a report."""
    unsigned = {BrandDay.of(key) for key in bundles.totals_signed_by(None)}
    signed = {BrandDay(row.brand, str(row.day)) for row in signed_totals.latest(unsigned)}
    return unsigned - signed - {BrandDay.of(key) for key in totals.reported(unsigned)}


def _differences(brand_days: Collection[BrandDay]) -> dict[tuple[str, ...], tuple[int, int]]:
    """Return the expected and the reported amount of each figure in which the two differ."""
    if not (wanted := set(brand_days)):
        return {}
    signed = map(signed_totals.flat, signed_totals.latest(wanted))
    expected, reported = totals.summed([*signed, bundles.totals_signed_by(None)]), totals.reported(wanted)
    keys = sorted(key for key in {*expected, *reported} if BrandDay.of(key) in wanted)
    return {key: (expected[key], reported[key]) for key in keys if expected[key] != reported[key]}
