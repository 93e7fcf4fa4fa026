"""Adjustments to balances, and their approval."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm
from casino.backoffice.base import Section
from casino.players import adjustments
from casino.players.models import Adjustment
from casino.players.wallets import wallets_of


class ApprovalForm(ReasonForm):
    even_if_closed = forms.BooleanField(required=False)


def decide(adjustment: Adjustment, act: Act, *, approved: bool) -> None:
    adjustments.decide(adjustment_id=adjustment.id, approved=approved, staff=act.staff, now=act.now, **act.values)
    act.say("The balance is adjusted." if approved else "The adjustment is rejected.")


@admin.register(Adjustment)
class Adjustments(Section):
    brand_path = "player__brand"
    page_template = "backoffice/adjustment.html"
    page_actions = {
        "approve": Action(access.OPERATORS, partial(decide, approved=True), ApprovalForm),
        "reject": Action(access.OPERATORS, partial(decide, approved=False)),
    }
    when_empty = "An operator adjusts a balance on the player's page. A large adjustment waits here for a second."

    list_display = ("__str__", "player", "of_brand", "status", "asked_by", "asked_at", "reason")
    list_filter = ("status",)
    lookups = ("status__exact",)
    list_select_related = ("player__brand",)
    ordering = ("-id",)

    def page_context(self, request: HttpRequest, adjustment: Adjustment) -> dict[str, Any]:
        return {"adjustment": adjustment, "balance": wallets_of(adjustment.player)[adjustment.currency].balance}
