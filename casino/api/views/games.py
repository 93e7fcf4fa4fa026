"""The public routes: published rules, practice, and verifying a round."""

from contextlib import suppress
from typing import Any

from django.utils.functional import cached_property
from msgspec.structs import replace
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PlayerView, PublicView
from casino.api.openapi import route
from casino.api.pagination import ListPagination
from casino.core import clock
from casino.core.database import release_connection
from casino.core.refusals import GameDisabled, Invalid, InvalidStake, NotFound, SelfExcluded, WrongState
from casino.players.brands import logo_path
from casino.players.models import Brand, Player
from games import practice
from games.jackpots import queries as jackpots
from games.jackpots.terms import Terms, slugs_won
from games.rounds.models import Status
from games.rounds.queries import open_rounds
from games.rounds.responses import encodable, next_of, outcome_of
from games.rounds.schemas import Fairness
from games.rounds.state import WAITS
from games.rules import offerings
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.figures import Pace, bet_figures, family_figures
from games.rules.models import Game
from games.rules.queries import Published, RulesAltered, current_versions, document_of, published
from games.sdk import playing
from games.sdk.pots import SeedsInPot
from games.sdk.ruleset import Ruleset
from games.sdk.stakes import Stakes
from games.sdk.stream import Seeds, commitment
from games.sdk.tables import PotEntry
from games.tables import drand, pots

LARGEST_POT_VERIFIED = 100  # bets, because anyone may ask, and every bet has to be dealt again

_UNPLAYABLE = [InvalidStake, NotFound, GameDisabled, WrongState]


class GamesView(PublicView):
    """A public view that answers for the caller's brand and currency, if the caller has a session."""

    @cached_property
    def brand(self) -> Brand | None:
        return Brand.objects.get(slug=self.identity.brand) if self.identity else None

    def stakes(self, game: str, of_rules: Stakes) -> Stakes:
        if not (self.identity and self.brand):
            return of_rules
        return offerings.stakes_to_show(self.brand, self.identity.currency, game, of_rules)

    def describe(self, version: Published, *, at_any_stake: bool = False) -> schemas.Game:
        """Describe a game at the query's stake. With `at_any_stake`, that need not be one which takes new bets."""
        query = self.validated_query
        with suppress(OutOfOrder), calling_engine(version.slug):
            ruleset, engine = version.ruleset, version.ruleset.engine
            stakes = self.stakes(version.slug, ruleset.stakes)
            pace = Pace(query.get("stake") or stakes.allowed[0], query["rounds_per_hour"])
            has_jackpots = pace.stake in (ruleset.possible_stakes if at_any_stake else stakes).allowed
            prizes = engine.jackpots(ruleset.rules, pace.stake) if has_jackpots else {}
            return replace(
                _as_published(version, dict(ruleset.document), stakes),
                icon=str(engine.icon(ruleset.rules)),
                live_table=engine.table is not None,
                live_only=engine.timed_table is not None,
                enabled=version.enabled,
                jackpots=encodable([schemas.Jackpot(*each) for each in prizes.items()]),
                returns=encodable(bet_figures(ruleset, pace)) if version.shows_returns else None,
                bet_families=encodable(family_figures(ruleset)) if version.shows_returns else None,
                can_stake_more=ruleset.can_stake_more,
            )
        document = document_of(version.rules_hash)
        return _as_published(version, document, self.stakes(version.slug, Stakes(**document["stake"])))

    def describe_one(self, version: Published) -> Response:
        """Answer with one game. The query's stake must be one that it takes, or that the caller has a round open at."""
        stake = self.validated_query.get("stake")
        has_round_open = bool(
            stake and self.identity and open_rounds(self.identity.player_id).filter(game=version.slug, stake=stake)
        )
        game = self.describe(version, at_any_stake=has_round_open)
        if stake and not has_round_open:
            game.stake.check(stake)
        return Response(game)


class Games(GamesView):
    pagination_class = ListPagination

    @route("list_games", {200: schemas.Page[schemas.Game]}, query=serializers.GameFilter)
    def get(self, request: Request) -> Response:
        """Every game but the variants, in order of slug. One that does not take `stake` lists no jackpots.

        With the token of a player whose brand lists its games, it has those games, in the brand's order.
        """
        slugs, shown = self.brand and self.brand.games, []
        if slugs is None:
            slugs = list(Game.objects.filter(variant_of=None).order_by("slug").values_list("slug", flat=True))
        for version in current_versions(self.paginate_queryset(slugs) or []):  # type: ignore[arg-type]
            with suppress(RulesAltered):  # nothing true can be said of a game whose stored rules were tampered with
                shown.append(self.describe(version))
        return self.get_paginated_response(shown)


class Lobby(PlayerView):
    @route("get_lobby", {200: schemas.Lobby})
    def get(self, request: Request) -> Response:
        """How your brand arranges the games that `GET games` lists."""
        brand = Brand.objects.get(slug=self.identity.brand)
        categories = [schemas.Category(**each) for each in brand.categories]
        logo = (path := logo_path(brand)) and request.build_absolute_uri(path)
        return Response(schemas.Lobby(brand.name, logo, brand.games is not None, categories))


class Jackpots(PlayerView):
    @route("list_jackpots", {200: schemas.Page[jackpots.ProgressiveJackpot]})
    def get(self, request: Request) -> Response:
        """The progressive jackpots of your brand, in your session's currency."""
        return Response(schemas.Page(jackpots.offered(self.identity.brand, self.identity.currency), None))


class OneGame(GamesView):
    @route("get_game", {200: schemas.Game}, query=serializers.Pace, refuses=[InvalidStake])
    def get(self, request: Request, slug: str) -> Response:
        """A game's current rules, its jackpots' values and, where they are switched on, its returns after any cap."""
        return self.describe_one(published(slug))


