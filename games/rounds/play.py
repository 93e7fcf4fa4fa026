"""Taking a due round as far as it can go: to its end, or to a step that is a player's. Nothing here writes a row."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings

from games.rounds.events import FinishOrdered, PlayerAwaited, RoundSettled, SpinJoined, TableAwaited
from games.rounds.models import Actor
from games.rounds.state import WAITS, Round
from games.sdk import playing
from games.sdk.contract import EngineError, Turn
from games.sdk.sharing import shared_draw


@dataclass(frozen=True, slots=True)
class ClosedSpin:
    """As much of a table's spin as its bets need, once no more can be placed."""

    server_seed_hash: str
    joined: SpinJoined
    choose_by: datetime | None  # None if nobody can choose any more


def advance(round_: Round, server_seed: str, now: datetime) -> Round:
    seeds = round_.seeds(server_seed)
    if round_.summary.awaits_player:  # so it is due because it has expired
        round_ = round_.append([FinishOrdered()], Actor.EXPIRY, now)
    for _ in playing.bounded():
        if (turn := round_.state.turn) is Turn.OVER:
            break
        if turn is Turn.DRAW:
            round_ = round_.append(playing.draw(round_.ruleset, round_.state, seeds), Actor.WORKER, now)
        elif finisher := round_.summary.finisher:
            round_ = round_.act_for_the_player(finisher, now)
        elif round_.summary.expires_at:
            return round_
        else:
            return round_.append([PlayerAwaited(now + settings.BONUS_EXPIRY)], Actor.WORKER, now)
    return _settled(round_, now)


def advance_with_table(round_: Round, server_seed: str, spin: ClosedSpin, now: datetime) -> Round:
    if round_.client_seed is None:
        round_ = round_.append([spin.joined], Actor.WORKER, now)
    steps = shared_draw(round_.ruleset, round_.seeds(server_seed)).steps
    if round_.state.cursor == 0:
        round_ = round_.append(steps[0], Actor.WORKER, now)
    if spin.choose_by:
        awaited = PlayerAwaited if round_.state.turn in WAITS and not round_.summary.finisher else TableAwaited
        return round_ if round_.summary.expires_at else round_.append([awaited(spin.choose_by)], Actor.WORKER, now)
    if round_.state.turn in WAITS:
        round_ = choose_for_latecomer(round_, now)
    if round_.state.turn is Turn.DRAW:
        round_ = round_.append(steps[round_.state.cursor], Actor.WORKER, now)
    return _settled(round_, now)


def choose_for_latecomer(round_: Round, now: datetime) -> Round:
    """Take the default choice for a live bet whose time has run out, or that has been ordered to finish."""
    if finisher := round_.summary.finisher:
        return round_.act_for_the_player(finisher, now)
    return round_.append([FinishOrdered()], Actor.EXPIRY, now).act_for_the_player(Actor.EXPIRY, now)


def _settled(round_: Round, now: datetime) -> Round:
    if round_.state.turn is not Turn.OVER:
        raise EngineError("A bet at a table takes one draw, or two with one action between them.")
    return round_.append([RoundSettled(playing.require_coins(round_.state.payout))], Actor.WORKER, now)
