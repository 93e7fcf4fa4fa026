from fractions import Fraction

import msgspec
import pytest

from casino.core.refusals import Invalid
from games.sdk import playing, ruleset
from games.sdk.ruleset import InvalidRules
from games.sdk.stream import Seeds
from tests.support.slots import shipped
from tests.support.vectors import played, vector

CASE = vector("keno")
RULES = ruleset.check(CASE["rules"])


def test_the_vector_matches():
    assert RULES.hash == CASE["rules_hash"]
    assert {bet.bet: bet.rtp for bet in RULES.sheet.bets} == {bet: Fraction(rtp) for bet, rtp in CASE["rtp"].items()}
    for round_ in CASE["rounds"]:
        seeds, bet = (
            Seeds(CASE["server_seed"], CASE["client_seed"], round_["nonce"]),
            {key: CASE[key] for key in ("stake", "selection")},
        )
        outcome = played(RULES, bet, seeds, 0)
        assert msgspec.json.decode(msgspec.json.encode(outcome)) == round_["outcome"]


def test_every_shipped_bet_returns_95_to_97_percent_and_swings_more_with_its_risk():
    bets, risks = {bet.bet: bet for bet in shipped("keno").sheet.bets}, ("low", "medium", "high")
    assert list(bets) == [f"{risk}/{picks}" for risk in risks for picks in range(1, 11)]
    assert all(Fraction(95, 100) <= bet.rtp <= Fraction(97, 100) for bet in bets.values())
    for picks in range(1, 11):
        variances = [bets[f"{risk}/{picks}"].variance for risk in risks]
        assert variances == sorted(variances)


@pytest.mark.parametrize(
    "selection",
    [
        *({"numbers": numbers, "risk": "low"} for numbers in ([], [1, 1], [0], [41], [1, 2, 3, 4], ["1"], [True], 1)),
        *({"numbers": [1], "risk": "wild"}, {"numbers": [1]}, {"numbers": [1], "risk": "low", "more": 1}, [1]),
    ],
)
def test_a_malformed_selection_is_invalid(selection):
    with pytest.raises(Invalid) as refused:
        playing.start(RULES, {"stake": 10, "selection": selection})
    assert list(refused.value.facts["errors"]) == ["selection"]


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"balls": 41}, "balls"),
        ({"risks": [{"id": "a", "pay100": [[0, 380, 0]]}]}, "risks[0].pay100[0]"),
        ({"risks": [{"id": "a", "pay100": [[0, 385]]}]}, "risks[0].pay100[0][1]"),
        ({"risks": [{"id": "a", "pay100": [[0, 380]]}] * 2}, "risks[1].id"),
        ({"risks": [{"id": "a", "pay100": [[0, 400]]}]}, "(document)"),
    ],
)
def test_a_broken_rule_is_named_with_its_place(changes, place):
    with pytest.raises(InvalidRules) as invalid:
        ruleset.check(CASE["rules"] | changes)
    assert [problem.place for problem in invalid.value.problems] == [place]
