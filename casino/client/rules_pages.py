"""The public rules pages, made from the published documents, so that they cannot drift from the engines."""

from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.timesince import timeuntil
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from casino.client.game_files import catalogue
from casino.core import rates
from games.rules import figures
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import RulesVersion
from games.rules.pace_form import PaceForm
from games.rules.queries import all_published, published
from games.sdk.strings import translating


@require_safe
def games(request: HttpRequest) -> HttpResponse:
    rates.count_public(request)
    listed = []
    for version in all_published():
        with suppress(OutOfOrder), calling_engine(version.slug):
            listed.append((version, version.ruleset))
    return render(request, "client/games.html", {"versions": listed})


@require_safe
@vary_on_headers("Accept-Language")
def rules(request: HttpRequest, slug: str, number: int | None = None) -> HttpResponse:
    rates.count_public(request)
    version, form, now, expiry = published(slug, number), PaceForm(request.GET), timezone.now(), settings.BONUS_EXPIRY
    with calling_engine(slug), translating(catalogue(request, version.ruleset.engine.kind)):
        ruleset, engine = version.ruleset, version.ruleset.engine
        context = {
            "version": version,
            "ruleset": ruleset,
            "numbers": list(RulesVersion.objects.filter(game=slug).order_by("number").values_list("number", flat=True)),
            "topics": list(engine.guide(ruleset.rules)),
            "can_wait": any(bet.mean_bonus for bet in ruleset.sheet.bets) if engine.has_bonus else engine.action_types,
            "has_bonus": engine.has_bonus is not None,
            "choices_matter": engine.strategy is not None,
            "default_in_words": engine.default_in_words(ruleset.rules),
            "expiry": timeuntil(now + expiry, now) if expiry.total_seconds() >= 60 else f"{expiry.seconds} seconds",
            "pace": (pace := form.pace(ruleset)),
            "pace_form": form,
            "returns": figures.tables(ruleset, pace)[0] if version.shows_returns else None,
        }
    return render(request, "client/rules.html", context)
