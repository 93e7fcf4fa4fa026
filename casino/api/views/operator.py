"""The routes of an operator's own systems. A key sees only its own brand."""

from collections.abc import Sequence
from uuid import UUID

import msgspec
from django.urls import reverse
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import OperatorView
from casino.api.openapi import IDEMPOTENCY_KEY, route
from casino.api.request_parsing import idempotency_key
from casino.api.rgs.sessions import front_end_url
from casino.api.views.account import grant_responses
from casino.api.views.rounds import page_of_events, page_of_rounds, responses_of
from casino.core import clock, refusals
from casino.integrations import feed
from casino.players import coins, credentials, launching
from casino.players.models import Player, Scope
from casino.players.wallets import balances_sql, wallet_ids_of
from games import onboarding
from games.rounds import free_rounds, history
from games.rounds.models import RoundRow
from games.rounds.schemas import Round
from games.rules import offerings
from games.rules.queries import published
from ledger.models import Kind


class BrandView(OperatorView):
    # These look only within the key's brand, so another brand's player or round is a 404.
    def player(self, player_id: UUID) -> Player:
        if not (player := self.operator_key.brand.players.filter(id=player_id).first()):
            raise refusals.NotFound("There is no player with that id.")
        return player

    def round(self, round_id: UUID) -> RoundRow:
        row = history.rows([round_id]).get(round_id)
        if not (row and row.player.brand_id == self.operator_key.brand_id):
            raise refusals.NotFound("There is no round with that id.")
        return row

    def transfer(self, kind: Kind, player_id: UUID) -> Response:
        key, body = idempotency_key(self.request), self.validated_body
        transfer = coins.credit_or_debit(
            kind, player_id=self.player(player_id).id, key=key, by=self.operator_key, now=clock.now(), **body
        )
        wallet = transfer.wallet
        return Response(schemas.Credit(transfer.id, transfer.amount, wallet.balance, wallet.account.currency), 201)


def player_responses(players: Sequence[Player]) -> list[schemas.OperatorsPlayer]:
    wallet_ids, now = [wallet_ids_of(player) for player in players], clock.now()
    opened = balances_sql([wallet_id for ids in wallet_ids for wallet_id in ids.values()]).run()
    responses = []
    for player, ids in zip(players, wallet_ids, strict=True):
        balances = {code: opened.get(wallet_id, 0) for code, wallet_id in ids.items()}
        balance, status = balances[player.brand.currency().code], player.account_status(now)
        responses.append(
            schemas.OperatorsPlayer(player.id, player.external_id, balance, status, balances, player.exclusion(now))
        )
    return responses


class Players(BrandView):
    scopes = {"GET": Scope.READ, "POST": Scope.PLAYERS}

    @route("list_players", {200: schemas.Page[schemas.OperatorsPlayer]}, query=serializers.PlayerFilter)
    def get(self, request: Request) -> Response:
        """Your brand's players, newest first. With `external_id`, it finds one without creating it."""
        players = self.operator_key.brand.players.all()
        if external_id := self.validated_query.get("external_id"):
            players = players.filter(external_id=external_id)
        return self.get_paginated_response(player_responses(self.paginate(players, "-id")))

    @route(
        "enrol_player",
        {200: schemas.Enrolled, 201: schemas.Enrolled},
        body=serializers.EnrolPlayer,
        refuses=[refusals.Underage],
    )
    def post(self, request: Request) -> Response:
        """Makes a player with an empty wallet, or answers 200 with the one who already has this id."""
        body = self.validated_body
        player, is_new = onboarding.enrol(**body, by=self.operator_key, now=clock.now())
        return Response(schemas.Enrolled(player.id, player.external_id), 201 if is_new else 200)


class OnePlayer(BrandView):
    scopes = {"GET": Scope.READ}

    @route("get_player", {200: schemas.OperatorsPlayer})
    def get(self, request: Request, player_id: UUID) -> Response:
        """A player's balances and status."""
        return Response(player_responses([self.player(player_id)])[0])


class Rounds(BrandView):
    scopes = {"GET": Scope.READ}

    @route("list_rounds_of_player", {200: schemas.Page[Round]}, query=serializers.RoundFilter)
    def get(self, request: Request, player_id: UUID) -> Response:
        """A player's rounds, newest first."""
        return page_of_rounds(self, self.player(player_id).id)


class OneRound(BrandView):
    scopes = {"GET": Scope.READ}

    @route("get_round_of_player", {200: schemas.OperatorsRound})
    def get(self, request: Request, round_id: UUID) -> Response:
        """Any round of your players'."""
        player, [shown] = self.round(round_id).player, responses_of([round_id])
        fields = msgspec.structs.asdict(shown)
        return Response(schemas.OperatorsRound(**fields, player=player.id, external_id=player.external_id))


