"""The protocol's routes. A round is placed and collected by the same code as `POST rounds` and its actions."""

import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from msgspec import Raw
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api.base import PublicView
from casino.api.openapi import route
from casino.api.realtime.acting import record_action
from casino.api.realtime.base import AsyncView
from casino.api.realtime.betting import take_bet
from casino.api.realtime.waiting import LONGEST_WAIT_SECONDS, read_round, wait_for_worker
from casino.api.renderers import json_response
from casino.api.request_parsing import bearer_token
from casino.api.rgs import messages
from casino.api.rgs.sessions import GameSession, PlayedRound
from casino.api.views.books import require_mode
from casino.core import clock, logs
from casino.core.refusals import NotFound, Unavailable
from casino.core.threads import in_thread
from casino.integrations.wallets.betting import refresh_balance
from casino.players.credentials import hash_of
from games.books import bookmarks, store
from games.rounds.bets import Bet
from games.rounds.models import Status
from games.rounds.queries import balance_and_coins_in_play
from games.rounds.updates import RoundUpdate
from games.rules.faults import calling_engine


class SessionView(AsyncView):
    def refuse_undeclared_input(self) -> None:
        """Refuse nothing, since the protocol is not ours."""

    async def game_session(self) -> GameSession:
        return await in_thread(GameSession.of, bearer_token(self.request), self.identity)

    async def balance(self, session: GameSession) -> messages.Balance:
        identity = self.identity
        if identity.wallet_token is not None:
            self.slot.release()  # so that a hanging wallet cannot use up the slots of other brands' players
            await refresh_balance(identity)
        coins, _ = await in_thread(balance_and_coins_in_play, identity.player_id, identity.currency)
        return session.balance(coins)

    async def once_played(self, begin: Callable[[], Awaitable[RoundUpdate]]) -> PlayedRound:
        """Return the round that `begin` writes or reads, once a worker has played it. The protocol has no "pending"."""
        update = await wait_for_worker(self, begin, LONGEST_WAIT_SECONDS)
        logs.note(round_id=update.id)
        if update.is_pending:
            raise Unavailable("Your round is kept, but is taking longer than usual. Open the game again to see it.")
        return PlayedRound.of(update)

    async def read(self, round_id: UUID) -> PlayedRound:
        return await self.once_played(partial(read_round, self.identity.player_id, round_id))

    async def collect(self, round_id: UUID) -> None:
        async def record() -> RoundUpdate:
            token, action = bearer_token(self.request), {"type": "collect"}
            return (await record_action(self.identity, token, round_id, action, 0, self.slot.release)).update

        if (await self.read(round_id)).status != Status.SETTLED:
            await self.once_played(record)


class Authenticate(SessionView):
    async def post(self, request: HttpRequest) -> HttpResponse:
        session = await self.game_session()
        round_id, currency = await in_thread(session.open_round) or (None, None)
        if round_id and currency != self.identity.currency:  # It would stop all play here, and cannot be shown here.
            await self.collect(round_id)
            round_id = None
        shown = None
        if round_id := round_id or await in_thread(session.last_round):
            played = await self.read(round_id)
            if played.outcome or played.status != Status.SETTLED:  # An old book that cannot be read must not stop play.
                shown = await in_thread(session.shown, played)
        return json_response({"balance": await self.balance(session), "config": session.config(), "round": shown})


class Balance(SessionView):
    async def post(self, request: HttpRequest) -> HttpResponse:
        return json_response({"balance": await self.balance(await self.game_session())})


class Play(SessionView):
    @route("rgs_play", {}, body=messages.PlayRequest)
    async def post(self, request: HttpRequest) -> HttpResponse:
        session, identity = await self.game_session(), self.identity
        bet = Bet(
            player_id=identity.player_id,
            currency=identity.currency,
            token_hash=hash_of(bearer_token(request)),
            wallet_token=identity.wallet_token,
            key=secrets.token_urlsafe(),  # The protocol has no idempotency key.
            game=session.version.slug,
            rules_version=session.version.number,
            bet=session.bet_for(**self.validated_body),
        )

        async def place() -> RoundUpdate:
            return RoundUpdate.of((await take_bet(bet, self.slot.release)).summary)

        played = await self.once_played(place)
        shown = session.shown(played, is_new=True)
        return json_response({"balance": session.balance(played.balance), "round": shown})


class EndRound(SessionView):
    async def post(self, request: HttpRequest) -> HttpResponse:
        session = await self.game_session()
        if found := await in_thread(session.open_round):
            await self.collect(found[0])
        return json_response({"balance": await in_thread(session.balance_with_wins_owed)})


class MarkEvent(SessionView):
    @route("rgs_event", {}, body=messages.EventRequest)
    async def post(self, request: HttpRequest) -> HttpResponse:
        session, event = await self.game_session(), self.validated_body["event"]
        if found := await in_thread(session.open_round):
            await in_thread(bookmarks.save, found[0], event, clock.now())
        return json_response({"event": event})


class Replay(PublicView):
    def refuse_undeclared_input(self) -> None:
        """Refuse nothing, since the protocol is not ours."""

    def get(self, request: Request, game: str, version: int, mode: str, book: int) -> Response:
        found_mode = require_mode(game, version, mode)
        with calling_engine(game):
            if not (found := found_mode.book(book, store.read_file)):
                raise NotFound(f"The mode {found_mode.name} has no book {book}.")
            return Response(
                messages.Replay(found.pay100 / 100, float(found_mode.cost), Raw(store.read_file(found.sha256)))
            )
