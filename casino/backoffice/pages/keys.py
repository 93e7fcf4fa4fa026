"""The keys with which the operator's own systems call the API."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, reverse

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm
from casino.backoffice.base import Section
from casino.core.models import StaffLogEntry
from casino.core.refusals import Invalid
from casino.players.brands import brands_in
from casino.players.models import OperatorKey, Scope
from casino.players.operator_keys import issue_operator_key, let_move_coins, revoke_operator_key, scopes_for

_LIST = "admin:players_operatorkey_changelist"


class KeyForm(ReasonForm):
    name = forms.CharField(max_length=100)
    brand = forms.CharField(required=False)
    scopes = forms.MultipleChoiceField(choices=Scope.choices, required=False)


def _scopes_open_to(request: HttpRequest) -> list[Scope]:
    return [each for each in Scope if each != Scope.METRICS or not access.is_confined(request)]


def create(_subject: None, act: Act) -> HttpResponse:
    brands = [each.slug for each in brands_in(access.confinement(act.request))]
    if (brand := act.values["brand"] or brands[0]) not in brands:
        raise Invalid({"Brand": [f"Must be one of {', '.join(brands)}."]})
    allowed = [each for each in _scopes_open_to(act.request) if each in scopes_for(brand)]
    if not set(scopes := act.values["scopes"] or allowed) <= set(allowed):
        raise Invalid({"Scopes": [f"This key can have only {', '.join(allowed)}."]})
    key = issue_operator_key(
        name=act.values["name"],
        brand=brand,
        scopes=scopes,
        moves_coins=not settings.SECOND_APPROVAL,
        staff=act.staff,
        reason=act.reason,
        now=act.now,
    )
    return act.show_once(f"The key for {act.values['name']}", key, reverse(_LIST))


def approve(key: OperatorKey, act: Act) -> None:
    let_move_coins(key_id=key.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{key} can now move coins.")


def revoke(key: OperatorKey, act: Act) -> None:
    revoke_operator_key(key_id=key.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{key} no longer works.")


@admin.register(OperatorKey)
class Keys(Section):
    brand_path = "brand"
    page_template = "backoffice/key.html"
    page_actions = {"approve": Action(access.OPERATORS, approve), "revoke": Action(access.OPERATORS, revoke)}

    def get_queryset(self, request: HttpRequest) -> QuerySet[OperatorKey]:
        """One that only reads the metrics is the house's."""
        keys = super().get_queryset(request)
        return keys.exclude(scopes=[Scope.METRICS]) if access.is_confined(request) else keys

    def more_urls(self) -> list[URLPattern]:
        return [self.route("new/", self.new, "new")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        brands = brands_in(access.confinement(request))
        context = {
            "title": "Operator keys",
            "keys": self.get_queryset(request).select_related("brand").order_by("-revoked_at", "-id"),
            "may_create": access.role(request) in access.OPERATORS,
            "brands": brands if len(brands) > 1 else [],
            "scopes": _scopes_open_to(request),
        }
        return self.render(request, "backoffice/keys.html", context)

    def page_context(self, request: HttpRequest, key: OperatorKey) -> dict[str, Any]:
        latest = StaffLogEntry.objects.filter(Q(staff=str(key)) | Q(subject=str(key))).order_by("-id")
        return {"log": latest[:50]}

    def new(self, request: HttpRequest) -> HttpResponseBase:
        return Action(access.OPERATORS, create, KeyForm).run(request, None, _LIST)
