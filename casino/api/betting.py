"""Taking together the bets that arrive together: their tokens, their rate limits, and one transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.utils import timezone

from casino.api.base import not_a_player, read_body
from casino.api.serializers import PlaceBet
from casino.api.turns import turn_of
from casino.core import logs, rates
from casino.core.batches import Batches
from casino.core.refusals import Busy, Refusal
from casino.players.credentials import players_of
from games.rounds import store
from games.rounds.bets import Bet
from games.rounds.operations import place_bet, place_bets
from games.rounds.state import Round

BACKLOG_LOOKS_A_SECOND = 4
LONGEST_REMEMBERED = 256

_read_once = lru_cache(maxsize=1024)(read_body)


@dataclass(frozen=True, slots=True)
class _Slip:
    token: str
    key: str
    fields: dict[str, Any]


def read_bet(raw: bytes) -> dict[str, Any]:
    """Most bets are word for word the same as one placed a moment ago. So the result is shared: do not change it."""
    return (_read_once if len(raw) <= LONGEST_REMEMBERED else read_body)(PlaceBet, raw)


def take_bet(*, token: str, key: str, fields: dict[str, Any]) -> Round:
    if not (taken := _batches.ask(_Slip(token, key, fields))):
        raise not_a_player()
    bet, answer = taken
    logs.note(player_id=bet.player_id)
    if isinstance(answer, Refusal):
        raise answer
    if answer:
        return answer
    with turn_of(bet.player_id):  # or one locked wallet could take every connection
        return place_bet(bet, timezone.now())


def _take_bets(slips: Sequence[_Slip], now: datetime) -> list[tuple[Bet, Round | Refusal | None] | None]:
    """None for a slip whose token is no player's."""
    players = players_of([slip.token for slip in slips], now)
    known = [(slip, player) for slip, player in zip(slips, players, strict=True) if player]
    too_fast = rates.count_each("bets", [player for _, player in known])
    bets = [
        Bet(player_id=player, key=slip.key, **slip.fields, turned_away=limited or _backlog_refusal())
        for (slip, player), limited in zip(known, too_fast, strict=True)
    ]
    taken = zip(bets, place_bets(bets, now), strict=True)
    return [next(taken) if player else None for player in players]


def _backlog_refusal() -> Busy | None:
    if _backlog_is_full(int(time.monotonic() * BACKLOG_LOOKS_A_SECOND)):
        return Busy("Too many rounds are waiting for the workers. Try again.")
    return None


@lru_cache(maxsize=1)
def _backlog_is_full(_look: int) -> bool:
    return store.any_due(timezone.now(), at_least=settings.MOST_BACKLOG)


_batches = Batches(_take_bets)
