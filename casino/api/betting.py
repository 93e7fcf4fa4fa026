"""Taking together the bets that arrive together: their rate limits, the backlog, and one transaction."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from casino.api.admission import Backlog
from casino.core import rates
from casino.core.batches import Batches
from casino.core.refusals import Busy, Refusal
from games.rounds.bets import Bet
from games.rounds.operations import place_bets
from games.rounds.state import BareRound

LOCK_TIMEOUT_SECONDS = 1.5
RETRY_SECONDS = 0.02


async def take_bet(bet: Bet) -> BareRound:
    """One whose player or wallet is locked tries again in a later batch, and so holds no connection meanwhile."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    bet, answer = await _batches.ask((bet, True))
    while answer is None:
        if time.monotonic() > deadline:
            raise Busy("Other requests are using the same wallet. Try again.")
        await asyncio.sleep(RETRY_SECONDS)
        bet, answer = await _batches.ask((bet, False))
    if isinstance(answer, Refusal):
        raise answer
    return answer


def _take_bets(tries: Sequence[tuple[Bet, bool]], now: datetime) -> list[tuple[Bet, BareRound | Refusal | None]]:
    """Only a bet's first try counts against its player's rate."""
    too_fast = iter(rates.count_each("bets", [bet.player_id for bet, is_first in tries if is_first]))
    too_full = _backlog.refusal(len(tries), now)
    bets = [
        replace(bet, turned_away=refusal) if is_first and (refusal := next(too_fast) or too_full) else bet
        for bet, is_first in tries
    ]
    return list(zip(bets, place_bets(bets, now), strict=True))


_backlog, _batches = Backlog(), Batches(_take_bets)
