"""Progressive jackpots, and each one's history."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from casino.backoffice import access, jackpot_display
from casino.backoffice.base import Section
from casino.backoffice.charts import Series, chart
from games.jackpots.models import Jackpot, Tally
from games.jackpots.terms import PARTS_OF_A_COIN, Pot
from games.rounds.models import OpenRound

WINS_ON_A_PAGE = 25


@admin.register(Jackpot)
class Jackpots(Section):
    readers = access.EVERYONE
    brand_path = "brand"
    page_template = "backoffice/jackpot.html"
    when_empty = "An operator adds a jackpot in a brand's form."

    list_display = ("name", "of_brand", "amount_now", "on_games")
    list_select_related = ("brand", "wallet", "heir")
    ordering = ("brand", "-heir", "place")

    def is_in_sidebar(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request) and self.get_queryset(request).exists()

    @admin.display(description="Amount")
    def amount_now(self, jackpot: Jackpot) -> str:
        return f"Ended, and moved to {jackpot.heir}" if jackpot.heir else jackpot.unit.figure(jackpot.amount)

    @admin.display(description="Games")
    def on_games(self, jackpot: Jackpot) -> str:
        return ", ".join(jackpot.games)

    def page_context(self, request: HttpRequest, jackpot: Jackpot) -> dict[str, Any]:
        tallies, unit = jackpot.tallies.defer("rounds", "stakes").order_by("-seq"), jackpot.unit
        pot = last.pot if (last := tallies.first()) else Pot()
        wins = tallies.filter(winner__isnull=False)
        if (before := request.GET.get("before", "")).isdecimal() and len(before) < 19:
            wins = wins.filter(seq__lt=int(before))
        shown = list(wins[: WINS_ON_A_PAGE + 1])
        return {
            "jackpot": jackpot,
            "terms": jackpot_display.terms_in_words(jackpot.terms, unit),
            "next_terms": jackpot.after_next_win and jackpot_display.terms_in_words(jackpot.latest_terms, unit),
            "figures": {
                "Contributions": unit.figure(pot.contributed // PARTS_OF_A_COIN),
                "Resets": unit.figure(pot.resets),
                "Awards": unit.figure(pot.awards),
                "In the pot": unit.figure(pot.coins),
            },
            "wins": shown[:WINS_ON_A_PAGE],
            "older_than": shown[-2].seq if len(shown) > WINS_ON_A_PAGE else None,
            "unpaid": set(OpenRound.objects.filter(id__in=[win.winner for win in shown]).values_list("id", flat=True)),
            "charts": [_chart_of(shown[:WINS_ON_A_PAGE][::-1], jackpot)] if len(shown) > 1 else [],
            "ancestors": Jackpot.objects.filter(heir=jackpot),
        }


def _chart_of(wins: list[Tally], jackpot: Jackpot) -> dict[str, Any]:
    amounts = [float(jackpot.unit.in_units(win.award or 0)) for win in wins]
    labels = [f"{win.at.day} {win.at:%b}" for win in wins]
    return chart(f"Each win, in {jackpot.unit.name}", labels, [Series("Won", amounts)])
