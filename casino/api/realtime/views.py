"""The views that run on the event loop."""

from collections.abc import Hashable
from functools import partial
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from msgspec import Raw
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request

from casino.api import schemas, serializers
from casino.api.admission import ADDRESS_SHARE
from casino.api.authentication import PlayerAuthentication
from casino.api.base import PublicView
from casino.api.openapi import EVENT_STREAM, IDEMPOTENCY_KEY, PREFER, route
from casino.api.realtime.acting import record_action
from casino.api.realtime.base import AsyncView
from casino.api.realtime.betting import take_bet
from casino.api.realtime.streams import EventStream, PlayerEvents, TableEvents
from casino.api.realtime.table_cache import cache_of, current_spin
from casino.api.realtime.waiting import POST_WAIT_SECONDS, preferred_wait_seconds, read_round, wait_for_worker
from casino.api.renderers import json_response
from casino.api.request_parsing import bearer_token, idempotency_key
from casino.api.views.tables import require_spin, spin_response
from casino.core import clock, logs, rates, refusals
from casino.core.threads import in_thread
from casino.integrations.wallets.betting import refresh_balance
from casino.players.credentials import hash_of
from games.rounds.bets import Bet
from games.rounds.queries import balance_and_coins_in_play
from games.rounds.schemas import Round
from games.rounds.updates import RoundUpdate
from games.sdk.events import Action, OptionPicked, SpinsRequested

_action_route = partial(
    route,
    answers={200: Round, 202: Round},
    parameters=[PREFER],
    refuses=[
        *(refusals.WrongState, refusals.AlreadyChosen, refusals.GameDisabled, refusals.InsufficientFunds),
        *(refusals.PlayerBlocked, refusals.SelfExcluded, refusals.LimitReached, refusals.WalletUnavailable),
        refusals.RateLimited,
    ],
)


class Bets(AsyncView):
    checks_session_itself = True  # under the player's lock, in the round trip that reads the bet's other facts

    @route(
        "place_bet",
        {201: Round, 202: Round},
        body=serializers.PlaceBet,
        parameters=[IDEMPOTENCY_KEY, PREFER],
        refuses=[
            *(refusals.InvalidStake, refusals.PlayerBlocked, refusals.NotFound, refusals.InsufficientFunds),
            *(refusals.RoundOpen, refusals.GameDisabled, refusals.RulesChanged, refusals.BettingClosed),
            *(refusals.SeedsChanged, refusals.SelfExcluded, refusals.LimitReached, refusals.RateLimited),
            *(refusals.NoFreeRounds, refusals.WalletUnavailable),
        ],
    )
    async def post(self, request: HttpRequest) -> HttpResponse:
        """Takes the stake and waits for a worker to play the round. A live bet is answered at once."""
        identity = self.identity
        try:
            key, seconds = idempotency_key(request), preferred_wait_seconds(request, POST_WAIT_SECONDS)
            bet = Bet(
                player_id=identity.player_id,
                currency=identity.currency,
                token_hash=hash_of(bearer_token(request)),
                wallet_token=identity.wallet_token,
                key=key,
                **self.validated_body,
            )
        except (refusals.Refusal, ValidationError):
            await in_thread(rates.count, "bets", identity.player_id)  # a well-formed bet is counted in its batch
            raise

        async def place() -> RoundUpdate:
            return RoundUpdate.of((await take_bet(bet, self.slot.release)).summary)

        return _round_response(await wait_for_worker(self, place, 0 if bet.table_spin else seconds), 201)


class ActionView(AsyncView):
    checks_session_itself = True  # in the round trip that locks the round

    async def take_action(
        self, round_id: UUID, action: Action | dict[str, Any], step: int | None = None
    ) -> HttpResponse:
        """Record the player's action, and wait for a worker to play on from it."""

        async def record() -> RoundUpdate:
            token = bearer_token(self.request)
            try:
                recorded = await record_action(self.identity, token, round_id, action, step, self.slot.release)
            except refusals.NotFound:
                await read_round(self.identity.player_id, round_id)  # which raises the same, unless it is archived
                raise refusals.WrongState("This round settled long ago, and takes no action.") from None
            return recorded.update

        seconds = preferred_wait_seconds(self.request, POST_WAIT_SECONDS)
        return _round_response(await wait_for_worker(self, record, seconds), 200)


