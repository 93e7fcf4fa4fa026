"""The sidebar, showing each role only what it can open."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

_GROUPS = {
    "": {
        "rounds.openround": "support_agent",
        "rounds.walletdebit": "sync_problem",
        "players.player": "group",
        "rounds.roundrow": "casino",
        "ledger.transfer": "account_balance",
    },
    "Oversight": {
        "verification.findingrow": "flag",
        "verification.auditrun": "fact_check",
        "verification.watch": "monitoring",
        "verification.playerday": "table_chart",
        "core.stafflogentry": "history",
    },
    "House": {
        "players.brand": "storefront",
        "integrations.upload": "upload_file",
        "rounds.campaign": "campaign",
        "jackpots.jackpot": "trophy",
        "rules.game": "playing_cards",
        "tables.table": "attractions",
        "rules.rulesversion": "gavel",
        "rules.draft": "edit_document",
        "players.adjustment": "tune",
        "players.operatorkey": "key",
        "archive.month": "database",
        "players.housesettings": "settings",
    },
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    home = reverse("admin:index")
    groups = {title: _items(request, icons) for title, icons in _GROUPS.items()}
    groups[""].insert(0, {"title": "Overview", "icon": "dashboard", "link": home, "active": request.path == home})
    return [{"title": title, "items": items} for title, items in groups.items() if items]


def _items(request: HttpRequest, icons: dict[str, str]) -> list[dict[str, Any]]:
    items = []
    for label, icon in icons.items():
        model = apps.get_model(label)
        section: Any = admin.site.get_model_admin(model)
        if section.is_in_sidebar(request):
            link = reverse(f"admin:{label.replace('.', '_')}_changelist")
            items.append({"title": model._meta.verbose_name_plural.capitalize(), "icon": icon, "link": link})
    return items
