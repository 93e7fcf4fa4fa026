"""An action's path through the web process, with the call to an operator's wallet that a further stake may need."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from casino.api.realtime.retries import retry_while_held_up
from casino.core.batches import Batches
from casino.core.refusals import Refusal, WalletUnavailable
from casino.integrations.wallets.betting import give_stake_back, take_stake
from casino.players.credentials import Identity, hash_of
from games.rounds import actions, wallet_debits
from games.rounds.actions import Recorded
from games.rounds.bets import DebitBegun
from games.sdk.events import Action

RUSH = 40  # actions that are waiting or being recorded
RUSH_SECONDS = 0.5  # for which a rush is put down to the last timed action


async def record_action(
    identity: Identity,
    token: str,
    round_id: UUID,
    action: Action | Mapping[str, object],
    step: int | None,
    before_waiting: Callable[[], None],
) -> Recorded:
    """Return the round after an action, or raise its refusal. `before_waiting` is called before waiting for a wallet.

    If the operator's wallet takes a further stake and the action is not recorded with it, the stake is given back.
    """
    move = actions.Move(
        player_id=identity.player_id,
        round_id=round_id,
        request=action,
        step=step,
        token_hash=hash_of(token),
        currency=identity.currency,
        wallet_token=identity.wallet_token,
    )

    async def attempt() -> Recorded:
        if isinstance(outcome := await _moves.ask(move), Refusal):
            raise outcome
        return outcome

    try:
        return await retry_while_held_up(attempt, before_waiting)
    except DebitBegun as begun:
        request = begun.request
    before_waiting()
    call = await take_stake(request, identity.wallet_id)
    move = replace(move, debit_call=call)
    try:
        recorded = await retry_while_held_up(attempt, before_waiting)
    except Refusal as refusal:
        await give_stake_back(call, refusal, identity.wallet_id)
        raise
    # If nothing was staked, this debit was abandoned, and a repeat of the action has been recorded since.
    if not recorded.round.unposted_entries:
        await give_stake_back(call, WalletUnavailable(wallet_debits.UNAVAILABLE), identity.wallet_id)
    return recorded


def has_rush() -> bool:
    """Return whether a crowd is acting at a live table. Their actions are worth less with each tick that they wait."""
    return _moves.unanswered >= RUSH and time.monotonic() < _timed_action_at + RUSH_SECONDS


def _take_actions(moves: Sequence[actions.Move], now: datetime) -> list[Recorded | Refusal]:
    global _timed_action_at
    outcomes = actions.take_actions(moves, now)
    if any(isinstance(each, Recorded) and each.round.ruleset.engine.timed_table for each in outcomes):
        _timed_action_at = time.monotonic()
    return outcomes


_moves, _timed_action_at = Batches(_take_actions), -math.inf
