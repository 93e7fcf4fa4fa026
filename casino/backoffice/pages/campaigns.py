"""Campaigns of free rounds, and what each has granted, played and won."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from casino.backoffice import access
from casino.backoffice.actions import Act, Action
from casino.backoffice.base import Section
from casino.core import clock
from games.rounds import campaigns
from games.rounds.models import Campaign


def stop(campaign: Campaign, act: Act) -> None:
    campaigns.stop(campaign, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The campaign is stopped, and its unplayed rounds are withdrawn.")


@admin.register(Campaign)
class Campaigns(Section):
    brand_path = "brand"
    page_template = "backoffice/campaign.html"
    page_actions = {"stop": Action(access.OPERATORS, stop, is_idempotent=True)}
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
        has_expired = campaign.expires_at <= clock.now()
        can_be_stopped = not has_expired and (not campaign.stopped_at or campaigns.unspent(campaign).exists())
        return {
            "campaign": campaign,
            "can_be_stopped": can_be_stopped,
            "why_unplayable": can_be_stopped and campaigns.why_unplayable(campaign, campaign.brand),
            "terms": campaigns.terms_of(campaign).describe(campaign.brand),
            "won": self.amount_won(campaign),
            "played_at": campaign.unit.in_words(campaign.played * campaign.stake),
            "has_expired": has_expired,
        }
