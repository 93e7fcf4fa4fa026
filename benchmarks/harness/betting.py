"""Placing a bet with no web process, at a time of the caller's choosing. The tests use it too."""

from datetime import datetime

from casino.core.refusals import Refusal
from games.rounds.bets import Bet
from games.rounds.operations import accept_bets
from games.rounds.state import RoundHeader


def place_bet(bet: Bet, now: datetime) -> RoundHeader:
    """Place one bet and return its round, or raise its refusal. It waits for a wallet that is locked."""
    [outcome] = accept_bets([bet], now, skip_busy=False)
    if isinstance(outcome, Refusal):
        raise outcome
    return outcome
