"""The staff log."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.text import smart_split

from casino.backoffice import access, log_entries
from casino.backoffice.base import Section
from casino.backoffice.links import link, round_link
from casino.backoffice.search import Search
from casino.core.models import StaffLogEntry
from casino.integrations.staff_log import entries_within
from games.rounds.models import RoundRow


@admin.register(StaffLogEntry)
class StaffLog(Section):
    brand_path = ""  # see `get_queryset`
    when_empty = "Every sign-in, and everything that staff and operator keys do, is listed here."

    list_display = ("at", "staff", "action", "about", "change", "reason")
    list_display_links = None
    ordering = ("-id",)
    search_fields = ("staff",)
    search_help_text = "Who, action, player, round id, or time"

    def get_queryset(self, request: HttpRequest) -> QuerySet[StaffLogEntry]:
        return entries_within(access.confinement(request))

    def matching(self, search: Search) -> Q:
        words = [
            Q(staff__icontains=word) | Q(action__icontains=word) | Q(subject__icontains=word)
            for word in [each.strip('"') for each in smart_split(search.text)][:10] or [search.text]
        ]
        of_rounds = Q(subject__in=list(map(str, search.rounds)))
        then = Q(at__gte=search.period[0], at__lt=search.period[1]) if search.period else Q()
        return Q(*words) | log_entries.about(search.players) | of_rounds | then

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        subjects = log_entries.subjects_of(page.result_list)
        for entry in page.result_list:
            entry.subject_row = subjects.get(entry.subject)
        return page

    @admin.display(description="Subject")
    def about(self, entry: StaffLogEntry) -> str:
        row = vars(entry)["subject_row"]
        return round_link(row.id) if isinstance(row, RoundRow) else link(row) if row else entry.subject

    def change(self, entry: StaffLogEntry) -> str:
        return log_entries.change(entry)
