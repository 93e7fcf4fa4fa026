import copy
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from games.sdk import ruleset
from games.sdk.ruleset import InvalidRules
from tests.games.engines.test_validity import JSON, problems
from tests.support.vectors import vector

VALID = vector("slots-fixed")["rules"]


def changed(path, value):
    document = copy.deepcopy(VALID)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return document


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        (["reels"], 9, "reels: Must be at most 8"),
        (["rows"], 3, "lines[2][3]: Must be at most 2"),
        (["lines", 4], [0, 0, 0], "lines[4]: Must have exactly 6 entries"),
        (["lines", 4], [0] * 6, "lines[4]: Lines must be distinct, but this is the same as lines[0]."),
        (["symbols", 1, "id"], "a", "symbols[1].id: Ids must not repeat"),
        (["symbols", 1, "id"], "wild", 'symbols[1].id: A symbol is never "wild"'),
        (["symbols", 1, "weight"], 0, "symbols[1].weight: Must be at least 1"),
        (["symbols", 1, "weight"], 10**9, "symbols: Weights must sum to at most 1,000,000,000"),
        (["symbols", 1, "pays"], {"3": 17, "4": 43, "6": 292}, "symbols[1].pays.5: This field is required."),
        (["symbols", 1, "pays", "7"], 999, "symbols[1].pays.7: Unknown field."),
        (["symbols", 1, "pays", "3"], 19, "symbols[1].pays.3: A higher symbol never pays less than a lower"),
        (["symbols", 8, "pays", "4"], 18, "symbols[8].pays.4: The lowest symbol's run of 4 must pay more than the top"),
        (["wild", "multiplier"], 0, "wild.multiplier: Must be at least 1"),
        (["wild", "cap"], 32, "jackpots[1]: Jackpots must have falling values"),
        (["jackpots", 1, "name"], "GRAND", "jackpots[1].name: Names must not repeat"),
        (["jackpots", 3, "min_wilds"], 1, "jackpots[3]: Every line that takes a jackpot must win exactly its value"),
        (
            ["jackpots", 3],
            {"name": "MINI", "length": 3, "min_wilds": 3},
            "jackpots[3]: Every jackpot must be able to be won",
        ),
        (["max_win"], 399, "jackpots[0]: A jackpot must be within max_win"),
        (["max_win"], 99, "max_win: Must be at least 100"),
        (["free_spins", "cases"], [3, 3, 5], "free_spins.cases[1]: The three cases must be distinct"),
        (["free_spins", "cases"], [3, 4, 6], "free_spins.cases[2]: A case must be within max_spins"),
        (["free_spins", "cases"], [3, 4], "free_spins.cases: Must have exactly 3 entries"),
        (["free_spins", "max_spins"], 101, "free_spins.max_spins: Must be at most 100"),
        (
            ["free_spins"],
            VALID["free_spins"] | {"sticky_wilds": True, "max_spins": 41},
            "max_spins: Must be at most 40",
        ),
        (["free_spins", "sticky_wilds"], 1, "free_spins.sticky_wilds: Must be true or false"),
        (["stake", "step"], 10, "stake: Every payout must be a whole number, but at a stake of 60"),
        (["stake", "max"], 10**12, "stake.max: A round could pay"),
        (["bonus_reel", "blank"], 1, "It must return under 100%"),
        (["wild", "weight"], 1, "It must return at least 75%"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_broken_rule_is_named_with_its_place(path, value, expected):
    found = problems(changed(path, value))
    assert any(expected in problem for problem in found), found


def test_one_mistake_is_one_problem():
    assert problems(changed(["reels"], "6")) == ['reels: Must be a whole number, not "6".']


def paths(value, path=()):
    keys = list(value) if isinstance(value, dict) else range(min(len(value), 2)) if isinstance(value, list) else ()
    return [found for key in keys for found in [(*path, key), *paths(value[key], (*path, key))]]


@settings(max_examples=400)
@given(st.sampled_from(paths(VALID)), JSON | st.sampled_from([0, 1, 3, 8, 200, 2**53 - 1]))
def test_any_change_is_valid_or_has_problems(path, value):
    try:
        assert ruleset.check(changed(path, value)).sheet.bets[0].rtp < 1
    except InvalidRules as invalid:
        assert all(map(str, invalid.problems))  # noqa: PT017
