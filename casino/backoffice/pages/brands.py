"""Brands, and how their webhooks and wallets are going."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern

from casino.backoffice import access, brand_form, jackpot_display
from casino.backoffice.actions import Act, Action, ReasonForm
from casino.backoffice.base import Section
from casino.backoffice.links import page_url
from casino.backoffice.premises import Premise
from casino.core import clock, heartbeat
from casino.core.days import zone_names
from casino.core.models import StaffLogEntry
from casino.core.refusals import Invalid
from casino.integrations import brand_files, endpoints, jackpot_approvals, outbox
from casino.integrations.brand_documents import document_of
from casino.integrations.models import Endpoint, EndpointKind
from casino.players.brands import books_of, brands_in, lock_brands, logo_path
from casino.players.models import EVERY_GAME, Brand
from games.jackpots.models import Proposal
from games.rules.queries import all_published
from ledger.currencies import Currency

FAILURES_SHOWN = 20

_SECRET_NOTE = "The admin does not show it later. Your endpoint needs it to check each webhook's signature."


class RotationForm(ReasonForm):
    hours = forms.IntegerField(min_value=0, max_value=24 * 30)


def save(old: Brand | None, act: Act) -> HttpResponse:
    lock_brands()
    slug, before = act.values["slug"], document_of(old) if old else {}
    if old and slug != old.slug:
        raise Invalid({"Slug": [f"Must stay {old.slug}."]})
    if not old and any(each.slug == slug for each in brands_in(None)):
        raise Invalid({"Slug": ["There is a brand with this slug. Edit it on its own page."]})
    had_secret = old and endpoints.secret_of(old.slug)
    document = brand_form.document_from(act.values, act.request.POST, before.get("theme", {}).get("logo"))
    try:
        brand, waits = jackpot_approvals.save_brand(document=document, staff=act.staff, reason=act.reason, now=act.now)
    except brand_files.InvalidBrand as invalid:
        raise brand_form.in_the_forms_words(invalid, document) from None
    act.say(f"{brand} is saved." + " The change to its jackpots waits for a second operator." * waits)
    if not had_secret and (secret := endpoints.secret_of(brand.slug)):
        return act.show_once(f"The webhook secret of {brand}", secret, page_url(brand), _SECRET_NOTE)
    return redirect(page_url(brand))


def _lock_brands(brand: Brand) -> Brand:
    lock_brands()
    return Brand.objects.get(slug=brand.slug)


def _ranges_in_words(brand: Brand, currency: Currency) -> str:
    """Describe the stakes that the brand takes in one currency."""

    def span(stake: dict[str, int]) -> str:
        return f"from {currency.figure(stake['min'])} to {currency.figure(stake['max'])}"

    ranges = dict(brand.stakes.get(currency.code, {}))
    usual = span(ranges.pop(EVERY_GAME)) if EVERY_GAME in ranges else "as each game's rules say"
    return "; ".join([f"Stakes {usual}", *(f"{game} {span(stake)}" for game, stake in ranges.items())])


def rotate(brand: Brand, act: Act, *, kind: EndpointKind) -> HttpResponse | None:
    overlap = timedelta(hours=act.values["hours"])
    new = endpoints.rotate_secret(
        brand=brand, kind=kind, overlap=overlap, staff=act.staff, reason=act.reason, now=act.now
    )
    if kind == EndpointKind.WEBHOOK:
        return act.show_once(f"The new webhook secret of {brand}", new, page_url(brand), _SECRET_NOTE)
    act.say("The new public key is below. It signs once its hour has come and the wallet accepts it.")
    return None


def _rotation(kind: EndpointKind, name: str) -> Action:
    """Return the action that rotates a secret, unless a colleague has just made one that this would discard."""

    def latest_rotation(brand: Brand) -> dict[str, object]:
        endpoint = endpoints.find(brand.slug, kind)
        return {name: endpoint and endpoints.for_checking(endpoint, endpoint.secret)}

    premise = Premise(latest_rotation, _lock_brands)
    return Action(access.OPERATORS, partial(rotate, kind=kind), RotationForm, premise=premise)


def send_again(brand: Brand, act: Act, *, kind: EndpointKind) -> None:
    count = endpoints.send_again(brand=brand, kind=kind, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{count:,} failed deliver{'y is' if count == 1 else 'ies are'} being sent again.")


def decide_on_jackpots(brand: Brand, act: Act, *, approved: bool) -> None:
    jackpot_approvals.decide(brand=brand, approved=approved, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The jackpots are changed." if approved else "The change to the jackpots is rejected.")


def _decision_on_jackpots(*, approved: bool) -> Action:
    """Return the action that decides on the change which the page showed, and on no later one."""

    def waiting_change(brand: Brand) -> dict[str, object]:
        return {"the change to the jackpots": list(Proposal.objects.filter(brand=brand).values_list("after"))}

    perform, premise = partial(decide_on_jackpots, approved=approved), Premise(waiting_change, _lock_brands)
    return Action(access.OPERATORS, perform, is_for_the_house=True, premise=premise)


# It sets the URLs that our workers call, and the origins that may call us.
SAVE = Action(access.OPERATORS, save, brand_form.BrandForm, is_for_the_house=True)
SAME_FILE = Premise(document_of, _lock_brands)


@admin.register(Brand)
class Brands(Section):
    brand_path = "slug"
    page_template = "backoffice/brand.html"
    page_actions = {
        "rotate-secret": _rotation(EndpointKind.WEBHOOK, "the webhook secret"),
        "send-again": Action(access.OPERATORS, partial(send_again, kind=EndpointKind.WEBHOOK)),
        "rotate-key": _rotation(EndpointKind.WALLET, "our key"),
        "retry-wallet": Action(access.OPERATORS, partial(send_again, kind=EndpointKind.WALLET)),
        "approve-jackpots": _decision_on_jackpots(approved=True),
        "reject-jackpots": _decision_on_jackpots(approved=False),
    }

    def is_in_sidebar(self, request: HttpRequest) -> bool:
        """With one casino and one coin, it is reached from House settings."""
        return self.has_view_permission(request) and (len(books_of(None)) > 1 or Endpoint.in_use.exists())

    def more_urls(self) -> list[URLPattern]:
        return [self.route("_new/", self.new, "new"), self.route("<slug:slug>/save/", self.edit, "edit")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        hooks = {each.brand_id: each for each in Endpoint.in_use.filter(kind=EndpointKind.WEBHOOK)}
        context = {
            "title": "Brands",
            "brands": [(brand, hooks.get(brand.slug)) for brand in brands_in(access.confinement(request))],
            "may_create": SAVE.is_open_to(request),
        }
        return self.render(request, "backoffice/brands.html", context)

    def new(self, request: HttpRequest) -> HttpResponseBase:
        """Show or accept the form for a new brand. Its address has an underscore, which no slug has."""
        return self._form_page(request, SAVE, None, {"title": "A new brand", **brand_form.shown({})})

    def edit(self, request: HttpRequest, slug: str) -> HttpResponseBase:
        brand = self.find(request, slug)
        seen = {"save": SAME_FILE.fingerprint(brand)}  # first, so that it is never newer than what the page shows
        context = {"title": f"Edit {brand}", "brand": brand, "seen": seen, "logo": logo_path(brand)}
        return self._form_page(
            request, replace(SAVE, premise=SAME_FILE), brand, context | brand_form.shown(document_of(brand))
        )

    def _form_page(
        self, request: HttpRequest, action: Action, brand: Brand | None, context: dict[str, Any]
    ) -> HttpResponseBase:
        if not action.is_open_to(request):
            raise PermissionDenied
        if request.method == "POST":
            return action.run(request, brand, request.path)
        games = [{"slug": each.slug, "variant_of": each.variant_of} for each in all_published()]
        context |= {"zones": zone_names(), "games": sorted(games, key=lambda game: str(game["slug"]))}
        context["needs_second_operator"] = settings.SECOND_APPROVAL
        return self.render(request, "backoffice/brand_form.html", context)

    def page_context(self, request: HttpRequest, brand: Brand) -> dict[str, Any]:
        context: dict[str, Any] = {
            "brand": brand,
            "logo": logo_path(brand),
            "ranges": [(each, _ranges_in_words(brand, each)) for each in brand.all_currencies],
            "may_edit": SAVE.is_open_to(request),
            "may_upload": access.role(request) in access.OPERATORS,
            "log": StaffLogEntry.objects.filter(subject=brand.subject).order_by("-id")[:15],
            **jackpot_display.of_brand(brand),
        }
        if wallet := endpoints.find(brand.slug, EndpointKind.WALLET):
            context |= {
                "wallet": wallet,
                "wallet_backlog": outbox.backlog(wallet),
                "public_key": endpoints.for_checking(wallet, wallet.secret),
            }
        if endpoint := endpoints.find(brand.slug, EndpointKind.WEBHOOK):
            context |= {
                "endpoint": endpoint,
                "backlog": outbox.backlog(endpoint),
                "most_counted": outbox.MOST_COUNTED,
                "overlaps": endpoint.overlaps(clock.now()),
                "failed": endpoint.deliveries.filter(attempts__gt=0).order_by("id")[:FAILURES_SHOWN],
            }
        return context | {"has_no_worker": (wallet or endpoint) and heartbeat.alive(("outbox",)) == {"outbox": 0}}
