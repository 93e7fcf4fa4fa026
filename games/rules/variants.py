"""Drafting a variant: a reel machine at another return, which only the brands that list it are offered."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

from django.db import transaction

from casino.core.refusals import Invalid
from games.rules import drafts
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Draft, Game
from games.rules.queries import Published, all_published, published
from games.rules.text import in_order, laid_out
from games.sdk.ruleset import SLUG
from games.sdk.strips import Target


def reel_machines() -> list[Published]:
    """Return the games from which a variant can be made: those with strips to tune, which are not variants."""
    found = []
    for version in all_published():
        with suppress(OutOfOrder), calling_engine(version.slug):
            if version.ruleset.engine.strips and not version.variant_of:
                found.append(version)
    return found


def start_draft(
    *, game: str, return_percent: Decimal, slug: str = "", name: str = "", staff: str, now: datetime
) -> Draft:
    """Copy a machine's rules into a draft of a variant, and have an audit worker tune that draft to the return."""
    slug = slug or f"{game}-{return_percent.normalize():f}".replace(".", "-")
    if game not in [version.slug for version in reel_machines()]:
        raise Invalid({"Reel machine": ["Choose one of the machines that are listed."]})
    if not SLUG.fullmatch(slug):
        raise Invalid({"Slug": ["Give one of up to 50 lower-case letters, digits and hyphens."]})
    if Game.objects.filter(slug=slug).exists():
        raise Invalid({"Slug": [f"There is already a game {slug}. Give the variant another slug."]})
    with transaction.atomic(), calling_engine(game):
        original = published(game).ruleset
        changes = {"slug": slug, "name": name or original.name, "variant_of": game}
        text = laid_out(in_order({**original.document, **changes}, original.engine))
        draft = drafts.save(draft_id=None, text=text, staff=staff, now=now)
        target = Target(Fraction(return_percent) / 100, None)
        drafts.tune(draft_id=draft.id, revision=draft.revision, target=target, seed=0, take=True, staff=staff, now=now)
    return draft
