"""The audit's own page: where it stands, full runs, checkpoints, and exports."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse

from casino.backoffice import access, audit_status
from casino.backoffice.actions import Act, Action, report_errors
from casino.backoffice.base import Section
from casino.backoffice.periods import PeriodForm
from casino.backoffice.search import Search
from casino.core import clock, staff_log
from casino.core.downloads import download
from casino.players.brands import Confinement
from verification import audit
from verification.checkpoints import anchor
from verification.checkpoints.signatures import public_key
from verification.exports import writer
from verification.exports.selection import pages_of_rounds
from verification.models import AuditRun, Checkpoint

_PAGE = "admin:verification_auditrun_changelist"


def start(_subject: None, act: Act) -> None:
    is_new = audit.start(staff=act.staff, now=act.now)
    act.say("The workers are starting a full audit." if is_new else "One is under way already.")


class ExportForm(PeriodForm):
    player = forms.CharField(required=False, max_length=255, strip=False)

    def __init__(self, query: QueryDict, confinement: Confinement) -> None:
        super().__init__(query)
        self._confinement = confinement

    def clean_player(self) -> object:
        if not (search := Search(self.cleaned_data["player"], self._confinement)).text:
            return None
        found = search.players
        if len(found) != 1:
            raise forms.ValidationError("Several go by that. Give the id." if found else "There is no such player.")
        return found[0]


@admin.register(AuditRun)
class Audit(Section):
    def more_urls(self) -> list[URLPattern]:
        return [self.route("start/", self.start, "start"), self.route("export/", self.export, "export", confines=True)]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        running = AuditRun.objects.filter(finished_at=None).first()
        context = {
            "title": "Audit",
            "audit_status": audit_status.current(clock.now()),
            "running": running,
            "stage": running and audit.STAGES[min(running.stage, len(audit.STAGES) - 1)].name,
            "runs": AuditRun.objects.exclude(finished_at=None).order_by("-id")[:10],
            "anchor_warning": anchor.warning(),
            "public_key": public_key(),
        }
        return self.render(request, "backoffice/audit.html", context)

    def start(self, request: HttpRequest) -> HttpResponseBase:
        return Action(access.OVERSEERS, start, forms.Form).run(request, None, _PAGE)

    def export(self, request: HttpRequest) -> HttpResponse | StreamingHttpResponse:
        confinement = access.confinement(request)
        form, now = ExportForm(request.GET, confinement), clock.now()
        if not form.is_valid():
            report_errors(request, form, "Nothing was exported")
            return redirect(f"{reverse(_PAGE)}?{request.GET.urlencode()}" if confinement is None else "admin:index")
        player_id, since, until = (form.cleaned_data[name] for name in ("player", "since", "until"))
        rounds = pages_of_rounds(player_id=player_id, since=since, until=until, brands=confinement)
        period = {"since": since and str(since), "until": until and str(until)}
        staff = request.user.get_username()
        staff_log.record(staff=staff, action="Exported rounds", subject=player_id or "", after=period, now=now)
        return download(writer.export(rounds, now), name="rounds.json", content_type="application/json")


@admin.register(Checkpoint)
class Checkpoints(Section):
    when_empty = "An audit worker signs one within a minute of the first round or transfer."

    list_display = ("number", "signed_at", "rounds", "transfers", "hash")
    list_display_links = None
    ordering = ("-number",)
