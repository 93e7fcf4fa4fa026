"""Findings, and what staff say of them."""

from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from casino.archive import catalogue
from casino.archive.models import Kind
from casino.backoffice import access
from casino.backoffice.actions import Act, Action
from casino.backoffice.base import Section
from casino.backoffice.links import round_link, with_players_linked
from casino.backoffice.premises import fields_of_row
from casino.backoffice.search import Search
from casino.core.models import StaffLogEntry
from games.rounds.models import RoundRow
from verification import finding_store
from verification.findings import REMEDY
from verification.models import FindingRow, FindingStatus


class NoteForm(forms.Form):
    reason = forms.CharField(label="Note", max_length=500)


def mark(finding: FindingRow, act: Act, *, status: FindingStatus) -> None:
    finding_store.set_status(finding_id=finding.id, status=status, staff=act.staff, note=act.reason, now=act.now)
    act.say(f"The finding is {status}.")


def _marking(status: FindingStatus) -> Action:
    as_shown = fields_of_row("status", "expected", "recorded")
    return Action(access.OVERSEERS, partial(mark, status=status), NoteForm, premise=as_shown)


@admin.register(FindingRow)
class Findings(Section):
    page_template = "backoffice/finding.html"
    page_actions = {
        "acknowledge": _marking(FindingStatus.ACKNOWLEDGED),
        "resolve": _marking(FindingStatus.RESOLVED),
        "reopen": _marking(FindingStatus.OPEN),
    }
    when_empty = "The audit has found nothing wrong. Anything that it finds appears here."

    list_display = ("code", "status", "found_at", "of_round", "linked_detail")
    list_filter = ("status",)
    lookups = ("status__exact",)
    ordering = ("-id",)
    search_fields = ("code",)
    search_help_text = "Code or round id"

    def matching(self, search: Search) -> Q:
        return Q(round__in=search.rounds) | Q(code__icontains=search.text)

    def page_context(self, request: HttpRequest, finding: FindingRow) -> dict[str, Any]:
        return {
            "finding": finding,
            "detail": self.linked_detail(finding),
            "remedy": REMEDY if finding.mendable and finding.status != FindingStatus.RESOLVED else "",
            "round_exists": finding.round and _may_exist(finding.round),
            "log": StaffLogEntry.objects.filter(subject=finding_store.subject_of(finding.id)).order_by("-id"),
        }

    @admin.display(description="Detail")
    def linked_detail(self, finding: FindingRow) -> str:
        return with_players_linked(finding.detail)

    @admin.display(description="Round")
    def of_round(self, finding: FindingRow) -> str:
        return round_link(finding.round)


def _may_exist(round_id: UUID) -> bool:
    """Return whether a round's page could be found. This opens no file, since the finding may be about the archive."""
    is_archived = next(catalogue.parts_for(Kind.ROUNDS, Q(id=round_id)), None) is not None
    return is_archived or RoundRow.objects.filter(id=round_id).exists()
