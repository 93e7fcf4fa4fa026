"""The public rules pages, made from the published documents, so that they cannot drift from the engines.

The client's links to them carry `back`, its own address, which also names its brand, with `lang` and `currency`.
"""

import re
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.timesince import timeuntil
from django.utils.translation import ngettext
from django.views.decorators.http import require_safe

from casino.client import jackpot_odds
from casino.client.languages import games_language, translated
from casino.client.play import page
from casino.core import clock, rates
from casino.players.models import DEFAULT_BRAND, Brand
from games.rules import figures, offerings
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import RulesVersion
from games.rules.pace_form import PaceForm
from games.rules.queries import all_published, current_versions, published
from games.sdk.strings import translating
from ledger.currencies import COIN

_CLIENT = re.compile(r"/play/(?:(?P<brand>[-\w]+)/)?(?:[?#][!-~]*)?", re.ASCII)


@require_safe
@translated
def games(request: HttpRequest) -> HttpResponse:
    rates.count_public(request)
    (brand, links), listed = _way_back(request), []
    offering = brand or Brand.objects.get(slug=DEFAULT_BRAND)
    for version in all_published() if offering.games is None else current_versions(offering.games):
        with suppress(OutOfOrder), calling_engine(version.slug):
            if offerings.offers(offering, version) and (brand or not version.variant_of):
                listed.append((version, version.ruleset))
    return page(request, "client/games.html", {"versions": listed, **links}, brand)


@require_safe
@translated
def rules(request: HttpRequest, slug: str, number: int | None = None) -> HttpResponse:
    rates.count_public(request)
    version, (brand, links) = published(slug, number), _way_back(request)
    offering = brand or Brand.objects.get(slug=DEFAULT_BRAND)
    asked = request.GET.get("currency", COIN)  # The client's links name every currency but that one.
    currency = next((each for each in offering.all_currencies if each.code == asked), offering.currency())
    with calling_engine(slug), translating(games_language(request, version.ruleset.engine.kind)):
        ruleset, engine = version.ruleset, version.ruleset.engine
        stakes = offerings.stakes_to_show(offering, currency.code, slug, ruleset.stakes)
        form, name_of = PaceForm(request.GET, stakes, currency), partial(engine.bet_in_words, ruleset.rules)
        context = {
            "version": version,
            "ruleset": ruleset,
            "stakes": figures.stakes_in_words(stakes, currency),
            "numbers": list(RulesVersion.objects.filter(game=slug).order_by("number").values_list("number", flat=True)),
            "topics": list(engine.guide(ruleset.rules)),
            "can_wait": any(bet.mean_bonus for bet in ruleset.sheet.bets) if engine.has_bonus else engine.action_types,
            "has_bonus": engine.has_bonus is not None,
            "choices_matter": engine.strategy is not None,
            "default_in_words": engine.default_in_words(ruleset.rules),
            "expiry": _expiry_in_words(),
            "pace_form": form,
            "jackpots": jackpot_odds.table_for(offering.slug, slug, form.pace()),
            "accuracy": figures.accuracy(ruleset, name_of),
            "returns": figures.returns(ruleset, form.pace(), name_of) if version.shows_returns else None,
        }
    return page(request, "client/rules.html", context | links, brand)


def _way_back(request: HttpRequest) -> tuple[Brand | None, dict[str, Any]]:
    """With what each link and form on the page must carry on. Only the client's own address can be the way back."""
    back = _CLIENT.fullmatch(request.GET.get("back", ""))
    kept = {name: request.GET[name] for name in ("back", "lang", "currency") if request.GET.get(name)}
    links = {"back": back[0] if back else "/play/", "kept": kept, "query": f"?{urlencode(kept)}" * bool(kept)}
    return Brand.objects.filter(slug=back["brand"]).first() if back and back["brand"] else None, links


def _expiry_in_words() -> str:
    now, seconds = clock.now(), int(settings.BONUS_EXPIRY.total_seconds())
    if seconds < 60:
        return ngettext("{count} second", "{count} seconds", seconds).format(count=seconds)
    return timeuntil(now + settings.BONUS_EXPIRY, now)
