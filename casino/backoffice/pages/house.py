"""The house's settings."""

from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm, fingerprint
from casino.backoffice.base import Section
from casino.players.house import ask_to_change, house_settings
from casino.players.models import HouseSettings
from games.rules.operations import set_all_stopped

MOST_FREE_COINS = 1_000_000_000


class SettingsForm(ReasonForm):
    welcome_coins = forms.IntegerField(min_value=0, max_value=MOST_FREE_COINS)
    daily_coins = forms.IntegerField(min_value=1, max_value=MOST_FREE_COINS)
    registration_open = forms.BooleanField(required=False)
    second_factor_required = forms.BooleanField(required=False)


def save(house: HouseSettings, act: Act) -> None:
    if ask_to_change(changes=act.changes_to(house), staff=act.staff, reason=act.reason, now=act.now):
        act.say("The settings are saved.")
    else:
        act.say("Nothing is changed yet. For that many free coins, another operator must save the same amounts.")


def switch_play(house: HouseSettings, act: Act, *, stopped: bool) -> None:
    set_all_stopped(stopped=stopped, staff=act.staff, reason=act.reason, now=act.now)
    act.say("No game takes bets. Open rounds still finish." if stopped else "Play has resumed.")


@admin.register(HouseSettings)
class Settings(Section):
    page_template = "backoffice/settings.html"
    page_actions = {
        "save": Action(access.OPERATORS, save, SettingsForm),
        "stop": Action(access.OPERATORS, partial(switch_play, stopped=True)),
        "resume": Action(access.OPERATORS, partial(switch_play, stopped=False)),
    }

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return self.page(request, "1")

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> HouseSettings:
        return house_settings()

    def page_context(self, request: HttpRequest, house: HouseSettings) -> dict[str, Any]:
        seen = fingerprint(house, *SettingsForm.base_fields.keys() - {"reason"})
        return {
            "original": None,
            "seen": seen,
            "house": house,
            "most": MOST_FREE_COINS,
            "server_requires_second_factor": settings.REQUIRE_SECOND_FACTOR,
        }
