"""The public routes: published rules, practice, and verifying a round."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from casino.api import serializers, shapes
from casino.api.base import PublicView, answer
from casino.api.openapi import route
from casino.api.paging import page
from casino.core.database import release_connection
from casino.core.refusals import GameDisabled, Invalid, InvalidStake, NotFound
from games import practice
from games.engines.stream import Seeds, commitment
from games.rules.figures import Pace, bet_figures
from games.rules.models import Game
from games.rules.queries import Published, published


class Games(PublicView):
    @route("list_games", {200: shapes.Page[shapes.Game]}, parameters=[serializers.GameFilter])
    def get(self, request: HttpRequest) -> HttpResponse:
        """Every game with its current rules, in order of slug. One that does not take `stake` lists no jackpots."""
        query = self.query(serializers.GameFilter)

        def show(games: list[Game]) -> list[shapes.Game]:
            return [_game(published(game.slug), query) for game in games]

        return answer(page(request, Game.objects.all(), "slug", query, show))


class OneGame(PublicView):
    @route("get_game", {200: shapes.Game}, parameters=[serializers.Pace], refuses=[InvalidStake])
    def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """A game's current rules, its jackpots' values and, where the operator shows them, its exact returns."""
        return answer(_one_game(published(slug), self.query(serializers.Pace)))


class Version(PublicView):
    @route("get_rules_version", {200: shapes.Game}, parameters=[serializers.Pace], refuses=[InvalidStake])
    def get(self, request: HttpRequest, slug: str, number: int) -> HttpResponse:
        """Any version that was ever published. It never changes."""
        return answer(_one_game(published(slug, number), self.query(serializers.Pace)))


class Practice(PublicView):
    @route(
        "practise",
        {200: shapes.PracticeRound},
        body=serializers.Practise,
        refuses=[InvalidStake, NotFound, GameDisabled],
    )
    def post(self, request: HttpRequest) -> HttpResponse:
        """A whole round on throwaway seeds, all revealed. Nothing is stored."""
        asked = self.body(serializers.Practise)
        version, seeds = published(asked["game"]), practice.throwaway_seeds()
        version.require_taking_bets()
        if asked["show_bonus"]:
            release_connection()  # the search can take a while
            seeds = practice.with_a_bonus(ruleset=version.ruleset, bet=asked["bet"], seeds=seeds)
        outcome = practice.outcome_of(ruleset=version.ruleset, bet=asked["bet"], seeds=seeds, choice=asked["choice"])
        fairness = shapes.Fairness(commitment(seeds.server_seed), seeds.client_seed, seeds.nonce, seeds.server_seed)
        return answer(shapes.PracticeRound(True, version.number, fairness, outcome))


class Verify(PublicView):
    @route("verify", {200: shapes.Verified}, body=serializers.Verify, refuses=[InvalidStake, NotFound])
    def post(self, request: HttpRequest) -> HttpResponse:
        """The outcome that these seeds give under these rules. A round's `fairness` can be sent as it is."""
        asked = self.body(serializers.Verify)
        committed = commitment(asked["server_seed"])
        if asked.get("server_seed_hash", committed) != committed:
            raise Invalid({"server_seed_hash": [f"The hash of this server seed is {committed}."]})
        ruleset = published(asked["game"], asked["rules_version"]).ruleset
        seeds = Seeds(asked["server_seed"], asked["client_seed"], asked["nonce"])
        outcome = practice.outcome_of(ruleset=ruleset, bet=asked["bet"], seeds=seeds, choice=asked["choice"])
        return answer(shapes.Verified(committed, outcome))


def _one_game(version: Published, query: dict[str, Any]) -> shapes.Game:
    if "stake" in query:
        version.ruleset.stakes.check(query["stake"])
    return _game(version, query)


def _game(version: Published, query: dict[str, Any]) -> shapes.Game:
    ruleset = version.ruleset
    pace = Pace.of(ruleset, query.get("stake"), query["rounds_per_hour"])
    jackpots = ruleset.engine.jackpots(ruleset.rules, pace.stake) if pace.stake in ruleset.stakes.allowed else {}
    return shapes.Game(
        slug=ruleset.slug,
        kind=ruleset.engine.kind,
        name=ruleset.name,
        version=version.number,
        rules_hash=ruleset.hash,
        rules=dict(ruleset.document),
        rules_page=f"/rules/{ruleset.slug}/{version.number}/",
        enabled=version.enabled,
        jackpots=[shapes.Jackpot(*each) for each in jackpots.items()],
        returns=bet_figures(ruleset, pace) if version.shows_returns else None,
    )
