"""The rules workshop: drafting a version or a game, and approving it."""

from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, reverse

from casino.backoffice import access, books, rules_display
from casino.backoffice.actions import Act, Action, Lines, ReasonForm
from casino.backoffice.base import Section
from casino.backoffice.links import page_url
from casino.core import documents
from casino.core.models import StaffLogEntry
from games.rules import drafts, prices, strips, tuning, variants
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Draft, DraftStatus, Game
from games.rules.queries import document_of, published
from games.rules.text import as_text
from games.sdk.ruleset import MOST_MEBIBYTES
from games.sdk.sheet import NoPrice
from games.sdk.strips import Target

MOST_CHANGES = 500


class TextForm(forms.Form):
    text = Lines(label="Rules document", max_length=MOST_MEBIBYTES << 20, strip=False)
    revision = forms.IntegerField(min_value=0)
    replaces = forms.IntegerField(required=False)  # a colleague's revision, once it has been shown


class DiscardForm(ReasonForm):
    revision = forms.IntegerField()


class ApprovalForm(DiscardForm):
    live_version = forms.IntegerField()


class StripsForm(forms.Form):
    revision = forms.IntegerField()
    which = forms.CharField(label="Strips", max_length=50)
    pasted = Lines(label="Columns", required=False, strip=False)
    file = forms.FileField(required=False)

    def clean_file(self) -> bytes:
        file, pasted = self.cleaned_data["file"], self.cleaned_data.get("pasted", "")
        if bool(file) == bool(pasted.strip()):
            raise forms.ValidationError("Either paste the columns, or choose a file.")
        return bytes(file.read((strips.MOST_MEBIBYTES << 20) + 1) if file else pasted.encode())


class ReturnForm(forms.Form):
    rtp = forms.DecimalField(
        label="Return", min_value=float(tuning.RETURNS[0]), max_value=float(tuning.RETURNS[1]), decimal_places=4
    )


class VariantForm(ReturnForm):
    game = forms.CharField(label="Reel machine", max_length=50)
    slug = forms.CharField(max_length=100, required=False)
    name = forms.CharField(max_length=100, required=False)


class TuningForm(ReturnForm):
    revision = forms.IntegerField()
    hit_rate = forms.DecimalField(min_value=1, max_value=100, decimal_places=4, required=False)
    seed = forms.IntegerField(min_value=0, max_value=documents.MAX_INTEGER)


class TunedForm(forms.Form):
    revision = forms.IntegerField()
    tuning = forms.CharField(max_length=100)


def save(draft: Draft, act: Act) -> HttpResponse:
    text, revision = act.values["text"], act.values["replaces"] or act.values["revision"]
    return redirect(
        page_url(drafts.save(draft_id=draft.pk, revision=revision, text=text, staff=act.staff, now=act.now))
    )


def load_strips(draft: Draft, act: Act) -> None:
    revision, which, raw = (act.values[name] for name in ("revision", "which", "file"))
    read = drafts.load_strips(draft_id=draft.id, revision=revision, which=which, raw=raw, staff=act.staff, now=act.now)
    act.say(f"The strips are in the draft. {read}")


def tune(draft: Draft, act: Act) -> HttpResponse:
    """Ask for tuning, and go to the part of the page that shows its progress."""
    revision, rtp, hit_rate, seed = (act.values[name] for name in ("revision", "rtp", "hit_rate", "seed"))
    target = Target(Fraction(rtp) / 100, hit_rate and Fraction(hit_rate) / 100)
    drafts.tune(draft_id=draft.id, revision=revision, target=target, seed=seed, staff=act.staff, now=act.now)
    return redirect(f"{page_url(draft)}#tuner")


def make_variant(_nothing: None, act: Act) -> HttpResponse:
    game, rtp, slug, name = (act.values[field] for field in ("game", "rtp", "slug", "name"))
    draft = variants.start_draft(game=game, return_percent=rtp, slug=slug, name=name, staff=act.staff, now=act.now)
    return redirect(page_url(draft))


def take_tuned(draft: Draft, act: Act) -> None:
    drafts.take_tuned(draft_id=draft.id, staff=act.staff, now=act.now, **act.values)
    act.say("The tuned strips are in the draft.")


def approve(draft: Draft, act: Act) -> None:
    version = drafts.approve(draft_id=draft.id, staff=act.staff, now=act.now, **act.values)
    act.say(f"Published {version}. New bets are played under it from now on.")


def discard(draft: Draft, act: Act) -> None:
    drafts.discard(draft_id=draft.id, staff=act.staff, now=act.now, **act.values)
    act.say("The draft is discarded.")


