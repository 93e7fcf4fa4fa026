"""The client's page. A brand's own pages may be framed by that brand's origins, and by no other."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from casino.client.languages import translated
from casino.client.policy import policy
from casino.core import rates
from casino.players.brands import logo_path
from casino.players.models import Brand, Logo


@require_safe
@translated
def client(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    if slug:
        rates.count_public(request)
    return page(request, "client/play.html", {}, get_object_or_404(Brand, slug=slug) if slug else None)


@require_safe
def logo(request: HttpRequest, slug: str, digest: str) -> HttpResponse:
    """Send a brand's logo. Its address changes with its content, so a browser may keep it for good."""
    rates.count_public(request)
    found = get_object_or_404(Logo, brand=slug, digest__startswith=digest)
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return HttpResponse(bytes(found.content), content_type=found.content_type, headers=headers)


def page(request: HttpRequest, template: str, context: dict[str, Any], brand: Brand | None) -> HttpResponse:
    shown = brand and {"slug": brand.slug, "name": brand.name, "origins": brand.origins, "accent": brand.accent}
    response = render(request, template, context | {"brand": shown, "logo": brand and logo_path(brand)})
    if brand:
        response["Content-Security-Policy"], response["Cache-Control"] = policy(brand.origins), "no-cache"
        response.xframe_options_exempt = True
    return response
