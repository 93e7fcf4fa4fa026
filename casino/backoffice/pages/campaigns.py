"""Campaigns of free rounds, and what each has granted, played and won."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from casino.backoffice.base import Section
from casino.core import clock
from games.rounds.campaigns import terms_of
from games.rounds.models import Campaign


@admin.register(Campaign)
class Campaigns(Section):
    brand_path = "brand"
    page_template = "backoffice/campaign.html"
    when_empty = "An operator starts a campaign on a brand's page, or with casino free-rounds grant."

    list_display = ("name", "of_brand", "game", "rounds_granted", "rounds_played", "amount_won", "created_at")
    list_select_related = ("brand",)
    ordering = ("-id",)

    def is_in_sidebar(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request) and self.get_queryset(request).exists()

    @admin.display(description="Granted")
    def rounds_granted(self, campaign: Campaign) -> str:
        return f"{campaign.granted:,}"

    @admin.display(description="Played")
    def rounds_played(self, campaign: Campaign) -> str:
        return f"{campaign.played:,}"

    @admin.display(description="Won")
    def amount_won(self, campaign: Campaign) -> str:
        return campaign.unit.figure(int(campaign.won))

    def page_context(self, request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
        return {
            "campaign": campaign,
            "terms": terms_of(campaign).describe(campaign.brand),
            "won": self.amount_won(campaign),
            "played_at": campaign.unit.in_words(campaign.played * campaign.stake),
            "has_expired": campaign.expires_at <= clock.now(),
        }
