"""Games and their published rules."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, reverse

from casino.backoffice import access, rules_display
from casino.backoffice.actions import Act, Action
from casino.backoffice.base import Section
from casino.backoffice.premises import same_restriction
from casino.core.models import StaffLogEntry
from casino.players.house import house_settings
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Game, RulesVersion
from games.rules.operations import set_enabled, set_shows_returns
from games.rules.queries import by_hash, published
from games.rules.text import as_text


def disable(game: Game, act: Act) -> None:
    set_enabled(slug=game.slug, enabled=False, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{game} takes no more bets. Its open rounds still finish.")


def enable(game: Game, act: Act) -> None:
    set_enabled(slug=game.slug, enabled=True, staff=act.staff, reason=act.reason, now=act.now)
    if obstacle := why_no_bets(game.slug):
        act.say(f"{game} is enabled, but it takes no bets while {obstacle}.")
    else:
        act.say(f"{game} is taking bets.")


def why_no_bets(slug: str) -> str:
    """Return what stops every bet on a game, as words that follow "while", or an empty string if nothing does."""
    if house_settings().play_stopped:
        return "all play is stopped"
    try:
        with calling_engine(slug):
            published(slug).ruleset  # noqa: B018  # Reading the rules loads their engine.
    except OutOfOrder:
        return "the game is out of order"
    return "" if Game.objects.get(slug=slug).enabled else "the game is disabled"


def switch_returns(game: Game, act: Act, *, shown: bool) -> None:
    set_shows_returns(slug=game.slug, shown=shown, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"The returns of {game} are now {'on' if shown else 'off'} the players' routes.")


@admin.register(Game)
class Games(Section):
    page_template = "backoffice/game.html"
    page_actions = {
        "disable": Action(access.OPERATORS, disable),
        "enable": Action(
            access.OPERATORS, enable, premise=same_restriction("why it is disabled", imposed_by="Disabled a game")
        ),
        "show-returns": Action(access.OPERATORS, partial(switch_returns, shown=True)),
        "hide-returns": Action(access.OPERATORS, partial(switch_returns, shown=False)),
    }
    when_empty = "`casino setup` publishes the shipped games, and `casino rules publish FILE` your own."

    list_display = ("slug", "kind", "current_version", "enabled", "shows_returns")
    ordering = ("slug",)

    def page_context(self, request: HttpRequest, game: Game) -> dict[str, Any]:
        versions = list(game.versions.order_by("-number"))
        log = StaffLogEntry.objects.filter(subject=game.slug).order_by("-id")[:15]
        return {
            "game": game,
            "versions": versions,
            "log": log,
            "play_stopped": house_settings().play_stopped,
            **_sheet(request, versions[0]),
        }

    def current_version(self, game: Game) -> int:
        return game.versions.latest("number").number


@admin.register(RulesVersion)
class Versions(Section):
    page_template = "backoffice/version.html"
    when_empty = Games.when_empty

    list_display = ("rules", "published_at", "rules_hash")
    ordering = ("-id",)

    def more_urls(self) -> list[URLPattern]:
        return [self.route("<str:object_id>/workbook/", self.workbook, "workbook")]

    def workbook(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        version = self.find(request, object_id)
        with calling_engine(version.game_id):
            return rules_display.as_workbook(request, by_hash(version.rules_hash))

    def page_context(self, request: HttpRequest, version: RulesVersion) -> dict[str, Any]:
        return {"version": version, **_sheet(request, version)}

    def rules(self, version: RulesVersion) -> str:
        return str(version)


def _sheet(request: HttpRequest, version: RulesVersion) -> dict[str, Any]:
    try:
        with calling_engine(version.game_id):
            ruleset = by_hash(version.rules_hash)
            workbook = reverse("admin:rules_rulesversion_workbook", args=[version.id])
            return {"document": as_text(ruleset), "workbook": workbook, **rules_display.sheet(request, ruleset)}
    except OutOfOrder as fault:
        return {"out_of_order": fault.cause}
