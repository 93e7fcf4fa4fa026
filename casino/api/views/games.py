"""The public routes: published rules, practice, and verifying a round."""

from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PublicView
from casino.api.openapi import route
from casino.core import clock
from casino.core.database import release_connection
from casino.core.refusals import GameDisabled, Invalid, InvalidStake, NotFound, SelfExcluded, WrongState
from casino.players.models import Brand, Player
from games import practice
from games.rounds.models import Status
from games.rounds.responses import encodable, next_of, outcome_of
from games.rounds.schemas import Fairness
from games.rounds.state import WAITS
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.figures import Pace, bet_figures, family_figures
from games.rules.models import Game
from games.rules.queries import Published, RulesAltered, current_versions, document_of, published
from games.sdk import playing
from games.sdk.stakes import Stakes
from games.sdk.stream import Seeds, commitment
from games.tables import drand

_UNPLAYABLE = [InvalidStake, NotFound, GameDisabled, WrongState]


class Games(PublicView):
    @route("list_games", {200: schemas.Page[schemas.Game]}, query=serializers.GameFilter)
    def get(self, request: Request) -> Response:
        """Every game with its current rules, in order of slug. One that does not take `stake` lists no jackpots.

        With a player's token, it has only those that their brand offers.
        """
        games, shown = Game.objects.all(), []
        if self.identity and (offered := Brand.objects.get(players=self.identity.player_id).games) is not None:
            games = games.filter(slug__in=offered)
        for version in current_versions([game.slug for game in self.paginate(games, "slug")]):
            with suppress(RulesAltered):  # nothing true can be said of a game whose stored rules were tampered with
                shown.append(_game(version, self.validated_query))
        return self.get_paginated_response(shown)


class OneGame(PublicView):
    @route("get_game", {200: schemas.Game}, query=serializers.Pace, refuses=[InvalidStake])
    def get(self, request: Request, slug: str) -> Response:
        """A game's current rules, its jackpots' values and, where they are switched on, its returns after any cap."""
        return Response(_one_game(published(slug), self.validated_query))


class Version(PublicView):
    @route("get_rules_version", {200: schemas.Game}, query=serializers.Pace, refuses=[InvalidStake])
    def get(self, request: Request, slug: str, number: int) -> Response:
        """Any version that was ever published. It never changes."""
        return Response(_one_game(published(slug, number), self.validated_query))


class Practice(PublicView):
    is_costly = True  # see `casino.api.admission`

    @route("practise", {200: schemas.PracticeRound}, body=serializers.Practise, refuses=[*_UNPLAYABLE, SelfExcluded])
    def post(self, request: Request) -> Response:
        """A round on throwaway seeds, all revealed. Nothing is stored."""
        body = self.validated_body
        if self.identity and Player.objects.get(id=self.identity.player_id).exclusion(clock.now()):
            raise SelfExcluded("You have excluded yourself from play, and that includes practice.")
        version, seeds = published(body["game"]), practice.throwaway_seeds()
        version.require_taking_bets()
        if body["show_bonus"]:
            with calling_engine(version.slug):
                ruleset = version.ruleset
                release_connection()  # the search can take a while
                seeds = practice.with_a_bonus(ruleset=ruleset, bet=body["bet"], seeds=seeds)
        fairness = Fairness(commitment(seeds.server_seed), seeds.client_seed, seeds.nonce, seeds.server_seed)
        return Response(schemas.PracticeRound(True, version.number, fairness, **_play(version, seeds, body)))


class Verify(PublicView):
    is_costly = True

    @route("verify", {200: schemas.Verified}, body=serializers.Verify, refuses=_UNPLAYABLE)
    def post(self, request: Request) -> Response:
        """The outcome that these seeds give under these rules. A round's `fairness` and `actions` go as they are."""
        body = self.validated_body
        committed = commitment(body["server_seed"])
        if body.get("server_seed_hash", committed) != committed:
            raise Invalid({"server_seed_hash": [f"The hash of this server seed is {committed}."]})
        if beacon := body.get("beacon"):
            _require_beacon(beacon, body["client_seed"])
        seeds = Seeds(body["server_seed"], body["client_seed"], body["nonce"])
        version = published(body["game"], body["rules_version"])
        return Response(schemas.Verified(committed, **_play(version, seeds, body)))


def _require_beacon(beacon: dict[str, Any], client_seed: str) -> None:
    signature = beacon["signature"]
    if not (drand.SIGNATURE.fullmatch(signature) and drand.randomness_of(signature) == client_seed):
        raise Invalid({"beacon": ["The client seed is not the SHA-256 of its signature."]})
    if beacon["chain"] == drand.QUICKNET.hash and not drand.QUICKNET.has_signed(beacon["round"], signature):
        raise Invalid({"beacon": ["Its signature is not quicknet's for that round."]})


def _play(version: Published, seeds: Seeds, body: dict[str, Any]) -> dict[str, Any]:
    with calling_engine(version.slug):
        engine, actions = version.ruleset.engine, body.get("actions", [])
        state = playing.play_bet(
            version.ruleset, body["bet"], seeds, actions, choice=body.get("choice"), finish=body["finish"]
        )
        fields: dict[str, Any] = {"stake": state.stake, "outcome": outcome_of(engine, state)}
        if not body["finish"]:
            fields["status"] = WAITS.get(state.turn, Status.SETTLED)
            fields["next"] = next_of(engine, state, len(actions)) if state.turn in WAITS else None
        return fields


def _one_game(version: Published, query: dict[str, Any]) -> schemas.Game:
    game = _game(version, query)
    if "stake" in query:
        Stakes(**game.rules["stake"]).check(query["stake"])
    return game


def _game(version: Published, query: dict[str, Any]) -> schemas.Game:
    with suppress(OutOfOrder), calling_engine(version.slug):
        ruleset, engine = version.ruleset, version.ruleset.engine
        pace = Pace.of(ruleset, query.get("stake"), query["rounds_per_hour"])
        jackpots = engine.jackpots(ruleset.rules, pace.stake) if pace.stake in ruleset.stakes.allowed else {}
        return replace(
            _as_published(version, dict(ruleset.document)),
            icon=str(engine.icon(ruleset.rules)),
            live_table=engine.table is not None,
            enabled=version.enabled,
            jackpots=encodable([schemas.Jackpot(*each) for each in jackpots.items()]),
            returns=encodable(bet_figures(ruleset, pace)) if version.shows_returns else None,
            bet_families=encodable(family_figures(ruleset)) if version.shows_returns else None,
            can_stake_more=ruleset.can_stake_more,
        )
    return _as_published(version, document_of(version.rules_hash))


def _as_published(version: Published, document: dict[str, Any]) -> schemas.Game:
    """Describe a game from its published rules alone, as is done when its engine is out of order."""
    return schemas.Game(
        slug=version.slug,
        kind=document["kind"],
        name=document["name"],
        version=version.number,
        rules_hash=version.rules_hash,
        rules=document,
        rules_page=f"/rules/{version.slug}/{version.number}/",
        icon="",
        live_table=False,
        enabled=False,
        jackpots=[],
        returns=None,
        bet_families=None,
        can_stake_more=False,
    )