class Events(BrandView):
    scopes = {"GET": Scope.READ}

    @route("list_events_of_round", {200: schemas.Page[schemas.Event]}, query=serializers.EventPaging)
    def get(self, request: Request, round_id: UUID) -> Response:
        """All that has happened in a round, oldest first, as its player sees it."""
        return page_of_events(self, self.round(round_id).id)


class Feed(BrandView):
    scopes = {"GET": Scope.READ}

    @route("read_feed", {200: feed.Feed}, query=serializers.FeedQuery)
    def get(self, request: Request) -> Response:
        """Settled rounds, other transfers and changes to players, oldest first. Follow `cursor` to see each once."""
        query = self.validated_query
        after = query.get("after") or feed.START
        return Response(feed.read(self.operator_key.brand_id, after=after, limit=query["limit"], now=clock.now()))


class Sessions(BrandView):
    scopes = {"POST": Scope.PLAYERS, "DELETE": Scope.PLAYERS}

    @route(
        "start_session_for_player",
        {201: schemas.StartedSession},
        body=serializers.StartSession,
        refuses=[refusals.PlayerBlocked, refusals.GameDisabled],
    )
    def post(self, request: Request, player_id: UUID) -> Response:
        """A session in one currency: a token for a client of your own, and a `url` that opens ours.

        If the `game` has a front end of its own, the `url` opens that instead.
        """
        player, body = self.player(player_id), self.validated_body
        if version := body.get("game") and published(body["game"]):
            offerings.require_offered(player.brand, version)
        token, code = launching.prepare(player=player, by=self.operator_key, now=clock.now(), **body)
        url = request.build_absolute_uri(reverse("brands_client", args=[player.brand_id])) + f"#launch={code}"
        if version:
            currency, host = player.brand.currency(body.get("currency")).code, request.get_host()
            url = front_end_url(version, token.token, host, currency, body.get("locale")) or url
        return Response(schemas.StartedSession(token.token, token.expires_at, url), 201)

    @route("end_sessions_of_player", {204: None})
    def delete(self, request: Request, player_id: UUID) -> Response:
        """Ends all of a player's sessions. Their open rounds wait for the next one."""
        player, staff = self.player(player_id), str(self.operator_key)
        credentials.revoke_sessions(player_id=player.id, staff=staff, reason="", now=clock.now())
        return Response(status=204)


class Credits(BrandView):
    scopes = {"POST": Scope.FUNDS}

    @route(
        "credit_player",
        {201: schemas.Credit},
        body=serializers.GiveCredit,
        parameters=[IDEMPOTENCY_KEY],
        refuses=[refusals.PlayerBlocked],
    )
    def post(self, request: Request, player_id: UUID) -> Response:
        """Adds to a player's balance. A brand's keys share one set of idempotency keys."""
        return self.transfer(Kind.CREDIT, player_id)


class Debits(BrandView):
    scopes = {"POST": Scope.FUNDS}

    @route(
        "debit_player",
        {201: schemas.Credit},
        body=serializers.TakeDebit,
        parameters=[IDEMPOTENCY_KEY],
        refuses=[refusals.InsufficientFunds],
    )
    def post(self, request: Request, player_id: UUID) -> Response:
        """Takes from a player's balance: all of the amount, or nothing."""
        return self.transfer(Kind.DEBIT, player_id)


class FreeRounds(BrandView):
    scopes = {"GET": Scope.READ, "POST": Scope.FUNDS}

    @route("list_free_rounds", {200: schemas.Page[schemas.FreeRounds]}, query=serializers.Paging)
    def get(self, request: Request, player_id: UUID) -> Response:
        """All that a player has been granted, newest first."""
        return self.get_paginated_response(grant_responses(self.paginate(self.player(player_id).grants.all(), "-id")))

    @route(
        "grant_free_rounds",
        {201: schemas.FreeRounds},
        body=serializers.GrantFreeRounds,
        parameters=[IDEMPOTENCY_KEY],
        refuses=[refusals.InvalidStake, refusals.PlayerBlocked, refusals.SelfExcluded, refusals.GameDisabled],
    )
    def post(self, request: Request, player_id: UUID) -> Response:
        """Rounds of one game, at one bet, that cost the player nothing. What they win is theirs."""
        key, body, staff = idempotency_key(self.request), self.validated_body, str(self.operator_key)
        grant = free_rounds.grant(player_id=self.player(player_id).id, key=key, staff=staff, now=clock.now(), **body)
        return Response(grant_responses([grant])[0], 201)


class OneGrant(BrandView):
    scopes = {"DELETE": Scope.FUNDS}

    @route("withdraw_free_rounds", {200: schemas.FreeRounds})
    def delete(self, request: Request, player_id: UUID, grant_id: UUID) -> Response:
        """Withdraws those that are left. One that has begun is played out and paid."""
        grant = free_rounds.withdraw(
            player_id=self.player(player_id).id, grant_id=grant_id, staff=str(self.operator_key), now=clock.now()
        )
        return Response(grant_responses([grant])[0])
