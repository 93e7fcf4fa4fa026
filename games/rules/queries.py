"""Finding the rules that a round is played under."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from django.db.models import QuerySet

from casino.core.documents import quote
from casino.core.refusals import GameDisabled, NotFound, RulesChanged
from casino.core.sql import Rows, Statement, text_array
from games.books import store
from games.rules import prices
from games.rules.faults import EngineMissing, OutOfOrder
from games.rules.models import Game, RulesVersion
from games.rules.rules_cache import RulesCache
from games.sdk import ruleset
from games.sdk.books import ReadBookFile
from games.sdk.registry import installed
from games.sdk.ruleset import SLUG, Ruleset

_VERSIONS = """
    SELECT game.slug, version.number, version.rules_hash, game.variant_of, game.shows_returns,
        game.enabled AND NOT EXISTS (SELECT FROM players_housesettings WHERE id = 1 AND play_stopped)
    FROM rules_game game, LATERAL (
        SELECT number, rules_hash FROM rules_rulesversion
        WHERE game_id = game.slug AND number <= $2 ORDER BY number DESC LIMIT 1
    ) AS version
    WHERE game.slug = ANY($1)
"""
_NEWEST = 2**31 - 1


class RulesAltered(OutOfOrder):
    def __init__(self) -> None:
        super().__init__("The stored document does not match its published hash. Run `casino audit`.")


@dataclass(frozen=True, slots=True)
class Published:
    slug: str
    number: int
    rules_hash: str
    variant_of: str | None
    shows_returns: bool
    enabled: bool  # and all play has not been stopped

    @property
    def ruleset(self) -> Ruleset:
        return by_hash(self.rules_hash)

    def require_taking_bets(self, expected_version: int | None = None) -> None:
        if not self.enabled:
            raise GameDisabled(f"The game {self.slug} is not taking bets.")
        if expected_version not in (None, self.number):
            raise RulesChanged(f"The rules of {self.slug} are at version {self.number}, not {expected_version}.")


def all_published() -> list[Published]:
    """Each game's current version, by kind and then by slug."""
    return current_versions(list(Game.objects.order_by("kind", "slug").values_list("slug", flat=True)))


def current_versions(slugs: Sequence[str]) -> list[Published]:
    """Return these games' current versions, in the order given, with one query."""
    versions = versions_sql(slugs).run()
    return [versions[slug] for slug in slugs]


def without_engines() -> QuerySet[Game]:
    return Game.objects.exclude(kind__in=list(installed().engines)).order_by("slug")


def published(slug: str, number: int | None = None) -> Published:
    """One version of a game: the current one unless a number is given."""
    version = versions_sql([slug], up_to=number or _NEWEST).run()[slug]
    if number not in (None, version.number):
        raise NotFound(f"The game {quote(slug)} has no version {number}.")
    return version


class Versions(dict[str, Published]):
    def __missing__(self, slug: str) -> NoReturn:
        raise NotFound(f"There is no game {quote(slug)}.")


def versions_sql(slugs: Iterable[str], up_to: int = _NEWEST) -> Statement[Versions]:
    def by_slug(rows: Rows) -> Versions:
        return Versions({row[0]: Published(*row) for row in rows})

    return Statement(_VERSIONS, text_array(filter(SLUG.fullmatch, slugs)), min(up_to, _NEWEST), then=by_slug)


@RulesCache
def by_hash(rules_hash: str) -> Ruleset:
    """Return the published rules that have this hash. A document that has been edited since is never played."""
    return playable(document_of(rules_hash))


def playable(document: Any, read_book_file: ReadBookFile = store.read_file) -> Ruleset:
    if document["kind"] not in installed().engines:
        raise EngineMissing(installed().why_missing(document["kind"]))
    return ruleset.read(document, prices.stored, read_book_file)


def document_of(rules_hash: str) -> dict[str, Any]:
    """It needs no engine."""
    for document in RulesVersion.objects.filter(rules_hash=rules_hash).values_list("document", flat=True):
        if hash_of(document) == rules_hash:
            return dict(json.loads(document))
    raise RulesAltered


def hash_of(document: str) -> str:
    return hashlib.sha256(document.encode()).hexdigest()
