"""Taking together the bets that arrive together: their rate limits, the backlog, and one transaction.

A bet from an operator's own wallet goes through twice: to begin an attempt, and, once the wallet has taken its stake,
to open its round.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from casino.api.admission import Backlog
from casino.core import incidents, rates
from casino.core.batches import Batches
from casino.core.refusals import Busy, Refusal, Unavailable, WalletUnavailable
from casino.core.threads import in_thread
from casino.integrations.wallets.betting import take_stake
from games.rounds import wallet_debits
from games.rounds.bets import Bet
from games.rounds.operations import Answer, place_bets
from games.rounds.state import RoundHeader
from games.rounds.wallet_debits import Call, Standing, WalletRequest

LOCK_TIMEOUT_SECONDS = 1.5
RETRY_SECONDS = 0.02
JOIN_SECONDS = 4.5  # for an attempt that is under way. Its call has three


async def take_bet(bet: Bet, before_waiting: Callable[[], None]) -> RoundHeader:
    """`before_waiting` is called if it is going to wait for a wallet."""
    answer, deadline = await _place(bet, is_first=True), time.monotonic() + JOIN_SECONDS
    while not isinstance(answer, RoundHeader):
        before_waiting()
        if isinstance(answer, WalletRequest):
            answer = await _open(bet, await take_stake(answer, bet.wallet_id))
        else:
            await _wait_for(answer, bet, deadline)
            answer = await _place(bet, is_first=False)
    return answer


async def _open(bet: Bet, taken: Call) -> RoundHeader | WalletRequest | Standing:
    try:
        return await _place(replace(bet, taken=taken), is_first=False)
    except (Busy, Unavailable) as failure:
        with suppress(Refusal):  # then a worker finds it. If its round did open after all, this does nothing
            await in_thread(wallet_debits.give_up, taken, failure, roll_back=True)
        raise


async def _place(bet: Bet, *, is_first: bool) -> RoundHeader | WalletRequest | Standing:
    """One whose player or wallet is locked tries again in a later batch, and so holds no connection meanwhile."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    bet, answer = await _batches.ask((bet, is_first))
    while answer is None:
        if time.monotonic() > deadline:
            raise Busy("Other requests are using the same wallet. Try again.")
        await asyncio.sleep(RETRY_SECONDS)
        bet, answer = await _batches.ask((bet, False))
    if isinstance(answer, Refusal):
        raise answer
    if bet.rejection and not isinstance(answer, RoundHeader):
        raise bet.rejection
    return answer


async def _wait_for(attempt: Standing, bet: Bet, deadline: float) -> None:
    """A bet with its key shares its failure."""
    while (result := await _results.ask(attempt.id)) is False:
        if time.monotonic() > deadline:
            raise WalletUnavailable("Your wallet has yet to answer for your last bet. Try again.")
        await asyncio.sleep(2 * RETRY_SECONDS)
    if isinstance(result, Refusal) and attempt.key == bet.key:
        raise result


def _take_bets(tries: Sequence[tuple[Bet, bool]], now: datetime) -> list[tuple[Bet, Answer | None]]:
    """Only a bet's first try counts against its player's rate."""
    incidents.report_clocks()
    too_fast = iter(rates.count_each("bets", [bet.player_id for bet, is_first in tries if is_first]))
    too_full = _backlog.refusal(len(tries), now)
    bets = [
        replace(bet, rejection=refusal) if is_first and (refusal := next(too_fast) or too_full) else bet
        for bet, is_first in tries
    ]
    return list(zip(bets, place_bets(bets, now), strict=True))


_backlog, _batches, _results = Backlog(), Batches(_take_bets), Batches(wallet_debits.results)
