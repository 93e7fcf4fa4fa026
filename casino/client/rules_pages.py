"""The public rules pages, made from the published documents, so that they cannot drift from the engines."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.timesince import timeuntil
from django.views.decorators.http import require_safe

from casino.core import rates
from games.rules import figures
from games.rules.models import Game, RulesVersion
from games.rules.pace_form import PaceForm
from games.rules.queries import published


@require_safe
def games(request: HttpRequest) -> HttpResponse:
    rates.count_public(request)
    slugs = Game.objects.order_by("kind", "slug").values_list("slug", flat=True)
    return render(request, "client/games.html", {"versions": list(map(published, slugs))})


@require_safe
def rules(request: HttpRequest, slug: str, number: int | None = None) -> HttpResponse:
    rates.count_public(request)
    version, form, now = published(slug, number), PaceForm(request.GET), timezone.now()
    ruleset, expiry = version.ruleset, settings.BONUS_EXPIRY
    context = {
        "version": version,
        "ruleset": ruleset,
        "numbers": list(RulesVersion.objects.filter(game=slug).order_by("number").values_list("number", flat=True)),
        "topics": ruleset.engine.guide(ruleset.rules),
        "can_wait": any(bet.mean_bonus for bet in ruleset.sheet.bets),
        "expiry": timeuntil(now + expiry, now) if expiry.total_seconds() >= 60 else f"{expiry.seconds} seconds",
        "pace": (pace := form.pace(ruleset)),
        "pace_form": form,
        "returns": figures.tables(ruleset, pace)[0] if version.shows_returns else None,
    }
    return render(request, "client/rules.html", context)
