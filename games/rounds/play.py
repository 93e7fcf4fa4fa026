"""Advancing a round as far as it can go: to its end, or to a point where it must wait. Nothing here writes a row.

Solo rounds and live bets both go through `advance`. They differ only in their *dealer*, which supplies the draws and
says when a round must wait.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from django.conf import settings

from casino.core.scrubbing import hidden_draw
from games.rounds.events import FinishOrdered, PlayerAwaited, RoundSettled, SpinJoined, TableAwaited
from games.rounds.models import Actor
from games.rounds.state import WAITS, Round
from games.sdk import playing
from games.sdk.contract import EngineError, Turn
from games.sdk.events import Event
from games.sdk.sharing import shared_draw
from games.sdk.stream import Seeds


class Dealer(Protocol):
    """The source of a round's draws and deadlines."""

    def take_up(self, round_: Round, now: datetime) -> Round:
        """Append whatever has happened to the round since a worker last played it."""

    def wait_until(self, round_: Round, now: datetime) -> datetime | None:
        """Return the deadline if the round must wait before its next step, or None if it can go on."""

    def draw(self, round_: Round, seeds: Seeds) -> Sequence[Event]:
        """Return the events of the round's next draw."""


@hidden_draw
def advance(round_: Round, dealer: Dealer, server_seed: str, now: datetime) -> Round:
    """Play a due round until it settles or must wait, and return it with the new events unsaved."""
    round_ = dealer.take_up(round_, now)
    seeds = round_.seeds(server_seed)
    for _ in playing.bounded():
        round_.require_stake_charged()
        if deadline := dealer.wait_until(round_, now):
            return _begin_waiting(round_, deadline, now)
        if round_.state.turn is Turn.OVER:
            break
        if round_.state.turn is Turn.DRAW:
            round_ = round_.append(dealer.draw(round_, seeds), Actor.WORKER, now)
        else:
            round_ = act_for_the_player(round_, now)
    return round_.append([RoundSettled(playing.require_coins(round_.state.payout))], Actor.WORKER, now)


def act_for_the_player(round_: Round, now: datetime) -> Round:
    """Take the engine's default action, in a round that has been ordered to finish or whose time has run out."""
    if not (finisher := round_.summary.finisher):
        round_ = round_.append([FinishOrdered()], finisher := Actor.EXPIRY, now)
    action = playing.default_action(round_.ruleset, round_.state)
    return round_.append(playing.take(round_.ruleset.engine, round_.state, action), finisher, now)


def _begin_waiting(round_: Round, deadline: datetime, now: datetime) -> Round:
    """Record that the round waits. A round has one deadline, so nothing is added if it has waited before."""
    if round_.summary.expires_at:
        return round_
    event = PlayerAwaited(deadline) if _needs_its_player(round_) else TableAwaited(deadline)
    return round_.append([event], Actor.WORKER, now)


def _needs_its_player(round_: Round) -> bool:
    return round_.state.turn in WAITS and not round_.summary.finisher


class SoloDealer:
    """Deals a solo round, which draws from its own seeds and waits only for its own player."""

    def take_up(self, round_: Round, now: datetime) -> Round:
        # A round that waits for its player becomes due only by expiring.
        return round_.append([FinishOrdered()], Actor.EXPIRY, now) if round_.summary.awaits_player else round_

    def wait_until(self, round_: Round, now: datetime) -> datetime | None:
        return now + settings.BONUS_EXPIRY if _needs_its_player(round_) else None

    def draw(self, round_: Round, seeds: Seeds) -> Sequence[Event]:
        return playing.draw(round_.ruleset, round_.state, seeds)


@dataclass(frozen=True, slots=True)
class ClosedSpin:
    """Deals the bets on a live spin whose betting has closed. The spin is drawn once, and every bet gets its events."""

    server_seed_hash: str
    joined: SpinJoined
    choose_by: datetime | None  # None if the spin offers no choice, or if the time to choose is over

    def take_up(self, round_: Round, now: datetime) -> Round:
        return round_ if round_.joined else round_.append([self.joined], Actor.WORKER, now)

    def wait_until(self, round_: Round, now: datetime) -> datetime | None:
        # While anyone can choose, every bet stops after the first draw, because the second draw shows the prizes.
        return self.choose_by if round_.state.cursor else None

    def draw(self, round_: Round, seeds: Seeds) -> Sequence[Event]:
        steps = shared_draw(round_.ruleset, seeds).steps
        if round_.state.cursor not in steps:
            raise EngineError("A bet at a table takes one draw, or two with one action between them.")
        return steps[round_.state.cursor]
