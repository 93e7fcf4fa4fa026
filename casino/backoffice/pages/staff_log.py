"""The staff log."""

from django.contrib import admin

from casino.backoffice.base import Section
from casino.core.models import StaffLogEntry


@admin.register(StaffLogEntry)
class StaffLog(Section):
    when_empty = "Every sign-in, and everything that staff do, is listed here."

    list_display = ("at", "staff", "action", "subject", "change", "reason")
    list_display_links = None
    ordering = ("-id",)
    search_fields = ("staff", "subject", "action")
    search_help_text = "Who, action, or subject"

    def change(self, entry: StaffLogEntry) -> str:
        before = entry.before or {}
        return "; ".join(
            f"{name.replace('_', ' ')}: " + f"{_brief(before.get(name))} → " * (name in before) + _brief(value)
            for name, value in (entry.after or {}).items()
        )


def _brief(value: object) -> str:
    text = ("yes" if value else "no") if isinstance(value, bool) else str(value)
    return text if len(text) < 40 else f"{text[:12]}…"
