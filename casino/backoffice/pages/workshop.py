"""The rules workshop: drafting a version or a game, and approving it."""

from contextlib import suppress
from itertools import islice
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils import timezone

from casino.backoffice import access, rules_display
from casino.backoffice.base import Act, Action, ReasonForm, Section, report_errors
from casino.backoffice.links import page_url
from casino.core.models import StaffLogEntry
from casino.core.refusals import WrongState
from games.rules import drafts
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Draft, DraftStatus, Game
from games.rules.queries import document_of, published
from games.sdk.ruleset import MOST_MEBIBYTES

MOST_CHANGES = 500


class TextForm(forms.Form):
    text = forms.CharField(label="Rules document", max_length=MOST_MEBIBYTES << 20, strip=False)
    revision = forms.IntegerField(min_value=0)


class DiscardForm(ReasonForm):
    revision = forms.IntegerField()


class ApprovalForm(DiscardForm):
    live_version = forms.IntegerField()


def approve(draft: Draft, act: Act) -> None:
    version = drafts.approve(draft_id=draft.id, staff=act.staff, now=act.now, **act.values)
    messages.success(act.request, f"Published {version}. New bets are played under it from now on.")


def discard(draft: Draft, act: Act) -> None:
    drafts.discard(draft_id=draft.id, staff=act.staff, now=act.now, **act.values)
    messages.success(act.request, "The draft is discarded.")


@admin.register(Draft)
class Workshop(Section):
    page_template = "backoffice/draft.html"
    page_actions = {
        "approve": Action(access.OPERATORS, approve, ApprovalForm),
        "discard": Action(access.OPERATORS, discard, DiscardForm),
    }

    def more_urls(self) -> list[URLPattern]:
        return [self.route("new/", self.edit, "new"), self.route("<str:object_id>/edit/", self.edit, "edit")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        rows = Draft.objects.defer("text").order_by("-id")
        context = {
            "title": "Rules workshop",
            "page": Paginator(rows, self.list_per_page).get_page(request.GET.get("page")),
            "games": Game.objects.order_by("slug") if access.role(request) in access.OPERATORS else [],
        }
        return self.render(request, "backoffice/workshop.html", context)

    def edit(self, request: HttpRequest, object_id: str | None = None) -> HttpResponse:
        """If it cannot be saved, what was typed comes back in the form."""
        if access.role(request) not in access.OPERATORS:
            raise PermissionDenied
        draft = self.find(request, object_id) if object_id else Draft(revision=0)
        if request.method == "POST":
            if saved := _save(request, draft):
                return redirect(page_url(saved))
            draft.text = request.POST.get("text", "")
        elif not draft.pk and (slug := request.GET.get("from")):
            with calling_engine(slug):
                draft.text = rules_display.as_text(published(slug).ruleset)
        return self.render(request, "backoffice/draft_editor.html", {"title": "Edit a draft", "draft": draft})

    def page_context(self, request: HttpRequest, draft: Draft) -> dict[str, Any]:
        review, is_open = drafts.review(draft.text), draft.status == DraftStatus.OPEN
        context = {
            "draft": draft,
            "is_open": is_open,
            "review": review,
            "blockers": drafts.blockers(draft, review, request.user.get_username()),
            "log": StaffLogEntry.objects.filter(subject=drafts.subject_of(draft)).order_by("-id")[:50],
        }
        if review.rules and review.live and is_open:
            live = document_of(review.live.rules_hash)
            changes = list(islice(rules_display.changes(live, review.rules.document), MOST_CHANGES + 1))
            context |= {"changes": changes[:MOST_CHANGES], "has_more_changes": len(changes) > MOST_CHANGES}
            with suppress(OutOfOrder), calling_engine(review.live.slug):  # the draft may be what mends it
                context["compared"] = list(rules_display.returns_compared(review.live.ruleset, review.rules))
        return context | (rules_display.sheet(request, review.rules) if review.rules else {})


def _save(request: HttpRequest, draft: Draft) -> Draft | None:
    if not (form := TextForm(request.POST)).is_valid():
        report_errors(request, form)
        return None
    text, revision = form.cleaned_data["text"].replace("\r\n", "\n"), form.cleaned_data["revision"]
    try:
        return drafts.save(
            draft_id=draft.pk, revision=revision, text=text, staff=request.user.get_username(), now=timezone.now()
        )
    except WrongState as refusal:
        messages.error(request, f"Nothing was changed. {refusal.detail} Your text is still below.")
        return None
