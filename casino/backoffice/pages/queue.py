"""Support's queue: every open round, oldest first."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern

from casino.backoffice import access, desk
from casino.backoffice.actions import Act, Action
from casino.backoffice.base import Section
from casino.backoffice.reasons import require_no_personal_details
from casino.core import clock
from casino.players.brands import within
from games.rounds.models import OpenRound, RoundRow
from games.rounds.queries import all_open_rounds


class SelectionForm(desk.FinishForm):
    rounds = forms.ModelMultipleChoiceField(RoundRow.objects.all(), error_messages={"required": "Select at least one."})


def finish_selection(_subject: None, act: Act) -> None:
    theirs = act.values["rounds"].filter(within(access.confinement(act.request), "player__brand"))
    rounds = list(theirs.select_related("player"))
    require_no_personal_details(act.reason, about=rounds)
    desk.finish(rounds, act)


FINISH_SELECTION = Action(access.DESK, finish_selection, SelectionForm, is_idempotent=True)


@admin.register(OpenRound)
class Queue(Section):
    readers = access.EVERYONE
    brand_path = "player__brand"

    def more_urls(self) -> list[URLPattern]:
        return [self.route("finish/", self.finish, "finish")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        theirs = within(access.confinement(request), self.brand_path)
        rows = all_open_rounds().filter(theirs).select_related("player__brand").order_by("created_at", "id")
        page = Paginator(rows, self.list_per_page).get_page(request.GET.get("page"))
        standstills = desk.standstills(list(page), clock.now())
        context = {
            "title": "Open rounds",
            "page": page,
            "standstills": standstills,
            "selectable": access.role(request) in access.DESK,
        }
        return self.render(
            request, "backoffice/queue.html", context | {"active": any(each.player_is_active for each in standstills)}
        )

    def finish(self, request: HttpRequest) -> HttpResponseBase:
        return FINISH_SELECTION.run(request, None, "admin:rounds_openround_changelist")
