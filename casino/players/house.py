"""The settings that apply to every player."""

from datetime import datetime

from casino.core import staff_log
from casino.players.models import HouseSettings


def change_house_settings(
    *, changes: dict[str, object], staff: str, reason: str, now: datetime, action: str = "Changed the house settings"
) -> None:
    HouseSettings.objects.get_or_create()
    staff_log.change(HouseSettings.objects.all(), changes, staff=staff, action=action, reason=reason, now=now)


def house_settings() -> HouseSettings:
    return HouseSettings.objects.first() or HouseSettings()
