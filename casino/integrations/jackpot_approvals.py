"""Saving a brand from the admin, where a change to its jackpots waits for a second operator."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction

from casino.core import staff_log
from casino.core.refusals import WrongState
from casino.integrations import brand_files, jackpot_documents
from casino.integrations.brand_documents import document_of
from casino.players.brands import lock_brands
from casino.players.models import Brand
from games.jackpots.models import Proposal


def save_brand(*, document: dict[str, Any], staff: str, reason: str, now: datetime) -> tuple[Brand, bool]:
    """Save all of a brand's file but any change to its jackpots. Return the brand, and whether such a change waits."""
    with transaction.atomic():
        lock_brands()
        before, after = jackpot_documents.document_of(Brand(slug=document["slug"])), document["jackpots"]
        if before == after or not settings.SECOND_APPROVAL:
            return brand_files.apply(document=document, staff=staff, reason=reason, now=now), False
        with transaction.atomic():  # This finds every problem now, and not when the change is approved.
            brand_files.apply(document=document, staff=staff, now=now)
            transaction.set_rollback(True)
        brand = brand_files.apply(document=document | {"jackpots": before}, staff=staff, reason=reason, now=now)
        (
            proposal := Proposal(brand=brand, before=before, after=after, asked_by=staff, asked_at=now, reason=reason)
        ).save()
        _log(proposal, "Asked for a change to jackpots", staff, reason, now)
    return brand, True


def decide(*, brand: Brand, approved: bool, staff: str, reason: str, now: datetime) -> None:
    """Make or drop the change that is waiting. Whoever asked for it may withdraw it, but not approve it."""
    with transaction.atomic():
        lock_brands()
        if not (proposal := Proposal.objects.select_related("brand").filter(brand=brand).first()):
            raise WrongState("No change to the jackpots is waiting.")
        if approved:
            if staff == proposal.asked_by and settings.SECOND_APPROVAL:
                raise WrongState("You asked for it, so another operator must approve it.")
            if jackpot_documents.document_of(brand) != proposal.before:
                raise WrongState("The jackpots have been changed since this was asked for. Reject it, and ask again.")
            document = document_of(proposal.brand) | {"jackpots": proposal.after}
            brand_files.apply(document=document, staff=staff, reason=reason, now=now)
        _log(proposal, f"{'Approved' if approved else 'Rejected'} a change to jackpots", staff, reason, now)
        proposal.delete()


def _log(proposal: Proposal, action: str, staff: str, reason: str, now: datetime) -> None:
    after = {"jackpots": proposal.after}
    staff_log.record(staff=staff, action=action, subject=proposal.brand.subject, reason=reason, after=after, now=now)
