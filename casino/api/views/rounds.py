"""Listing a player's rounds and events, and cancelling a bet. Bets and actions are in `casino.api.realtime.views`."""

import json
from uuid import UUID

from django.db.models import Q
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import BaseView, PlayerView
from casino.api.openapi import IDEMPOTENCY_KEY, route
from casino.api.pagination import EventPagination, KeyPagination
from casino.api.request_parsing import idempotency_key
from casino.core import clock, idempotency, rates
from games.rounds import history, queries
from games.rounds.cancellation import cancel_bet
from games.rounds.events import Record
from games.rounds.models import RoundRow
from games.rounds.responses import round_response
from games.rounds.schemas import Round


class Rounds(PlayerView):
    @route("list_rounds", {200: schemas.Page[Round]}, query=serializers.RoundFilter)
    def get(self, request: Request) -> Response:
        """Your rounds, newest first."""
        return page_of_rounds(self, self.identity.player_id)


class Cancellation(PlayerView):
    @route("cancel_bet", {200: schemas.Cancellation}, parameters=[IDEMPOTENCY_KEY])
    def post(self, request: Request) -> Response:
        """Gives up on the bet that was sent with this key. If it was accepted, it stands, and `round` is its round.

        Otherwise `round` is null, and the bet will be refused if it still arrives.
        """
        key, player_id = idempotency_key(request), self.identity.player_id
        rates.count("bets", player_id)
        rounds = responses_of([cancel_bet(player_id=player_id, key=key, now=clock.now())])
        return Response(schemas.Cancellation(rounds[0] if rounds else None))


class Events(PlayerView):
    @route("list_events", {200: schemas.Page[schemas.Event]}, query=serializers.EventPaging)
    def get(self, request: Request, round_id: UUID) -> Response:
        """All that has happened in a round, oldest first."""
        queries.require_own_round(self.identity.player_id, round_id)
        return page_of_events(self, round_id)


def page_of_events(view: BaseView, round_id: UUID) -> Response:
    paginator = EventPagination()
    records = paginator.paginate_queryset(history.histories([round_id])[round_id], view.request, view)
    return paginator.get_paginated_response(list(map(_event, records)))


def _event(row: Record) -> schemas.Event:
    return schemas.Event(row.seq, row.type, row.version, json.loads(row.data), row.actor, row.at, row.hash)


def page_of_rounds(view: BaseView, player_id: UUID) -> Response:
    wanted, query = Q(player=player_id), view.validated_query
    if "game" in query:
        wanted &= Q(game=query["game"])
    if "key" in query:
        wanted &= Q(id__in=idempotency.made_with(scope=player_id, key=query["key"]))

    def rounds_after(last: UUID | None, limit: int) -> list[RoundRow]:
        later = wanted & Q(id__lt=last) if last else wanted
        return history.newest(later, limit, is_open=query.get("open"))

    paginator = KeyPagination()
    rows = paginator.paginate_with(rounds_after, RoundRow._meta.pk, view)
    return paginator.get_paginated_response(responses_of([row.id for row in rows]))


def responses_of(round_ids: list[UUID]) -> list[Round]:
    return list(map(round_response, queries.show(round_ids).values()))
