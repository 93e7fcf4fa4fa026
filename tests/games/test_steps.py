"""The runner with a round of several steps, through a small engine that only this file knows."""

from dataclasses import dataclass, replace
from datetime import timedelta
from fractions import Fraction
from uuid import UUID

import pytest
from django.db import transaction
from django.utils import timezone

from casino.core.sql import send
from games.engines import ruleset
from games.engines.contract import Engine, Event, OptionPicked, Turn
from games.engines.sheet import BetReturn, Sheet
from games.engines.stakes import read_single_stake
from games.rounds import events, store
from games.rounds.state import fold
from games.rules.operations import publish
from tests.support.play import command, play_all


@dataclass(frozen=True)
class Drawn(Event):
    number: int
    cursor: int


@dataclass(frozen=True)
class State:
    stake: int
    numbers: tuple = ()
    choice: int | None = None
    cursor: int = 0

    @property
    def turn(self):
        if len(self.numbers) == 1 and self.choice is None:
            return Turn.PICK
        return Turn.OVER if len(self.numbers) == 2 else Turn.DRAW

    @property
    def payout(self):
        return self.stake * (1 + (self.choice or 0))


def evolve(state, event):
    if isinstance(event, OptionPicked):
        return replace(state, choice=event.choice)
    return replace(state, numbers=(*state.numbers, event.number), cursor=event.cursor)


TWO_STEPS = Engine(
    kind="two-steps",
    fields=(),
    event_types=(Drawn,),
    outcome_type=tuple,
    read_rules=lambda node, stakes: stakes,
    check_rules=lambda rules, node: None,
    priced_by=(),
    sheet=lambda rules: Sheet((BetReturn("stake", Fraction(9, 10), None, None, None),), ()),
    most_paid=lambda rules: Fraction(3),
    start=lambda stakes, bet: State(read_single_stake(stakes, bet)),
    decide=lambda rules, state, stream: [Drawn(stream.below(10**9), stream.cursor)],
    evolve=evolve,
    outcome=lambda state: state.numbers,
    accept=lambda state, request: [request],
)


@pytest.fixture
def waiting(player, monkeypatch):
    monkeypatch.setitem(ruleset.ENGINES, TWO_STEPS.kind, TWO_STEPS)
    events._decoders.cache_clear()
    document = {"kind": "two-steps", "slug": "steps", "name": "Steps", "stake": {"min": 1, "max": 100, "step": 1}}
    publish(document=document, staff="tests", now=timezone.now())
    round_id = player.bet(game="steps")["id"]
    play_all()
    yield round_id
    events._decoders.cache_clear()


def story(player, round_id):
    return [(event["type"], event["actor"]) for event in player.get(f"rounds/{round_id}/events")["results"]]


def test_a_round_waits_for_its_player_and_goes_on_from_its_cursor(player, waiting):
    play_all(timezone.now() + timedelta(days=6))
    assert player.get(f"rounds/{waiting}")["status"] == "awaiting_pick"
    assert command("audit")[0] == 0
    with transaction.atomic():
        round_ = fold(store.histories([UUID(waiting)])[UUID(waiting)])
        send(store.saving([round_.append([OptionPicked(2)], "player", timezone.now())]))
    play_all()
    finished = player.get(f"rounds/{waiting}")
    assert (finished["payout"], finished["finished_by"], len(set(finished["outcome"]))) == (300, None, 2)
    assert command("audit")[0] == 0


def test_a_round_left_waiting_is_finished_with_the_first_choice(player, waiting):
    play_all(timezone.now() + timedelta(days=7))
    finished = player.get(f"rounds/{waiting}")
    assert (finished["payout"], finished["finished_by"]) == (100, "expiry")
    assert story(player, waiting)[2:] == [
        ("PlayerAwaited", "worker"),
        ("FinishOrdered", "expiry"),
        ("OptionPicked", "expiry"),
        ("Drawn", "worker"),
        ("RoundSettled", "worker"),
    ]
    assert command("audit")[0] == 0
