"""The keys with which the operator's own systems call the API."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm
from casino.backoffice.base import Section
from casino.core.models import StaffLogEntry
from casino.players.models import OperatorKey
from casino.players.operator_keys import issue_operator_key, let_move_coins, revoke_operator_key

_LIST = "admin:players_operatorkey_changelist"


class KeyForm(ReasonForm):
    name = forms.CharField(max_length=100)


def create(_subject: None, act: Act) -> HttpResponse:
    key = issue_operator_key(moves_coins=not settings.SECOND_APPROVAL, staff=act.staff, now=act.now, **act.values)
    return act.show_once(f"The key for {act.values['name']}", key, reverse(_LIST))


def approve(key: OperatorKey, act: Act) -> None:
    let_move_coins(key_id=key.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{key} can now credit players.")


def revoke(key: OperatorKey, act: Act) -> None:
    revoke_operator_key(key_id=key.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{key} no longer works.")


@admin.register(OperatorKey)
class Keys(Section):
    page_template = "backoffice/key.html"
    page_actions = {"approve": Action(access.OPERATORS, approve), "revoke": Action(access.OPERATORS, revoke)}

    def more_urls(self) -> list[URLPattern]:
        return [self.route("new/", self.new, "new")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        keys, may_create = OperatorKey.objects.order_by("-revoked_at", "-id"), access.role(request) in access.OPERATORS
        return self.render(
            request, "backoffice/keys.html", {"title": "Operator keys", "keys": keys, "may_create": may_create}
        )

    def page_context(self, request: HttpRequest, key: OperatorKey) -> dict[str, Any]:
        latest = StaffLogEntry.objects.filter(Q(staff=str(key)) | Q(subject=str(key))).order_by("-id")
        return {"log": latest[:50]}

    def new(self, request: HttpRequest) -> HttpResponse:
        return Action(access.OPERATORS, create, KeyForm).run(request, None, _LIST)
