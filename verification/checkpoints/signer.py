"""Signs checkpoints over the bundles that have been audited since the last one."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F, Func, IntegerField, QuerySet, Sum

from casino.core.database import advisory_lock, bounded_transaction
from casino.core.usage import UsageError
from verification import finding_store
from verification.checkpoints import anchor, bundles, checks, report_checks, signatures, signed_totals
from verification.checkpoints.anchor import Anchor
from verification.checkpoints.signatures import SignedCheckpoint
from verification.models import Bundle, Checkpoint

# After an outage, several checkpoints share the waiting bundles. Signing, auditing and each receipt read a whole one.
MOST_BUNDLES = 1000


def sign(now: datetime) -> SignedCheckpoint:
    """Sign a checkpoint over the oldest bundles that are under none.

    If the database has lost the anchor's checkpoint, the new one follows the anchor, so the break stays visible.
    """
    trusted = Checkpoint.objects.filter(public_key__in=signatures.trusted_keys()).order_by("public_key")
    if Checkpoint.objects.exists() and not trusted.first():
        raise UsageError(
            "No checkpoint so far was signed with a key that this process trusts. Give it the same CASINO_SIGNING_KEY "
            "as the other hosts or, after a change of key, add the earlier public key to CASINO_TRUSTED_KEYS."
        )
    kept = anchor.read()
    finding_store.record(findings := list(checks.check_anchor()), now)
    with bounded_transaction():
        advisory_lock("signing")
        latest = Checkpoint.objects.order_by("number").last()
        last = Anchor(latest.number, latest.hash) if latest and latest.number > kept.number else kept
        number = last.number + 1
        Bundle.objects.filter(id__in=list(_waiting("checkpoint")[:MOST_BUNDLES])).update(checkpoint=number)
        sizes = Bundle.objects.filter(checkpoint=number).aggregate(r=_count("rounds"), t=_count("transfers"))
        signed_totals.add_to(number, MOST_BUNDLES)
        root = signed_totals.tree_of(number).tree.root.hex()
        signed = signatures.sign(
            number=number, previous=last.hash, root=root, rounds=sizes["r"], transfers=sizes["t"], now=now
        )
        Checkpoint.objects.create(**asdict(signed))
    if last == kept or not findings:
        anchor.advance(Anchor(signed.number, signed.hash))
    return signed


def sign_all(now: datetime) -> Iterator[SignedCheckpoint]:
    """Sign as many checkpoints as it takes to cover the bundles that are waiting now, and at least one."""
    newest = Bundle.objects.order_by("id").values_list("id", flat=True).last() or 0
    yield sign(now)
    while any(_waiting(field).filter(id__lte=newest).first() for field in _fields_to_sign()):
        yield sign(now)


def keep_up(now: datetime) -> bool:
    """Sign a checkpoint if one is due, or else follow those that other hosts have signed.

    Return whether enough bundles are still waiting to fill another checkpoint.
    """
    latest = Checkpoint.objects.order_by("number").last()
    is_recent = latest and now - settings.CHECKPOINT_INTERVAL < latest.signed_at <= now + settings.CHECKPOINT_INTERVAL
    if _can_fill_a_checkpoint() or (not is_recent and _waiting("checkpoint").first()):
        sign(now)
        if _can_fill_a_checkpoint():
            return True
        _check_recent_reports(now)
    elif findings := list(checks.check_anchor()):
        finding_store.record(findings, now)
    elif latest and not any(checks.check_signature(latest)):
        anchor.advance(Anchor(latest.number, latest.hash))
    return False


def _waiting(field: str) -> QuerySet[Bundle, int]:
    """Return the ids of the bundles that have no checkpoint in this field, oldest first, as its index has them."""
    return Bundle.objects.filter(**{field: None}).order_by(field, "id").values_list("id", flat=True)


def _fields_to_sign() -> list[str]:
    """Return the fields of a bundle that the next checkpoint would fill."""
    return ["checkpoint"] if bundles.any_lack_totals() else ["checkpoint", "totalled_in"]


def _can_fill_a_checkpoint() -> bool:
    return any(_waiting(field)[MOST_BUNDLES - 1 : MOST_BUNDLES] for field in _fields_to_sign())


def _check_recent_reports(now: datetime) -> None:
    """Compare the reports of yesterday and today with what was signed. A full audit checks the other days."""
    if not bundles.any_lack_totals():
        finding_store.record(list(report_checks.check_since((now - timedelta(days=1)).date())), now)


def _count(ids: str) -> Sum:
    return Sum(Func(F(ids), function="cardinality", output_field=IntegerField()), default=0)
