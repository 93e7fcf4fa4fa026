"""A bet's path through the web process: it joins a batch, is counted against the rate limit, and is accepted.

A bet that has to wait, for a lock or for an operator's wallet, waits here on the event loop. It holds no thread,
connection or lock meanwhile.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TypeVar

from casino.api.admission import Backlog
from casino.api.realtime import acting
from casino.api.realtime.retries import retry_while_held_up
from casino.core import incidents, rates
from casino.core.batches import Batches
from casino.core.refusals import Refusal, WalletUnavailable
from casino.integrations.wallets.betting import give_stake_back, take_stake
from games.rounds import wallet_debits
from games.rounds.bets import Bet, NothingToDebit
from games.rounds.operations import accept_bets, begin_debits
from games.rounds.state import RoundHeader

T = TypeVar("T")


@dataclass(slots=True)
class _Submission:
    """A bet on its way through the web process, where it may join several batches."""

    bet: Bet
    before_waiting: Callable[[], None]
    is_counted: bool = False  # against its player's rate limit


async def take_bet(bet: Bet, before_waiting: Callable[[], None]) -> RoundHeader:
    """Return the round that a bet opens, or raise its refusal. `before_waiting` is called before waiting for a wallet.

    Most funding sources are in our database, and are charged as the bet is accepted. A source that is outside it has
    a function here that takes the stake first.
    """
    fund_and_accept = _accept if bet.wallet_token is None else _debit_and_accept
    return await fund_and_accept(_Submission(bet, before_waiting))


async def _accept(submission: _Submission) -> RoundHeader:
    return await _submit(_acceptances, submission)


async def _debit_and_accept(submission: _Submission) -> RoundHeader:
    """Have the operator's wallet take the stake, and then accept the bet. If no round opens, give the stake back."""
    try:
        request = await _submit(_debits, submission)
    except NothingToDebit:
        return await _accept(submission)
    submission.before_waiting()
    wallet_id = submission.bet.wallet_id
    call = await take_stake(request, wallet_id)
    submission.bet = replace(submission.bet, debit_call=call)
    try:
        round_ = await _accept(submission)
    except Refusal as refusal:
        await give_stake_back(call, refusal, wallet_id)
        raise
    if round_.summary.id != request.id:  # this debit was abandoned, and a repeat of the bet has opened the round
        await give_stake_back(call, WalletUnavailable(wallet_debits.UNAVAILABLE), wallet_id)
    return round_


async def _submit(batches: Batches[_Submission, T | Refusal], submission: _Submission) -> T:
    """Put a bet into batches until it has an outcome that waiting cannot change. Raise that if it is a refusal."""

    async def join_a_batch() -> T:
        if isinstance(outcome := await batches.ask(submission), Refusal):
            raise outcome
        return outcome

    return await retry_while_held_up(join_a_batch, submission.before_waiting)


def _run_batch(
    operation: Callable[[Sequence[Bet], datetime], list[T]], submissions: Sequence[_Submission], now: datetime
) -> list[T]:
    """Apply the rate limit and load shedding to the bets that are new, and run the operation. This runs in a thread."""
    incidents.report_clocks()
    new = [submission for submission in submissions if not submission.is_counted]
    rate_refusals = rates.count_each("bets", [submission.bet.player_id for submission in new])
    overload = _backlog.refusal(len(submissions), now)
    for submission, too_fast in zip(new, rate_refusals, strict=True):
        submission.is_counted = True
        if rejection := too_fast or overload:
            submission.bet = replace(submission.bet, rejection=rejection)
    return operation([submission.bet for submission in submissions], now)


_backlog = Backlog()
_acceptances = Batches(partial(_run_batch, accept_bets), gives_way=acting.has_rush)
_debits = Batches(partial(_run_batch, begin_debits))
