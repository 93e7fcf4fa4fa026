from fractions import Fraction

import pytest

from games.sdk import Invalid
from games.sdk.testing import InvalidRules, assert_conforms, check_rules, play, shipped

LIMBO = shipped("limbo")


def test_it_keeps_the_contract():
    assert_conforms("limbo", rounds=4_000)


@pytest.mark.parametrize(("return100", "max100"), [(99, 200), (97, 3_001), (76, 1_234)])
def test_the_extremes_are_those_of_every_target(return100, max100):
    rules = check_rules(LIMBO.document | {"return100": return100, "max100": max100})
    returns = [rules.rules.multipliers.bet_return(target100).rtp for target100 in range(101, max100 + 1)]
    [family] = rules.price.families
    assert (family.lowest.rtp, family.highest.rtp) == (min(returns), max(returns))
    assert (family.highest.rtp, family.top.top_award.pays) == (Fraction(return100, 100), Fraction(max100, 100))


def test_the_widest_range_of_targets_can_be_published():
    assert check_rules(LIMBO.document | {"max100": 10_000_000}).price.most_paid == 100_000


@pytest.mark.parametrize("target100", [100, 1_000_001, 0, -200, 2.5, "200", True, None])
def test_a_wrong_target_is_refused(target100):
    with pytest.raises(Invalid):
        play(LIMBO, {"stake": 100, "selection": {"target100": target100}})


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"return100": 75}, "return100"),
        ({"return100": 100}, "return100"),
        ({"max100": 199}, "max100"),
        ({"max100": 10_000_001}, "max100"),
        ({"max100": None}, "max100"),
        ({"stake": {"min": 100, "max": 1000, "step": 50}}, "stake.step"),
        ({"stake": None}, "stake"),
    ],
)
def test_a_problem_is_reported_at_its_place(changes, place):
    with pytest.raises(InvalidRules) as caught:
        check_rules(LIMBO.document | changes)
    assert [problem.place for problem in caught.value.problems] == [place]
