from copy import deepcopy
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from games.sdk import ruleset
from games.sdk.ruleset import InvalidRules
from games.sdk.stream import Seeds
from tests.support.tables import FEATURES, outcome_of

SEGMENTS = FEATURES["segments"]


def changed(path, value):
    document = deepcopy(FEATURES)
    reduce(lambda node, key: node[key], path[:-1], document)[path[-1]] = value
    return document


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [each for key, child in children for each in ((*path, key), *places(child, (*path, key)))]


@pytest.mark.parametrize(
    ("path", "value", "place", "rule"),
    [
        (("segments", 0), "nowhere", "segments[0]", "must be defined"),
        (("segments",), [s for s in SEGMENTS if s != "flip"], "spots[1]", "must have a segment"),
        (("segments",), SEGMENTS + ["x2"] * 25, "segments", "at most half"),
        (("segments",), SEGMENTS * 8, "segments", "1 to 200"),
        (("respins", 0, "multiplier"), 26, "segments", "must be finite"),
        (("respins", 0, "multiplier"), 1, "respins[0].multiplier", "at least 2"),
        (("respins", 0, "id"), "flip", "respins[0].id", "never a spot"),
        (("spots", 1, "id"), "1", "spots[1].id", "must not repeat"),
        (("spots", 0, "odds"), 0, "spots[0].odds", "at least 1, or a bonus"),
        (("spots", 0, "odds"), 2, "(document)", "under 100%"),
        (("max_odds",), 2, "(document)", "at least 75%"),
        (("max_odds",), 100_001, "max_odds", "at most 100,000"),
        (("spots", 1, "bonus"), "tiles", "spots[1].bonus", "an object"),
        (("spots", 1, "bonus", "type"), "dice", "spots[1].bonus.type", "one of tiles, board"),
        (("spots", 1, "bonus", "picker"), "staff", "spots[1].bonus.picker", "one of stream, player"),
        (("spots", 1, "bonus", "count"), 201, "spots[1].bonus.count", "at most 200"),
        (("spots", 1, "bonus", "prizes", 0, "value"), 0, "spots[1].bonus.prizes[0].value", "at least 1"),
        (("spots", 1, "bonus", "prizes", 0, "weight"), 10**9, "spots[1].bonus.prizes", "sum to at most"),
        (("spots", 3, "bonus", "cells", 0), "x1", "spots[3].bonus.cells[0]", "at least 2"),
        (("spots", 3, "bonus", "cells", 2), "x8", "spots[3].bonus.cells", "must be finite"),
        (("spots", 3, "bonus", "cells"), ["x2", "x2", 1], "spots[3].bonus.cells", "at most half"),
        (("spots", 4, "bonus", "pointers"), [0, 12], "spots[4].bonus.pointers", "distinct"),
        (("spots", 4, "bonus", "pointers"), list(range(9)), "spots[4].bonus.pointers", "1 to 8"),
        (("top_slot", 0, "spot"), "x2", "top_slot[0].spot", "not a spot"),
        (("top_slot", 5, "weight"), 10**9, "top_slot", "sum to at most"),
        (("stake", "max"), 2**50, "stake.max", "below 2^53"),
    ],
)
def test_a_broken_rule_is_named_with_its_place(path, value, place, rule):
    with pytest.raises(InvalidRules) as invalid:
        ruleset.check(changed(path, value))
    assert any(problem.place == place and rule in problem.message for problem in invalid.value.problems)


@hypothesis_settings(max_examples=500)
@given(st.sampled_from(places(FEATURES)), st.sampled_from([None, True, -1, 0, 1, 7, 2**53, "", "1", "x2", [], {}, [1]]))
def test_any_damage_is_either_reported_or_playable(path, value):
    try:
        rules = ruleset.check(changed(path, value))
    except InvalidRules as invalid:
        problems = invalid.problems
    else:
        bets = dict.fromkeys(rules.rules.spots, rules.stakes.allowed[0])
        assert all(outcome_of(Seeds("s", "c", nonce), bets, rules=rules)["payout"] for nonce in range(10))
        return
    assert all(problem.message for problem in problems)