class Actions(ActionView):
    @_action_route("take_action", body=serializers.TakeAction)
    async def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Makes a move in a round that waits for you. The same action at the same step again is harmless.

        An action that is offered with a `cost` stakes that much more, and can be refused as a bet can. At a table
        that counts ticks, the server adds the tick on which it takes the action, so send none.
        """
        return await self.take_action(round_id, **self.validated_body)


class Pick(ActionView):
    @_action_route("pick", body=serializers.Pick)
    async def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Opens one of the sealed options, and plays no free spin. At a table it only records the choice."""
        return await self.take_action(round_id, OptionPicked(**self.validated_body))


class FreeSpins(ActionView):
    @_action_route("play_free_spins", body=serializers.PlaySpins)
    async def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Plays free spins. After the last, the whole round is paid. Sending it again is harmless."""
        return await self.take_action(round_id, SpinsRequested(**self.validated_body))


def _round_response(update: RoundUpdate, status: int) -> HttpResponse:
    logs.note(round_id=update.id)
    response = json_response(Raw(update.response), 202 if update.is_pending else status)
    response["Location"] = f"/api/v1/rounds/{update.id}"
    return response


class OneRound(AsyncView):
    @route("get_round", {200: Round}, parameters=[PREFER])
    async def get(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """One of your rounds, as far as it has got."""
        read = partial(read_round, self.identity.player_id, round_id)
        return json_response(Raw((await wait_for_worker(self, read, preferred_wait_seconds(request, 0))).response))


class Wallet(AsyncView):
    @route("get_wallet", {200: schemas.Wallet}, refuses=[refusals.PlayerBlocked, refusals.WalletUnavailable])
    async def get(self, request: HttpRequest) -> HttpResponse:
        """Your balance in the session's currency, and what is staked on open rounds. An operator's wallet is asked."""
        identity = self.identity
        if identity.wallet_token is not None:
            self.slot.release()  # so that a hanging wallet cannot use up the slots of other brands' players
            await refresh_balance(identity)
        balance, in_play = await in_thread(balance_and_coins_in_play, identity.player_id, identity.currency)
        return json_response(schemas.Wallet(balance, in_play, identity.currency))


class TableView(AsyncView):
    """A public view that reads the cache of a live table, which waits on the event loop for the table's changes."""

    authentication_classes = PublicView.authentication_classes
    throttle_scope = PublicView.throttle_scope


class CurrentSpin(TableView):
    @route("get_table", {200: schemas.TableSpin})
    async def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """The current spin, or a closed table's last. It is cheap to poll."""
        return json_response(spin_response(await current_spin(slug), clock.now(), self.identity))


class OneSpin(TableView):
    @route("get_spin", {200: schemas.TableSpin})
    async def get(self, request: HttpRequest, slug: str, number: int) -> HttpResponse:
        """Any spin, as far as it has got."""
        if (spin := await current_spin(slug)).number != number:
            spin = await in_thread(require_spin, slug, number)
        return json_response(spin_response(spin, clock.now(), self.identity))


class StreamAuthentication(PlayerAuthentication):
    """Requires a player's token, unless the request has none and asks to follow a table."""

    security, share = [{"playerToken": []}, {}], ADDRESS_SHARE

    @staticmethod
    def caller(request: HttpRequest) -> Hashable:
        return request.META.get("HTTP_AUTHORIZATION") or rates.address_of(request)

    def authenticate(self, request: Request) -> tuple[Any, str] | None:
        if "table" in request.GET and "HTTP_AUTHORIZATION" not in request.META:
            rates.count_public(request)
            return None
        return super().authenticate(request)


class Stream(AsyncView):
    authentication_classes = [StreamAuthentication]

    @route("stream", {200: EVENT_STREAM}, query=serializers.StreamQuery, refuses=[refusals.NotFound])
    async def get(self, request: HttpRequest) -> StreamingHttpResponse:
        """Server-sent events: `round`, `balance`, `free_rounds` and `jackpot` with a token, and `table` with `table`.

        It begins with the present balance, open rounds, jackpots and spin, and ends when its session does.
        """
        player = PlayerEvents(bearer_token(request), self.identity) if self.request.user else None
        table = None
        if slug := self.validated_query.get("table"):
            await current_spin(slug)  # refuses a table that has had no spin
            table = TableEvents(await cache_of(slug), self.identity if player else None)
        events = EventStream(rates.address_of(request), player, table)
        return StreamingHttpResponse(events, content_type=EVENT_STREAM, headers={"X-Accel-Buffering": "no"})
