"""The settings that apply to every player."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from casino.core import staff_log
from casino.core.models import StaffLogEntry
from casino.core.refusals import WrongState
from casino.players.models import HouseSettings

_CHANGED = "Changed the house settings"
_ASKED, _APPROVED, _REJECTED = "Asked for more free coins", "Approved more free coins", "Rejected more free coins"
LOGGED_ACTIONS = (_CHANGED, _ASKED, _APPROVED, _REJECTED)


def change_house_settings(
    *, changes: dict[str, object], staff: str, reason: str, now: datetime, action: str = _CHANGED
) -> None:
    HouseSettings.objects.get_or_create()
    staff_log.change(HouseSettings.objects.all(), changes, staff=staff, action=action, reason=reason, now=now)


def house_settings() -> HouseSettings:
    return HouseSettings.objects.first() or HouseSettings()


def ask_to_change(*, changes: dict[str, Any], staff: str, reason: str, now: datetime) -> dict[str, int]:
    """Make the changes that one operator may make alone, and return those that now wait for a second operator.

    Those are raises of the free coins past what one operator may adjust a balance by. They replace any earlier raise
    that is still waiting.
    """
    with transaction.atomic():
        house = lock_house_settings()
        raised = {
            name: changes[name]
            for name in ("welcome_coins", "daily_coins")
            if settings.SECOND_APPROVAL and changes[name] > max(getattr(house, name), settings.ADJUSTMENT_THRESHOLD)
        }
        at_once = {name: value for name, value in changes.items() if name not in raised}
        change_house_settings(changes=at_once, staff=staff, reason=reason, now=now)
        if raised:
            staff_log.record(staff=staff, action=_ASKED, reason=reason, after=raised, now=now)
    return raised


def waiting_raise() -> StaffLogEntry | None:
    """Return the request for more free coins that waits for a second operator. Its `after` has the amounts.

    A request lapses when one of its amounts is changed in another way.
    """
    if not (request := StaffLogEntry.objects.filter(action=_ASKED).order_by("id").last()):
        return None
    ends_it = Q(action__in=(_APPROVED, _REJECTED)) | Q(action=_CHANGED, after__has_any_keys=list(request.after))
    return None if StaffLogEntry.objects.filter(ends_it, id__gt=request.id).exists() else request


def decide_raise(*, approved: bool, staff: str, reason: str, now: datetime) -> None:
    """Approve or reject the raise that is waiting. Whoever asked for it may reject it, but not approve it."""
    with transaction.atomic():
        lock_house_settings()
        if not (request := waiting_raise()):
            raise WrongState("No raise of the free coins is waiting.")
        if not approved:
            staff_log.record(staff=staff, action=_REJECTED, reason=reason, before=request.after, now=now)
        elif request.staff == staff and settings.SECOND_APPROVAL:
            raise WrongState("You asked for it, so another operator must approve it.")
        else:
            change_house_settings(changes=request.after, staff=staff, reason=reason, now=now, action=_APPROVED)


def lock_house_settings() -> HouseSettings:
    """Lock the settings' row, creating it if need be, and return it. The caller must be in a transaction."""
    return HouseSettings.objects.select_for_update(no_key=True).get_or_create()[0]
