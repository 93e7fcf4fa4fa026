"""Brands, and how their webhooks and wallets are going."""

import json
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, Lines, ReasonForm
from casino.backoffice.base import Section
from casino.backoffice.links import page_url
from casino.backoffice.premises import Premise
from casino.core import clock, documents, heartbeat
from casino.core.models import StaffLogEntry
from casino.core.refusals import Invalid
from casino.integrations import brand_files, endpoints, outbox
from casino.integrations.models import Endpoint, EndpointKind
from casino.players.brands import books_of, brands_in
from casino.players.models import Brand

FAILURES_SHOWN = 20
EXAMPLE = {"slug": "acme", "name": "Acme", "currencies": [{"code": "GC", "decimals": 0}], "origins": []}

_SECRET_NOTE = "The admin does not show it later. Your endpoint needs it to check each webhook's signature."


class DocumentForm(ReasonForm):
    text = Lines(label="Brand file", max_length=brand_files.MOST_MEBIBYTES << 20)

    def clean_text(self) -> Any:
        try:
            return documents.parse(self.cleaned_data["text"].encode())
        except documents.Unreadable as error:
            raise forms.ValidationError(str(error)) from None


class RotationForm(ReasonForm):
    hours = forms.IntegerField(min_value=0, max_value=24 * 30)


def save(old: Brand | None, act: Act) -> HttpResponse:
    brand_files.lock()
    document = act.values["text"]
    slug = document.get("slug") if isinstance(document, dict) else None
    if old and slug != old.slug:
        raise Invalid({"slug": [f"Must stay {old.slug}."]})
    if not old and any(each.slug == slug for each in brands_in(None)):
        raise Invalid({"slug": ["There is a brand with this slug. Edit it on its own page."]})
    had_secret = old and endpoints.secret_of(old.slug)
    brand = brand_files.apply(document=document, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{brand} is saved.")
    if not had_secret and (secret := endpoints.secret_of(brand.slug)):
        return act.show_once(f"The webhook secret of {brand}", secret, page_url(brand), _SECRET_NOTE)
    return redirect(page_url(brand))


def _lock_brands(brand: Brand) -> Brand:
    brand_files.lock()
    return Brand.objects.get(slug=brand.slug)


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


# It sets the URLs that our workers call, and the origins that may call us.
SAVE = Action(access.OPERATORS, save, DocumentForm, is_for_the_house=True)


@admin.register(Brand)
class Brands(Section):
    brand_path = "slug"
    page_template = "backoffice/brand.html"
    page_actions = {
        "save": replace(SAVE, premise=Premise(brand_files.document_of, _lock_brands)),
        "rotate-secret": _rotation(EndpointKind.WEBHOOK, "the webhook secret"),
        "send-again": Action(access.OPERATORS, partial(send_again, kind=EndpointKind.WEBHOOK)),
        "rotate-key": _rotation(EndpointKind.WALLET, "our key"),
        "retry-wallet": Action(access.OPERATORS, partial(send_again, kind=EndpointKind.WALLET)),
    }

    def is_in_sidebar(self, request: HttpRequest) -> bool:
        """With one casino and one coin, it is reached from House settings."""
        return self.has_view_permission(request) and (len(books_of(None)) > 1 or Endpoint.in_use.exists())

    def more_urls(self) -> list[URLPattern]:
        return [self.route("_new/", self.new, "new")]  # no slug has an underscore

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        hooks = {each.brand_id: each for each in Endpoint.in_use.filter(kind=EndpointKind.WEBHOOK)}
        context = {
            "title": "Brands",
            "brands": [(brand, hooks.get(brand.slug)) for brand in brands_in(access.confinement(request))],
            "text": json.dumps(EXAMPLE, indent=2) if SAVE.is_open_to(request) else None,
        }
        return self.render(request, "backoffice/brands.html", context)

    def new(self, request: HttpRequest) -> HttpResponse:
        return SAVE.run(request, None, "admin:players_brand_changelist")

    def page_context(self, request: HttpRequest, brand: Brand) -> dict[str, Any]:
        context: dict[str, Any] = {
            "brand": brand,
            "text": json.dumps(brand_files.document_of(brand), indent=2, ensure_ascii=False),
            "log": StaffLogEntry.objects.filter(subject=brand.subject).order_by("-id")[:15],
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
