"""Taking together the bets that arrive together: their tokens, their rate limits, and one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.utils import timezone

from casino.api.base import not_a_player
from casino.api.reading import read_body
from casino.api.serializers import PlaceBet
from casino.api.turns import turn_of
from casino.core import logs, rates
from casino.core.batches import Batches
from casino.core.refusals import Busy, Refusal
from casino.players.credentials import players_of
from games.rounds import store
from games.rounds.bets import Bet
from games.rounds.operations import place_bet, place_bets
from games.rounds.state import BareRound

LONGEST_REMEMBERED = 256

_read_once = lru_cache(maxsize=1024)(read_body)


@dataclass(frozen=True, slots=True)
class _BetRequest:
    token: str
    key: str
    fields: dict[str, Any]


def read_bet(raw: bytes) -> dict[str, Any]:
    """Most bets are word for word the same as one placed a moment ago. So the result is shared: do not change it."""
    return (_read_once if len(raw) <= LONGEST_REMEMBERED else read_body)(PlaceBet, raw)


def take_bet(*, token: str, key: str, fields: dict[str, Any]) -> BareRound:
    if not (taken := _batches.ask(_BetRequest(token, key, fields))):
        raise not_a_player()
    bet, answer = taken
    logs.note(player_id=bet.player_id)
    if isinstance(answer, Refusal):
        raise answer
    if answer:
        return answer
    with turn_of(bet.player_id):  # or one locked wallet could take every connection
        return place_bet(bet, timezone.now())


def _take_bets(requests: Sequence[_BetRequest], now: datetime) -> list[tuple[Bet, BareRound | Refusal | None] | None]:
    """None for a request whose token is no player's."""
    players = players_of([request.token for request in requests], now)
    known = [(request, player) for request, player in zip(requests, players, strict=True) if player]
    too_fast = rates.count_each("bets", [player for _, player in known])
    too_full = _backlog.refusal(len(known), now)
    bets = [
        Bet(player_id=player, key=request.key, **request.fields, turned_away=limited or too_full)
        for (request, player), limited in zip(known, too_fast, strict=True)
    ]
    taken = zip(bets, place_bets(bets, now), strict=True)
    return [next(taken) if player else None for player in players]


class _Backlog:
    """It is looked at once for each twentieth of its limit that has been bet, or every time while it is full."""

    def __init__(self) -> None:
        self._is_full, self._bets_since = False, 0

    def refusal(self, bets: int, now: datetime) -> Busy | None:
        self._bets_since += bets
        if self._is_full or 20 * self._bets_since >= settings.MOST_BACKLOG:
            self._is_full, self._bets_since = store.any_due(now, at_least=settings.MOST_BACKLOG), 0
        return Busy("Too many rounds are waiting for the workers. Try again.") if self._is_full else None


_backlog, _batches = _Backlog(), Batches(_take_bets)
