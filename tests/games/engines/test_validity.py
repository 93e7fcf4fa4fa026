import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from games.sdk import ruleset
from games.sdk.ruleset import InvalidRules
from tests.support.vectors import bingo_rules


def problems(document):
    with pytest.raises(InvalidRules) as invalid:
        ruleset.check(document)
    return [str(problem) for problem in invalid.value.problems]


def stakes(low, high, step):
    return {"stake": {"min": low, "max": high, "step": step}}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"balls": 39}, '(document): The bet "stake" returns 11'),
        ({"balls": 30}, "It must return at least 75%"),
        ({"pay100": [100]}, "returns 100.0000%. It must return under 100%"),
        ({"pay100": [70]}, "returns 70.0000%"),
        ({"balls": 76}, "balls: Must be at most 75, not 76."),
        ({"balls": 38.0}, "balls: Must be a whole number, not 38.0."),
        ({"balls": True}, "balls: Must be a whole number, not true."),
        ({"pay100": []}, "pay100: Must have 1 to 200 entries, not 0."),
        ({"pay100": [90] * 201}, "pay100: Must have 1 to 200 entries, not 201."),
        ({"pay100": [0, -1]}, "pay100[1]: Must be at least 0, not -1."),
        (stakes(1, 100, 1), "pay100[1]: Every payout must be a whole number, but a stake of 1 would pay 1.5."),
        (stakes(2, 100, 1), "a stake of 3 would pay 4.5"),
        (stakes(11, 19, 10), "stake: No multiple of 10 lies from 11 to 19."),
        (stakes(10, 100, 0), "stake.step: Must be at least 1"),
        (stakes(10, 2 * 10**13, 10), "stake.max: A round could pay 10,000,000,000,000,000 coins"),
        ({"slug": "Bingo"}, "slug: Must be up to 50"),
        ({"slug": "bingo\n"}, "slug: Must be up to 50"),
        ({"slug": "b" * 51}, "slug: Must be up to 50"),
        ({"name": "a\0b"}, "name: Must be valid Unicode without NUL."),
        ({"name": "\ud800"}, "name: Must be valid Unicode without NUL."),
        (
            {"kind": "poker"},
            "kind: Must be one of bingo, bingo-hall, blackjack, books, crash, keno, reels, slots, wheel",
        ),
        ({"ball": 1}, 'ball: Unknown field. Did you mean "balls"?'),
    ],
)
def test_a_problem_is_named_with_its_place(changes, expected):
    [problem] = problems(bingo_rules(**changes))
    assert expected in problem


def test_every_problem_is_listed():
    document = bingo_rules(slug="-", colour="red", balls=45, **stakes(1, 100, 1))
    del document["name"]
    places = [problem.partition(":")[0] for problem in problems(document)]
    assert sorted(places) == ["(document)", "colour", "name", "pay100[1]", "slug"]


@pytest.mark.parametrize("changes", [{"pay100": [75], **stakes(4, 8, 4)}, stakes(2, 2, 1), stakes(5, 25, 10)])
def test_rules_at_the_limits_are_valid(changes):
    assert ruleset.check(bingo_rules(**changes)).slug == "bingo"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["min", "max", "step", "x"]), inner),
    max_leaves=6,
)


@settings(max_examples=300)
@given(JSON | st.dictionaries(st.sampled_from(sorted(bingo_rules())), JSON).map(lambda some: bingo_rules(**some)))
def test_any_document_is_valid_or_has_problems(document):
    try:
        assert ruleset.check(document).sheet.bets[0].rtp < 1
    except InvalidRules as invalid:
        assert all(map(str, invalid.problems))  # noqa: PT017
