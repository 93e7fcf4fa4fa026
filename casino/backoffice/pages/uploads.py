"""Spreadsheets of players: sending one to import them or to grant them a campaign, and approving it."""

from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm, Unfinished
from casino.backoffice.base import Section
from casino.backoffice.grants import FreeRoundsForm, chosen_bet, grantable_bets
from casino.backoffice.links import page_url
from casino.backoffice.spreadsheets import SpreadsheetField
from casino.core.documents import Unreadable
from casino.core.files import MOST_UPLOAD_MEBIBYTES
from casino.core.refusals import WrongState
from casino.core.spreadsheets.dates import DateOrder
from casino.integrations.models import Upload, UploadStatus
from casino.integrations.uploads import approvals, player_files
from casino.integrations.uploads.jobs import Job
from casino.players.brands import within
from casino.players.models import Brand
from games.rounds import campaigns
from games.rounds.models import Campaign

PROBLEMS_SHOWN = 1000
ROWS_SHOWN = 10


class ImportForm(ReasonForm):
    file = SpreadsheetField(label="Spreadsheet")
    dates = forms.ChoiceField(choices=[(each.value, each.value) for each in DateOrder], required=False)


class CampaignForm(FreeRoundsForm):
    file = SpreadsheetField(label="Spreadsheet")
    name = forms.CharField(max_length=campaigns.LONGEST_NAME)
    expires = forms.DateField(label="Last day", input_formats=["%Y-%m-%d"])


def send(brand: Brand, act: Act, *, shown: dict[str, Any]) -> HttpResponseBase:
    """Read a file, and keep it for approval. Put any problems into `shown`, the context of the form's page."""
    upload, job = act.values["file"], Job(brand, _terms(brand, act), act.staff)
    try:
        if job.terms:
            file = player_files.read_ids(upload)
        else:
            order = DateOrder(act.values["dates"]) if act.values["dates"] else None
            file = player_files.read_players(upload, brand, order, act.now)
    except Unreadable as error:
        raise WrongState(f"{upload.name} cannot be read. {error}") from None
    if file.problems:
        shown |= {"file": file, "file_name": upload.name, "problems": file.problems[:PROBLEMS_SHOWN]}
        raise Unfinished
    preview = job.run(file.rows, dry_run=True)
    return redirect(page_url(approvals.ask(job, file, preview, file_name=upload.name, reason=act.reason, now=act.now)))


def _terms(brand: Brand, act: Act) -> campaigns.Terms | None:
    if "expires" not in act.values:
        return None
    game, bet, currency = chosen_bet(brand, act.values)
    name, count, last_day = (act.values[field] for field in ("name", "count", "expires"))
    return campaigns.make_terms(
        brand, name=name, game=game, bet=bet, count=count, currency=currency.code, last_day=last_day
    )


def decide(upload: Upload, act: Act, *, approved: bool) -> None:
    approvals.decide(upload_id=upload.id, approved=approved, staff=act.staff, reason=act.reason, now=act.now)
    act.say(
        "It is approved, and the workers will apply it." if approved else "It is rejected, and its rows are deleted."
    )


@admin.register(Upload)
class Uploads(Section):
    brand_path = "brand"
    page_template = "backoffice/upload.html"
    page_actions = {
        "approve": Action(access.OPERATORS, partial(decide, approved=True)),
        "reject": Action(access.OPERATORS, partial(decide, approved=False)),
    }
    when_empty = "An operator sends a spreadsheet of players from a brand's page. It waits here for a second operator."

    list_display = ("__str__", "of_brand", "status", "asked_by", "asked_at", "reason")
    list_select_related = ("brand",)
    ordering = ("-id",)

    def is_in_sidebar(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request) and self.get_queryset(request).exists()

    def more_urls(self) -> list[URLPattern]:
        return [
            self.route("import/<slug:slug>/", partial(self.new, form=ImportForm), "import"),
            self.route("campaign/<slug:slug>/", partial(self.new, form=CampaignForm), "campaign"),
        ]

    def new(self, request: HttpRequest, slug: str, form: type[forms.Form]) -> HttpResponseBase:
        """Show the form for a file, with the problems of one that has just been sent."""
        if access.role(request) not in access.OPERATORS:
            raise PermissionDenied
        brand = get_object_or_404(Brand, within(access.confinement(request), "slug"), slug=slug)
        context: dict[str, Any] = {"brand": brand, "most_mebibytes": MOST_UPLOAD_MEBIBYTES}
        action = Action(access.OPERATORS, partial(send, shown=context), form, is_idempotent=True)
        if request.method == "POST" and (response := action.attempt(request, brand, request.path)):
            return response
        if form is CampaignForm:
            context |= {"title": f"A campaign of free rounds for {brand}", "grantable_bets": grantable_bets(brand)}
        else:
            context |= {"title": f"Import players into {brand}", "is_import": True}
        return self.render(request, "backoffice/upload_form.html", context)

    def page_context(self, request: HttpRequest, upload: Upload) -> dict[str, Any]:
        job, has_begun = approvals.job_of(upload), upload.status == UploadStatus.RUNNING or upload.rows_done
        outcome = approvals.read_outcome(upload.outcome if has_begun else upload.preview)
        first_batch = upload.batches.order_by("id").first() if upload.status == UploadStatus.WAITING else None
        first_rows = approvals.rows_of(first_batch)[:ROWS_SHOWN] if first_batch else []
        currencies = upload.brand.all_currencies
        return {
            "upload": upload,
            "has_begun": has_begun,
            "figures": job.figures(outcome),
            "remarks": outcome.passed_over,
            "most_remarks": approvals.MOST_REMARKS_KEPT,
            "terms": job.terms and job.terms.describe(upload.brand),
            "campaign": job.terms and Campaign.objects.filter(brand=upload.brand, name=job.terms.name).first(),
            "currencies": currencies,
            "first_rows": [
                (row, [each.figure(row.balances.get(each.code, 0)) for each in currencies]) for row in first_rows
            ],
            "needs_another": settings.SECOND_APPROVAL and upload.asked_by == request.user.get_username(),
        }
