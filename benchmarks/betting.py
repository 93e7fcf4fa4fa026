"""Placing a bet with no web process, at a time of the caller's choosing. The tests use it too."""

from datetime import datetime

from casino.core.refusals import NotFound, Refusal, WalletUnavailable
from games.rounds.bets import Bet
from games.rounds.operations import place_bets
from games.rounds.state import RoundHeader


def place_bet(bet: Bet, now: datetime) -> RoundHeader:
    """Place one bet and return its round, or raise its refusal. It waits for a wallet that is locked."""
    [answer] = place_bets([bet], now, skip_busy=False)
    if isinstance(answer, RoundHeader):
        return answer
    if answer is None:
        raise NotFound("There is no player with that id.")
    raise answer if isinstance(answer, Refusal) else WalletUnavailable("Only the API can call an operator's wallet.")
