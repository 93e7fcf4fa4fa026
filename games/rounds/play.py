"""Advancing a round as far as it can go: to its end, or to a point where it must wait. Nothing here writes a row.

Solo rounds and live bets both go through `advance`. They differ only in their *dealer*, which supplies the draws and
says when a round must wait.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from django.conf import settings

from casino.core.scrubbing import hidden_draw
from games.rounds.events import FinishOrdered, PlayerAwaited, RoundSettled, SpinJoined, TableAwaited, TickAwaited
from games.rounds.models import Actor
from games.rounds.state import WAITS, BrokenHistory, Round
from games.sdk import playing
from games.sdk.contract import Turn
from games.sdk.events import TimedAction
from games.sdk.pots import Pot
from games.sdk.spins import draw_spin, live_game
from games.sdk.stream import Seeds
from games.sdk.tables import END, PotEntry


class Dealer(Protocol):
    """The source of a round's draws and deadlines."""

    def take_up(self, round_: Round, now: datetime) -> Round:
        """Append whatever has happened to the round since a worker last played it."""

    def make_wait(self, round_: Round, now: datetime) -> Round | None:
        """Return the round as it is left waiting, or None if it can take its next step."""

    def deal(self, round_: Round, seeds: Seeds, now: datetime) -> Round:
        """Append the events of the round's next draw."""


@hidden_draw
def advance(round_: Round, dealer: Dealer, server_seed: str, now: datetime) -> Round:
    """Play a due round until it settles or must wait, and return it with the new events unsaved."""
    round_ = dealer.take_up(round_, now)
    seeds = round_.seeds(server_seed)
    for _ in playing.bounded():
        round_.require_stake_charged()
        if waiting := dealer.make_wait(round_, now):
            return waiting
        if round_.state.turn is Turn.OVER:
            break
        round_ = dealer.deal(round_, seeds, now) if round_.state.turn is Turn.DRAW else act_for_the_player(round_, now)
    payout = playing.require_coins(round_.state.payout) + round_.from_jackpots
    return round_.append([RoundSettled(payout)], Actor.WORKER, now)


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

    def make_wait(self, round_: Round, now: datetime) -> Round | None:
        return _begin_waiting(round_, now + settings.BONUS_EXPIRY, now) if _needs_its_player(round_) else None

    def deal(self, round_: Round, seeds: Seeds, now: datetime) -> Round:
        return round_.append(playing.draw(round_.ruleset, round_.state, seeds), Actor.WORKER, now)


@dataclass(frozen=True, slots=True)
class OpenSpin:
    """Deals to the bets in a spin's pots while betting is still open. Each then waits for the spin's end."""

    server_seed_hash: str
    tick: int = 0

    def take_up(self, round_: Round, now: datetime) -> Round:
        return round_

    def make_wait(self, round_: Round, now: datetime) -> Round | None:
        return round_.append([TickAwaited(END, may_act=False)], Actor.WORKER, now) if round_.state.cursor else None

    def deal(self, round_: Round, seeds: Seeds, now: datetime) -> Round:
        return round_.append(playing.draw(round_.ruleset, round_.state, seeds), Actor.WORKER, now)


@dataclass(frozen=True, slots=True)
class ClosedSpin:
    """Deals the bets on a live spin whose betting has closed. Each bet is told what has happened to it by `tick`."""

    server_seed_hash: str
    joined: SpinJoined
    tick: int  # `END` once the spin is over
    choose_by: datetime | None = None  # while the players of a `TableGame` can choose
    interrupted_tick: int | None = None  # on which the bets that were ordered to finish lost their players
    pots: Collection[Pot] = ()

    def take_up(self, round_: Round, now: datetime) -> Round:
        if round_.joined:
            return round_
        joined = replace(self.joined, pot_hash=self._pot_of(round_).hash) if round_.ruleset.engine.pot else self.joined
        return round_.append([joined], Actor.WORKER, now)

    def make_wait(self, round_: Round, now: datetime) -> Round | None:
        if (due_tick := live_game(round_.ruleset).next_tick_of(round_.state)) <= self.tick:
            return None
        if self.choose_by:  # Even a bet that is over waits, because paying it could give away a sealed prize.
            return _begin_waiting(round_, self.choose_by, now)
        if round_.state.turn is Turn.OVER or self._interruption(round_):
            return None
        may_act = bool(round_.ruleset.engine.offers(round_.state)) and not round_.summary.finisher
        return round_.append([TickAwaited(due_tick, may_act)], Actor.WORKER, now)

    def deal(self, round_: Round, seeds: Seeds, now: datetime) -> Round:
        if round_.ruleset.engine.pot:
            return round_.append(playing.draw(round_.ruleset, round_.state, seeds), Actor.WORKER, now)
        spin = draw_spin(round_.ruleset, seeds)
        if (action := self._interruption(round_)) and spin.game.is_in_time(spin.drawn, round_.state, action):
            return round_.append([action], Actor.SUPPORT, now)
        return round_.append(spin.tell(round_.state), Actor.WORKER, now)

    def _pot_of(self, round_: Round) -> Pot:
        own = PotEntry(round_.opened.table_seq or 0, round_.opened.stake)
        if not (pot := next((each for each in self.pots if own in each), None)):
            raise BrokenHistory("The bet is in none of its spin's pots.")
        return pot

    def _interruption(self, round_: Round) -> TimedAction | None:
        """Return the action that has yet to be taken for this bet's player, if a retirement of seeds calls for one."""
        summary = round_.summary
        if self.interrupted_tick is None or summary.finisher != Actor.SUPPORT or summary.finished_by:
            return None
        return live_game(round_.ruleset).interrupt(round_.state, self.interrupted_tick)
