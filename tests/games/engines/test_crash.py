"""Crash's engine, against a vector from a separate implementation."""

import pytest

from games.sdk import Invalid, WrongState, playing
from games.sdk.spins import draw_spin
from games.sdk.stream import Seeds
from games.sdk.tables import END
from games.sdk.testing import InvalidRules, check_rules, shipped
from tests.support.vectors import vector

VECTOR, CRASH = vector("crash-chain"), shipped("crash")
FIRST_SEEDS = Seeds(VECTOR["spins"][0]["server_seed"], VECTOR["chain_commitment"], 1)  # It crashes at 231, on tick 141.


def left_at(bet, *ticks, rules=CRASH, seeds=FIRST_SEEDS):
    actions = [{"type": "cash_out", "tick": tick} for tick in ticks]
    return playing.play_bet(rules, {"stake": 100, **bet}, seeds, actions).cashed_out100


def test_the_shipped_rules_and_their_curve_are_the_vectors():
    assert CRASH.document == VECTOR["rules"]
    assert {tick: CRASH.rules.curve[int(tick)] for tick in VECTOR["at100"]} == VECTOR["at100"]


@pytest.mark.parametrize("spin", VECTOR["spins"], ids=lambda spin: spin["spin"])
def test_a_flight_ends_on_the_vectors_tick_and_shows_its_crash_point_only_then(spin):
    drawn = draw_spin(CRASH, Seeds(spin["server_seed"], VECTOR["chain_commitment"], spin["spin"]))
    last = drawn.outcome(END)
    assert (last.tick, last.at100, last.crash100) == (spin["ends_on_tick"], spin["crash100"], spin["crash100"])
    assert {drawn.outcome(tick).crash100 for tick in range(last.tick)} == {None}


def test_a_cash_out_counts_only_before_the_end_and_before_the_target():
    assert [left_at({}, tick) for tick in (140, 141, 10**9)] == [231, None, None]
    assert [left_at({"selection": {"target100": 200}}, tick) for tick in (115, 116)] == [199, 200]


def test_before_the_multiplier_has_risen_only_an_interruption_cashes_a_bet_out():
    assert left_at({}, 1) == 100
    with pytest.raises(WrongState, match=r"×1\.01"):
        left_at({"selection": {"target100": 200}}, 1)


def test_a_bet_with_no_target_is_paid_the_cap_if_the_flight_reaches_it():
    capped = check_rules(CRASH.document | {"max100": 200})
    assert (left_at({}, rules=capped), draw_spin(capped, FIRST_SEEDS).outcome(END).crash100) == (200, 200)


@pytest.mark.parametrize("selection", [{"target100": 100}, {"target100": 1_000_001}, {"target100": 2.5}, {}, None])
def test_a_wrong_target_is_refused(selection):
    with pytest.raises(Invalid):
        left_at({"selection": selection})


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"growth": 999}, "growth"),
        ({"growth": 50_001}, "growth"),
        ({"max100": 199}, "max100"),
        ({"stake": {"min": 100, "max": 1000, "step": 50}}, "stake.step"),
    ],
)
def test_a_problem_is_reported_at_its_place(changes, place):
    with pytest.raises(InvalidRules) as caught:
        check_rules(CRASH.document | changes)
    assert [problem.place for problem in caught.value.problems] == [place]
