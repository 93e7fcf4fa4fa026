"""Placing bets and reading rounds."""

import json
from functools import partial
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from msgspec import Raw

from casino.api import schemas, serializers
from casino.api.base import PlayerView, answer
from casino.api.openapi import IDEMPOTENCY_KEY, PREFER, route
from casino.api.pagination import page
from casino.api.realtime.betting import take_bet
from casino.api.realtime.waiting import POST_WAIT_SECONDS, read_round, seconds_preferred, wait_for_worker
from casino.core import clock, idempotency, logs, rates, refusals
from casino.core.threads import in_thread
from games.rounds import operations, queries
from games.rounds.bets import Bet
from games.rounds.cancellation import cancel_bet
from games.rounds.models import OPEN, RoundEvent
from games.rounds.responses import round_response
from games.rounds.schemas import Round
from games.rounds.updates import RoundUpdate
from games.sdk.events import Action, OptionPicked, SpinsRequested

_MOVED = {200: Round, 202: Round}
_OUT_OF_TURN = [refusals.WrongState, refusals.AlreadyChosen, refusals.GameDisabled]


class Rounds(PlayerView):
    @route("list_rounds", {200: schemas.Page[Round]}, parameters=[serializers.RoundFilter])
    def get(self, request: HttpRequest) -> HttpResponse:
        """Your rounds, newest first."""
        return answer(page_of_rounds(request, self.player_id, self.query(serializers.RoundFilter)))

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
        try:
            key, seconds = self.idempotency_key(), seconds_preferred(request, POST_WAIT_SECONDS)
            bet = Bet(
                player_id=self.player_id,
                currency=self.identity.currency,
                wallet_token=self.identity.wallet_token,
                key=key,
                **self.body(serializers.PlaceBet),
            )
        except refusals.Refusal:
            await in_thread(rates.count, "bets", self.player_id)
            raise

        async def place() -> RoundUpdate:
            return RoundUpdate.of((await take_bet(bet, self.slot.release)).summary)

        return _after_work(await wait_for_worker(self, place, 0 if bet.table_spin else seconds), 201)


class Cancellation(PlayerView):
    @route("cancel_bet", {200: schemas.Cancellation}, parameters=[IDEMPOTENCY_KEY], refuses=[refusals.RateLimited])
    def post(self, request: HttpRequest) -> HttpResponse:
        """Gives up on the bet that was sent with this key. If it was accepted, it stands, and `round` is its round.

        Otherwise `round` is null, and the bet will be refused if it still arrives.
        """
        key = self.idempotency_key()
        rates.count("bets", self.player_id)
        rounds = responses_of([cancel_bet(player_id=self.player_id, key=key, now=clock.now())])
        return answer(schemas.Cancellation(rounds[0] if rounds else None))


class OneRound(PlayerView):
    @route("get_round", {200: Round}, parameters=[PREFER])
    async def get(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """One of your rounds, as far as it has got."""
        read = partial(read_round, self.player_id, round_id)
        return answer(Raw((await wait_for_worker(self, read, seconds_preferred(request, 0))).response))


class Step(PlayerView):
    async def take_action(
        self, round_id: UUID, action: Action | dict[str, Any], step: int | None = None
    ) -> HttpResponse:
        def record() -> RoundUpdate:
            asked = operations.take_action(
                player_id=self.player_id, round_id=round_id, request=action, step=step, now=clock.now()
            )
            return RoundUpdate.of(asked.summary)

        seconds = seconds_preferred(self.request, POST_WAIT_SECONDS)
        return _after_work(await wait_for_worker(self, partial(in_thread, record), seconds), 200)


class Actions(Step):
    @route("take_action", _MOVED, body=serializers.TakeAction, parameters=[PREFER], refuses=_OUT_OF_TURN)
    async def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Makes a move in a round that waits for you. The same action at the same step again is harmless."""
        return await self.take_action(round_id, **self.body(serializers.TakeAction))


class Pick(Step):
    @route("pick", _MOVED, body=serializers.Pick, parameters=[PREFER], refuses=_OUT_OF_TURN)
    async def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Opens one of the sealed options, and plays no free spin. At a table it only records the choice."""
        return await self.take_action(round_id, OptionPicked(**self.body(serializers.Pick)))


class Spins(Step):
    @route("play_free_spins", _MOVED, body=serializers.PlaySpins, parameters=[PREFER], refuses=_OUT_OF_TURN)
    async def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Plays free spins. After the last, the whole round is paid. Sending it again is harmless."""
        return await self.take_action(round_id, SpinsRequested(**self.body(serializers.PlaySpins)))


class Events(PlayerView):
    @route("list_events", {200: schemas.Page[schemas.Event]}, parameters=[serializers.EventPaging])
    def get(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """All that has happened in a round, oldest first."""
        queries.require_own_round(self.player_id, round_id)
        return answer(page_of_events(request, round_id, self.query(serializers.EventPaging)))


def page_of_events(request: HttpRequest, round_id: UUID, query: dict[str, Any]) -> schemas.Page[schemas.Event]:
    return page(request, RoundEvent.objects.filter(round=round_id), "seq", query, lambda rows: list(map(_event, rows)))


def page_of_rounds(request: HttpRequest, player_id: UUID, query: dict[str, Any]) -> schemas.Page[Round]:
    rows = queries.rounds_of(player_id).only("id")
    if "game" in query:
        rows = rows.filter(game=query["game"])
    if "open" in query:
        rows = rows.filter(OPEN if query["open"] else ~OPEN)
    if "key" in query:
        rows = rows.filter(id__in=idempotency.made_with(scope=player_id, key=query["key"]))
    return page(request, rows, "-id", query, lambda found: responses_of([row.id for row in found]))


def responses_of(round_ids: list[UUID]) -> list[Round]:
    return list(map(round_response, queries.show(round_ids).values()))


def _after_work(update: RoundUpdate, status: int) -> HttpResponse:
    response = answer(Raw(update.response), 202 if update.is_pending else status)
    logs.note(round_id=update.id)
    response["Location"] = f"/api/v1/rounds/{update.id}"
    return response


def _event(row: RoundEvent) -> schemas.Event:
    return schemas.Event(row.seq, row.type, row.version, json.loads(row.data), row.actor, row.at, row.hash)
