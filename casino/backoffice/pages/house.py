"""The house's settings."""

from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm
from casino.backoffice.base import Section
from casino.backoffice.premises import Premise, same_restriction
from casino.core.models import StaffLogEntry
from casino.players.house import (
    LOGGED_ACTIONS,
    ask_to_change,
    decide_raise,
    house_settings,
    lock_house_settings,
    waiting_raise,
)
from casino.players.models import HouseSettings
from games.rules.operations import set_all_stopped

MOST_FREE_COINS = 1_000_000_000


class SettingsForm(ReasonForm):
    welcome_coins = forms.IntegerField(min_value=0, max_value=MOST_FREE_COINS)
    daily_coins = forms.IntegerField(min_value=1, max_value=MOST_FREE_COINS)
    registration_open = forms.BooleanField(required=False)
    second_factor_required = forms.BooleanField(required=False)


def save(house: HouseSettings, act: Act) -> None:
    if raised := ask_to_change(changes=act.values_besides_reason, staff=act.staff, reason=act.reason, now=act.now):
        amounts = " and ".join(name.replace("_", " ") for name in raised)
        act.say(f"The raise of the {amounts} waits for a second operator. The other settings are saved.")
    else:
        act.say("The settings are saved.")


def decide(house: HouseSettings, act: Act, *, approved: bool) -> None:
    decide_raise(approved=approved, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The free coins are raised." if approved else "The raise is rejected.")


def switch_play(house: HouseSettings, act: Act, *, stopped: bool) -> None:
    set_all_stopped(stopped=stopped, staff=act.staff, reason=act.reason, now=act.now)
    act.say("No game takes bets. Open rounds still finish." if stopped else "Play has resumed.")


def _waiting_raise_as_shown(_house: HouseSettings) -> dict[str, object]:
    request = waiting_raise()
    return {"the raise that waits for approval": request and request.id}


def _settings_as_shown(house: HouseSettings) -> dict[str, object]:
    """Include the waiting raise, since saving can replace it."""
    shown = {name: getattr(house, name) for name in SettingsForm.base_fields if name != "reason"}
    return shown | _waiting_raise_as_shown(house)


_SAME_SETTINGS = Premise(_settings_as_shown, lambda _: lock_house_settings())
_SAME_RAISE = Premise(_waiting_raise_as_shown, lambda _: lock_house_settings())
_SAME_STOP = same_restriction("why play is stopped", imposed_by="Stopped all play", subject=lambda _: "")


@admin.register(HouseSettings)
class Settings(Section):
    page_template = "backoffice/settings.html"
    page_actions = {
        "save": Action(access.OPERATORS, save, SettingsForm, premise=_SAME_SETTINGS),
        "approve-raise": Action(access.OPERATORS, partial(decide, approved=True), premise=_SAME_RAISE),
        "reject-raise": Action(access.OPERATORS, partial(decide, approved=False), premise=_SAME_RAISE),
        "stop": Action(access.OPERATORS, partial(switch_play, stopped=True)),
        "resume": Action(access.OPERATORS, partial(switch_play, stopped=False), premise=_SAME_STOP),
    }

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return self.page(request, "1")

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> HouseSettings:
        return house_settings()

    def page_context(self, request: HttpRequest, house: HouseSettings) -> dict[str, Any]:
        return {
            "original": None,
            "house": house,
            "most": MOST_FREE_COINS,
            "waiting_raise": waiting_raise(),
            "server_requires_second_factor": settings.REQUIRE_SECOND_FACTOR,
            "log": StaffLogEntry.objects.filter(
                action__in=[*LOGGED_ACTIONS, "Stopped all play", "Resumed play"]
            ).order_by("-id")[:15],
        }