class Version(GamesView):
    @route("get_rules_version", {200: schemas.Game}, query=serializers.Pace, refuses=[InvalidStake])
    def get(self, request: Request, slug: str, number: int) -> Response:
        """Any version that was ever published. Its rules never change."""
        return self.describe_one(published(slug, number))


class Practice(GamesView):
    is_costly = True  # see `casino.api.admission`

    @route("practise", {200: schemas.PracticeRound}, body=serializers.Practise, refuses=[*_UNPLAYABLE, SelfExcluded])
    def post(self, request: Request) -> Response:
        """A round on throwaway seeds, all revealed. Nothing is stored. With a token, it takes your session's stakes."""
        body = self.validated_body
        if self.identity and Player.objects.get(id=self.identity.player_id).exclusion(clock.now()):
            raise SelfExcluded("You have excluded yourself from play, and that includes practice.")
        version, seeds = published(body["game"]), practice.throwaway_seeds()
        if version.variant_of:
            offerings.require_offered(self.brand or Brand(), version)
        version.require_taking_bets()
        with calling_engine(version.slug):
            ruleset = version.ruleset
            stakes = self.stakes(version.slug, ruleset.stakes)
            if body["show_bonus"]:
                release_connection()  # the search can take a while
                seeds = practice.with_a_bonus(ruleset=ruleset, bet=body["bet"], stakes=stakes, seeds=seeds)
            played = _play(ruleset, stakes, seeds, body)
        fairness = Fairness(commitment(seeds.server_seed), seeds.client_seed, seeds.nonce, seeds.server_seed)
        return Response(schemas.PracticeRound(True, version.number, fairness, **played))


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
        if chain := body.get("hash_chain"):
            _require_client_seed_of_chain(chain["commitment"], body)
        seeds = Seeds(body["server_seed"], body["client_seed"], body["nonce"])
        version = published(body["game"], body["rules_version"])
        with calling_engine(version.slug):  # The round may have been played under any brand's range of stakes.
            if version.ruleset.engine.pot:
                seeds = _in_pot(seeds, playing.start(version.ruleset, body["bet"]).stake, body)
            played = _play(version.ruleset, version.ruleset.possible_stakes, seeds, body)
            if "jackpots" in body:
                first_stake = playing.start_again(version.ruleset, body["bet"]).stake
                played["jackpots_won"] = slugs_won((Terms(**each) for each in body["jackpots"]), seeds, first_stake)
        return Response(schemas.Verified(committed, **played))


def _in_pot(seeds: Seeds, stake: int, body: dict[str, Any]) -> Seeds:
    """Add to the seeds the stored pot that the request names."""
    if missing := [name for name in ("table_seq", "pot_hash") if name not in body]:
        raise Invalid(
            {name: ["This field is required, because the bets in this game share a pot."] for name in missing}
        )
    try:
        pot = pots.by_hash(body["pot_hash"])
    except pots.PotMissing:
        raise Invalid({"pot_hash": ["No pot has this hash."]}) from None
    if PotEntry(body["table_seq"], stake) not in pot:
        raise Invalid({"table_seq": ["The pot has no bet with this `table_seq` and this stake."]})
    if len(pot.entries) > LARGEST_POT_VERIFIED:
        advice = "Check it on the fairness page, or with `casino verify`."
        raise Invalid({"pot_hash": [f"This route recomputes a pot of up to {LARGEST_POT_VERIFIED} bets. {advice}"]})
    return SeedsInPot(seeds.server_seed, seeds.client_seed, seeds.nonce, body["table_seq"], pot)


def _require_beacon(beacon: dict[str, Any], client_seed: str) -> None:
    signature = beacon["signature"]
    if not (drand.SIGNATURE.fullmatch(signature) and drand.randomness_of(signature) == client_seed):
        raise Invalid({"beacon": ["The client seed is not the SHA-256 of its signature."]})
    if beacon["chain"] == drand.QUICKNET.hash and not drand.QUICKNET.has_signed(beacon["round"], signature):
        raise Invalid({"beacon": ["Its signature is not quicknet's for that round."]})


def _require_client_seed_of_chain(first_commitment: str, body: dict[str, Any]) -> None:
    if not body.get("beacon") and body["client_seed"] != first_commitment:
        raise Invalid({"hash_chain": ["With no beacon, the client seed must be the chain's commitment."]})


def _play(ruleset: Ruleset, stakes: Stakes, seeds: Seeds, body: dict[str, Any]) -> dict[str, Any]:
    engine, actions, finish = ruleset.engine, body.get("actions", []), body["finish"]
    state = playing.play_bet(
        ruleset, body["bet"], seeds, actions, choice=body.get("choice"), finish=finish, stakes=stakes
    )
    fields: dict[str, Any] = {"stake": state.stake, "outcome": outcome_of(engine, state)}
    if not finish:
        fields["status"] = WAITS.get(state.turn, Status.SETTLED)
        fields["next"] = next_of(engine, state, len(actions)) if state.turn in WAITS else None
    return fields


def _as_published(version: Published, document: dict[str, Any], stakes: Stakes) -> schemas.Game:
    """Describe a game from its published rules alone, as is done when its engine is out of order."""
    return schemas.Game(
        slug=version.slug,
        kind=document["kind"],
        name=document["name"],
        version=version.number,
        rules_hash=version.rules_hash,
        rules=document,
        stake=stakes,
        rules_page=f"/rules/{version.slug}/{version.number}/",
        icon="",
        live_table=False,
        live_only=False,
        enabled=False,
        jackpots=[],
        returns=None,
        bet_families=None,
        can_stake_more=False,
    )
