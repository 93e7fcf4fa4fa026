"""The sidebar, showing each role only what it can open."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

_SECTIONS = (
    ("rounds.openround", "support_agent"),
    ("players.player", "group"),
    ("rounds.roundrow", "casino"),
    ("ledger.transfer", "account_balance"),
    ("rules.game", "playing_cards"),
    ("tables.table", "attractions"),
    ("rules.rulesversion", "gavel"),
    ("core.stafflogentry", "history"),
    ("players.housesettings", "settings"),
)


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    home = reverse("admin:index")
    items = [{"title": "Overview", "icon": "dashboard", "link": home, "active": request.path == home}]
    for label, icon in _SECTIONS:
        model = apps.get_model(label)
        if admin.site.get_model_admin(model).has_view_permission(request):
            link = reverse(f"admin:{label.replace('.', '_')}_changelist")
            items.append({"title": model._meta.verbose_name_plural.capitalize(), "icon": icon, "link": link})
    return [{"items": items}]
