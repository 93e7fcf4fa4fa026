"""Works out the totals of bundles that were made before checkpoints signed any totals."""

from datetime import datetime

from casino.core.database import bounded_transaction
from verification import finding_store, key_ranges, rebuild, totals
from verification.audit import SCHEDULE
from verification.models import Bundle

MOST_BUNDLES = 20


def add_missing_totals(now: datetime) -> bool:
    """Add their totals to some of the bundles that have none, and return whether there were any such bundles.

    Totals are added up from the rounds' rows, and a wrong figure that has been signed can never be corrected. So each
    row is first compared with its events, and rebuilt if it differs.
    """
    waiting = Bundle.objects.filter(totals__isnull=True).order_by("id").only("rounds", "transfers")
    bundles, rounds_compared = list(waiting[:MOST_BUNDLES]), 0
    for bundle in bundles:
        if repairs := rebuild.compare_rounds(bundle.rounds):
            finding_store.record([finding for repair in repairs for finding in repair.findings], now)
            rebuild.mend(repairs, staff=SCHEDULE, now=now)
        with bounded_transaction():
            waiting.filter(id=bundle.id).update(totals=totals.nested(totals.of(bundle.rounds, bundle.transfers)))
        rounds_compared += len(bundle.rounds)
        if rounds_compared >= key_ranges.BATCH_SIZE:
            break
    return bool(bundles)
