"""The client's page. A brand's own may be framed by that brand's origins, and by no other."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from casino.client.policy import policy
from casino.core import rates
from casino.players.models import Brand


@require_safe
@xframe_options_exempt
def of_brand(request: HttpRequest, slug: str) -> HttpResponse:
    rates.count_public(request)
    brand = get_object_or_404(Brand, slug=slug)
    shown = {"slug": brand.slug, "name": brand.name, "origins": brand.origins, "accent": brand.accent}
    response = render(request, "client/play.html", {"brand": shown})
    response["Content-Security-Policy"], response["Cache-Control"] = policy(brand.origins), "no-cache"
    return response