@admin.register(Draft)
class Workshop(Section):
    page_template = "backoffice/draft.html"
    page_actions = {
        "approve": Action(access.OPERATORS, approve, ApprovalForm),
        "discard": Action(access.OPERATORS, discard, DiscardForm),
        "strips": Action(access.OPERATORS, load_strips, StripsForm),
        "tune": Action(access.OPERATORS, tune, TuningForm),
        "take-tuned": Action(access.OPERATORS, take_tuned, TunedForm),
    }

    def more_urls(self) -> list[URLPattern]:
        return [
            self.route("new/", self.edit, "new"),
            self.route("variant/", self.variant, "variant"),
            self.route("<str:object_id>/edit/", self.edit, "edit"),
            self.route("<str:object_id>/workbook/", self.workbook, "workbook"),
        ]

    def variant(self, request: HttpRequest) -> HttpResponseBase:
        return Action(access.OPERATORS, make_variant, VariantForm).run(request, None, "admin:rules_draft_changelist")

    def workbook(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        """Send the PAR sheet of the revision that the link was made for, and never that of another."""
        draft = self.find(request, object_id)
        if request.GET.get("revision", str(draft.revision)) != str(draft.revision):
            changed = "This draft has changed since you opened its page, so nothing was downloaded."
            messages.error(request, f"{changed} Here it is as it is now.")
            return redirect(page_url(draft))
        if not (rules := drafts.review(draft.text).rules):
            raise Http404
        with calling_engine("of a draft"):
            return rules_display.as_workbook(request, rules)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        rows = Draft.objects.defer("text").order_by("-id")
        context = {
            "title": "Rules workshop",
            "page": Paginator(rows, self.list_per_page).get_page(request.GET.get("page")),
            "games": Game.objects.order_by("slug") if access.role(request) in access.OPERATORS else [],
            # A variant is for a brand that wants another return, so one casino with one coin is not offered the form.
            "machines": variants.reel_machines if books.sees_several_brands(request) else [],
        }
        return self.render(request, "backoffice/workshop.html", context)

    def edit(self, request: HttpRequest, object_id: str | None = None) -> HttpResponseBase:
        """If it cannot be saved, it comes back beside what a colleague saved meanwhile."""
        if access.role(request) not in access.OPERATORS:
            raise PermissionDenied
        draft = self.find(request, object_id) if object_id else Draft(revision=0)
        context: dict[str, Any] = {
            "title": "Edit a draft",
            "draft": draft,
            "text": draft.text,
            "revision": draft.revision,
        }
        if request.method == "POST":
            back_to = page_url(draft) if draft.pk else "admin:rules_draft_changelist"
            if response := Action(access.OPERATORS, save, TextForm).attempt(request, draft, back_to):
                return response
            context |= {"text": request.POST.get("text", ""), "revision": request.POST.get("revision", "")}
            if draft.pk:
                draft.refresh_from_db()
                context |= _conflict(draft, context["text"], context["revision"])
        elif not draft.pk and (slug := request.GET.get("from")):
            with calling_engine(slug):
                context["text"] = as_text(published(slug).ruleset)
        return self.render(request, "backoffice/draft_editor.html", context)

    def page(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """Show only progress while a variant is being tuned, because its text and figures are still the original's."""
        draft = self.find(request, object_id)
        if draft.takes_tuning and draft.tuning_id and not prices.answer_to(draft.tuning_id):
            return self.render(request, "backoffice/variant_tuning.html", {"title": str(draft), "draft": draft})
        return super().page(request, object_id)

    def page_context(self, request: HttpRequest, draft: Draft) -> dict[str, Any]:
        review, is_open = drafts.review(draft.text), draft.status == DraftStatus.OPEN
        context = {
            "draft": draft,
            "text": draft.text,
            "revision": draft.revision,
            "is_open": is_open,
            "review": review,
            "blockers": drafts.blockers(draft, review, request.user.get_username()),
            "log": StaffLogEntry.objects.filter(subject=drafts.subject_of(draft)).order_by("-id")[:50],
            "workbook": reverse("admin:rules_draft_workbook", args=[draft.id]) if review.rules else None,
        }
        if is_open and (game := strips.game_of(review.document)):
            context |= {"strip_sets": list(game.places), "tuned": draft.tuning_id and prices.answer_to(draft.tuning_id)}
        if review.rules and review.live and is_open:
            context |= _changes(document_of(review.live.rules_hash), review.rules.document)
            with suppress(OutOfOrder), calling_engine(review.live.slug):  # the draft may be what mends it
                context["compared"] = list(rules_display.returns_compared(review.live.ruleset, review.rules))
        with suppress(prices.NotPriced, NoPrice):  # a designer needs the figures most when the return is wrong
            context |= rules_display.sheet(request, review.unpriced) if review.unpriced else {}
        return context


def _conflict(draft: Draft, text: str, revision: str) -> dict[str, Any]:
    if draft.status != DraftStatus.OPEN or revision == str(draft.revision):
        return {}
    with suppress(documents.Unreadable):
        return {"conflict": True, **_changes(documents.parse(draft.text.encode()), documents.parse(text.encode()))}
    return {"conflict": True}


def _changes(old: object, new: object) -> dict[str, Any]:
    changes = list(islice(rules_display.changes(old, new), MOST_CHANGES + 1))
    return {"changes": changes[:MOST_CHANGES], "has_more_changes": len(changes) > MOST_CHANGES}
