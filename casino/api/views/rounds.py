"""Placing bets and reading rounds."""

import json
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from casino.api import schemas, serializers
from casino.api.base import PlayerView, answer
from casino.api.betting import read_bet, take_bet
from casino.api.openapi import IDEMPOTENCY_KEY, PREFER, route
from casino.api.paging import page
from casino.api.rounds import round_response
from casino.api.waiting import POST_WAIT_SECONDS, RoundWaiter
from casino.core import idempotency, logs, rates, refusals
from games.rounds import operations, queries
from games.rounds.models import OPEN, RoundEvent, Status
from games.rounds.queries import Shown
from games.sdk.events import Action, OptionPicked, SpinsRequested

_NO_SUCH_ROUND = "You have no round with that id."
_MOVED = {200: schemas.Round, 202: schemas.Round}
_OUT_OF_TURN = [refusals.WrongState, refusals.AlreadyChosen, refusals.GameDisabled]


class Rounds(PlayerView):
    def authenticate(self) -> None:
        self.take_turn()
        if self.request.method != "POST":  # a bet's token is checked with those of its batch
            self.identify()

    @route("list_rounds", {200: schemas.Page[schemas.Round]}, parameters=[serializers.RoundFilter])
    def get(self, request: HttpRequest) -> HttpResponse:
        """Your rounds, newest first."""
        return answer(page_of_rounds(request, self.player_id, self.query(serializers.RoundFilter)))

    @route(
        "place_bet",
        {201: schemas.Round, 202: schemas.Round},
        body=serializers.PlaceBet,
        parameters=[IDEMPOTENCY_KEY, PREFER],
        refuses=[
            *(refusals.InvalidStake, refusals.PlayerBlocked, refusals.NotFound, refusals.InsufficientFunds),
            *(refusals.RoundOpen, refusals.GameDisabled, refusals.RulesChanged, refusals.BettingClosed),
            *(refusals.SeedsChanged, refusals.SelfExcluded, refusals.LimitReached, refusals.RateLimited),
        ],
    )
    def post(self, request: HttpRequest) -> HttpResponse:
        """Takes the stake and waits for a worker to play the round. A live bet is answered at once."""
        try:
            key, waiter = self.idempotency_key(), RoundWaiter(self, POST_WAIT_SECONDS)
            fields = read_bet(self.raw_body)
        except refusals.Refusal:
            self.identify()  # a bad token is refused before anything else
            rates.count("bets", self.player_id)
            raise
        return _after_work(waiter.wait_for(take_bet(token=self.bearer_token(), key=key, fields=fields)), 201)


class OneRound(PlayerView):
    @route("get_round", {200: schemas.Round}, parameters=[PREFER])
    def get(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """One of your rounds, as far as it has got."""
        waiter = RoundWaiter(self, default=0)
        if not (found := queries.show(self.player_id, [round_id])):
            raise refusals.NotFound(_NO_SUCH_ROUND)
        [shown] = found
        is_pending = shown.round.summary.status == Status.PENDING
        return answer(round_response(waiter.wait_for(shown.round) if is_pending else shown))


class Step(PlayerView):
    def ask(self, round_id: UUID, action: Action | dict[str, Any], step: int | None = None) -> HttpResponse:
        waiter = RoundWaiter(self, POST_WAIT_SECONDS)
        round_ = operations.ask(
            player_id=self.player_id, round_id=round_id, request=action, step=step, now=timezone.now()
        )
        return _after_work(waiter.wait_for(round_), 200)


class Actions(Step):
    @route("take_action", _MOVED, body=serializers.TakeAction, parameters=[PREFER], refuses=_OUT_OF_TURN)
    def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Makes a move in a round that waits for you. The same action at the same step again is harmless."""
        return self.ask(round_id, **self.body(serializers.TakeAction))


class Pick(Step):
    @route("pick", _MOVED, body=serializers.Pick, parameters=[PREFER], refuses=_OUT_OF_TURN)
    def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Opens one of the sealed options, and plays no free spin. At a table it only records the choice."""
        return self.ask(round_id, OptionPicked(**self.body(serializers.Pick)))


class Spins(Step):
    @route("play_free_spins", _MOVED, body=serializers.PlaySpins, parameters=[PREFER], refuses=_OUT_OF_TURN)
    def post(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """Plays free spins. After the last, the whole round is paid. Sending it again is harmless."""
        return self.ask(round_id, SpinsRequested(**self.body(serializers.PlaySpins)))


class Events(PlayerView):
    @route("list_events", {200: schemas.Page[schemas.Event]}, parameters=[serializers.EventPaging])
    def get(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """All that has happened in a round, oldest first."""
        if not queries.rounds_of(self.player_id).filter(id=round_id).exists():
            raise refusals.NotFound(_NO_SUCH_ROUND)
        events = RoundEvent.objects.filter(round=round_id)
        query = self.query(serializers.EventPaging)
        return answer(page(request, events, "seq", query, lambda rows: list(map(_event, rows))))


def page_of_rounds(request: HttpRequest, player_id: UUID, query: dict[str, Any]) -> schemas.Page[schemas.Round]:
    rows = queries.rounds_of(player_id).only("id")
    if "game" in query:
        rows = rows.filter(game=query["game"])
    if "open" in query:
        rows = rows.filter(OPEN if query["open"] else ~OPEN)
    if "key" in query:
        rows = rows.filter(id__in=idempotency.made_with(scope=player_id, key=query["key"]))
    return page(request, rows, "-id", query, lambda found: shaped(player_id, [row.id for row in found]))


def shaped(player_id: UUID, round_ids: list[UUID]) -> list[schemas.Round]:
    return list(map(round_response, queries.show(player_id, round_ids)))


def _after_work(shown: Shown, status: int) -> HttpResponse:
    summary = shown.round.summary
    response = answer(round_response(shown), 202 if summary.status == Status.PENDING else status)
    logs.note(round_id=summary.id)
    response["Location"] = f"/api/v1/rounds/{summary.id}"
    return response


def _event(row: RoundEvent) -> schemas.Event:
    return schemas.Event(row.seq, row.type, row.version, json.loads(row.data), row.actor, row.at, row.hash)
