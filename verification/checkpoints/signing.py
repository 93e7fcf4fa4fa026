"""Signing a checkpoint over all that has been audited since the last."""

from dataclasses import asdict
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Func, IntegerField, Sum

from casino.core.database import snapshot
from casino.core.sql import advisory_lock_sql, send
from casino.core.usage import UsageError
from verification import recording
from verification.checkpoints import anchor, checks, signatures, signed_totals
from verification.checkpoints.anchor import Anchor
from verification.checkpoints.signatures import SignedCheckpoint
from verification.models import Bundle, Checkpoint


def sign(now: datetime) -> SignedCheckpoint:
    """It follows the anchor if the database has lost that, so the break stays in the chain for all to see."""
    if Checkpoint.objects.exists() and not Checkpoint.objects.filter(public_key__in=signatures.trusted_keys()).exists():
        raise UsageError(
            "No checkpoint so far was signed with a key that this process trusts. Give it the same CASINO_SIGNING_KEY "
            "as the other hosts or, after a change of key, add the earlier public key to CASINO_TRUSTED_KEYS."
        )
    kept = anchor.read()
    recording.record(findings := list(checks.check_anchor()), now)
    with transaction.atomic():
        send(advisory_lock_sql("signing"))
        latest = Checkpoint.objects.order_by("number").last()
        last = Anchor(latest.number, latest.hash) if latest and latest.number > kept.number else kept
        number = last.number + 1
        Bundle.objects.filter(checkpoint=None).update(checkpoint=number)
        sizes = Bundle.objects.filter(checkpoint=number).aggregate(r=_count("rounds"), t=_count("transfers"))
        signed_totals.add_to(number)
        root = signed_totals.tree_of(number)[0].root.hex()
        signed = signatures.sign(
            number=number, previous=last.hash, root=root, rounds=sizes["r"], transfers=sizes["t"], now=now
        )
        Checkpoint.objects.create(**asdict(signed))
    if last == kept or not findings:
        anchor.advance(Anchor(signed.number, signed.hash))
    return signed


def keep_up(now: datetime) -> None:
    """Sign one if it is time and there is something to cover. Otherwise, follow those that other hosts have signed."""
    latest = Checkpoint.objects.order_by("number").last()
    is_recent = latest and now - settings.CHECKPOINT_INTERVAL < latest.signed_at <= now + settings.CHECKPOINT_INTERVAL
    if not is_recent and Bundle.objects.filter(checkpoint=None).exists():
        sign(now)
        _check_recent_reports(now)
    elif findings := list(checks.check_anchor()):
        recording.record(findings, now)
    elif latest and not any(checks.check_signature(latest)):
        anchor.advance(Anchor(latest.number, latest.hash))


def _check_recent_reports(now: datetime) -> None:
    """A full audit checks the rest."""
    if not Bundle.objects.filter(totals__isnull=True).exists():
        with snapshot():
            found = list(signed_totals.check_reports(since=(now - timedelta(days=1)).date()))
        recording.record(found, now)


def _count(ids: str) -> Sum:
    return Sum(Func(F(ids), function="cardinality", output_field=IntegerField()), default=0)
