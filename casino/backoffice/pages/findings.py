"""Findings, and what staff say of them."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from casino.backoffice import access
from casino.backoffice.base import Act, Action, Section
from casino.backoffice.templatetags.backoffice import round_link
from casino.core.ids import parse_id
from casino.core.models import StaffLogEntry
from games.rounds.models import RoundRow
from verification import recording
from verification.models import FindingRow, FindingStatus


class NoteForm(forms.Form):
    reason = forms.CharField(label="Note", max_length=500)


def mark(finding: FindingRow, act: Act, *, status: FindingStatus) -> None:
    recording.set_status(finding_id=finding.id, status=status, staff=act.staff, note=act.reason, now=act.now)
    messages.success(act.request, f"The finding is {status}.")


@admin.register(FindingRow)
class Findings(Section):
    page_template = "backoffice/finding.html"
    page_actions = {
        "acknowledge": Action(access.OVERSEERS, partial(mark, status=FindingStatus.ACKNOWLEDGED), NoteForm),
        "resolve": Action(access.OVERSEERS, partial(mark, status=FindingStatus.RESOLVED), NoteForm),
        "reopen": Action(access.OVERSEERS, partial(mark, status=FindingStatus.OPEN), NoteForm),
    }
    when_empty = "The audit has found nothing wrong. Anything that it finds appears here."

    list_display = ("code", "status", "found_at", "of_round", "detail")
    list_filter = ("status",)
    lookups = ("status__exact",)
    ordering = ("-id",)
    search_fields = ("code",)
    search_help_text = "Code or round id"

    def get_search_results(self, request: HttpRequest, rows: QuerySet[FindingRow], term: str) -> tuple[Any, bool]:
        if term := term.strip():
            rows = rows.filter(Q(round=round_id) if (round_id := parse_id(term)) else Q(code__contains=term))
        return rows, False

    def page_context(self, request: HttpRequest, finding: FindingRow) -> dict[str, Any]:
        return {
            "finding": finding,
            "round_exists": finding.round and RoundRow.objects.filter(id=finding.round).exists(),
            "log": StaffLogEntry.objects.filter(subject=recording.subject_of(finding.id)).order_by("-id"),
        }

    @admin.display(description="Round")
    def of_round(self, finding: FindingRow) -> str:
        return round_link(finding.round)
