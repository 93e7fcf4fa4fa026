"""The settings that apply to every player."""

from datetime import datetime
from typing import Any

from django.conf import settings

from casino.core import staff_log
from casino.core.models import StaffLogEntry
from casino.players.models import HouseSettings

_ASKED, _CHANGED = "Asked for more free coins", "Changed the house settings"


def change_house_settings(
    *, changes: dict[str, object], staff: str, reason: str, now: datetime, action: str = _CHANGED
) -> None:
    HouseSettings.objects.get_or_create()
    staff_log.change(HouseSettings.objects.all(), changes, staff=staff, action=action, reason=reason, now=now)


def house_settings() -> HouseSettings:
    return HouseSettings.objects.first() or HouseSettings()


def ask_to_change(*, changes: dict[str, Any], staff: str, reason: str, now: datetime) -> bool:
    """Whether it is done. More free coins than one operator may adjust by take two, who ask for the same in turn."""
    house = house_settings()
    raised = {
        name: changes[name]
        for name in ("welcome_coins", "daily_coins")
        if changes[name] > max(getattr(house, name), settings.ADJUSTMENT_THRESHOLD)
    }
    last = StaffLogEntry.objects.filter(action__in=(_ASKED, _CHANGED)).order_by("id").last()
    is_seconded = last and (last.action, last.after) == (_ASKED, raised) and last.staff != staff
    if raised and settings.SECOND_APPROVAL and not is_seconded:
        staff_log.record(staff=staff, action=_ASKED, reason=reason, after=raised, now=now)
        return False
    change_house_settings(changes=changes, staff=staff, reason=reason, now=now)
    return True
