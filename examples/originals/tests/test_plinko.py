from fractions import Fraction
from itertools import product

import pytest

from games.sdk import Invalid
from games.sdk.testing import InvalidRules, assert_conforms, check_rules, play, shipped

PLINKO = shipped("plinko")
SMALL = {"risk": "low", "pay100": [300, 100, 30, 100, 300]}


def with_tables(tables):
    return check_rules(PLINKO.document | {"tables": tables})


def test_it_keeps_the_contract():
    assert_conforms("plinko", rounds=5_000)


def test_it_ships_three_risks_for_each_of_three_boards():
    names = {f"{risk}/{rows}" for risk, rows in product(["low", "medium", "high"], [8, 12, 16])}
    assert {bet.bet for bet in PLINKO.sheet.bets} == names


def test_each_shipped_table_is_symmetric_and_returns_97_to_99_percent():
    for table, bet in zip(PLINKO.document["tables"], PLINKO.sheet.bets, strict=True):
        pay100 = table["pay100"]
        every_path = [pay100[sum(path)] for path in product([0, 1], repeat=len(pay100) - 1)]
        assert pay100 == pay100[::-1]
        assert bet.rtp == Fraction(sum(every_path), 100 * len(every_path))
        assert Fraction("0.97") <= bet.rtp <= Fraction("0.99")


def test_slots_count_from_the_left():
    rules = with_tables([{"risk": "lopsided", "pay100": [20, 30, 50, 70, 90, 110, 130, 150, 170]}])
    outcome = play(rules, {"stake": 50, "selection": {"rows": 8, "risk": "lopsided"}}, nonce=27)  # as in the vectors
    assert outcome == {"path": [1, 1, 1, 1, 1, 1, 1, 0], "slot": 7, "pay100": 150, "payout": 75}


@pytest.mark.parametrize("rows", [4, 20])
def test_a_table_may_have_4_to_20_rows(rows):
    rules = with_tables([{"risk": "flat", "pay100": [90] * (rows + 1)}])
    outcome = play(rules, {"stake": 100, "selection": {"rows": rows, "risk": "flat"}})
    assert (len(outcome["path"]), outcome["payout"]) == (rows, 90)


@pytest.mark.parametrize(
    "selection",
    [None, {"rows": 8}, {"rows": 9, "risk": "low"}, {"rows": "8", "risk": "low"}, {"rows": 8, "risk": "wild"}],
)
def test_a_wrong_selection_is_refused(selection):
    with pytest.raises(Invalid):
        play(PLINKO, {"stake": 100, "selection": selection})


@pytest.mark.parametrize(
    ("tables", "place"),
    [
        ([], "tables"),
        ([SMALL, SMALL], "tables[1]"),
        ([SMALL | {"risk": ""}], "tables[0].risk"),
        ([SMALL | {"pay100": [90] * 4}], "tables[0].pay100"),
        ([SMALL | {"pay100": [90] * 22}], "tables[0].pay100"),
        ([SMALL | {"pay100": [300, 100, -30, 100, 300]}], "tables[0].pay100[2]"),
        ([SMALL | {"pay100": [300, 100, 25, 100, 300]}], "tables[0].pay100[2]"),  # 2.5 coins at the least stake
    ],
)
def test_a_problem_is_reported_at_its_place(tables, place):
    with pytest.raises(InvalidRules) as caught:
        with_tables(tables)
    assert [problem.place for problem in caught.value.problems] == [place]


@pytest.mark.parametrize("nonsense", [None, True, -1, 2.5, 10**30, "", [], [None] * 5, {}])
def test_nonsense_is_a_problem_and_not_a_crash(nonsense):
    for tables in (nonsense, [nonsense], [SMALL | {"risk": nonsense}], [SMALL | {"pay100": nonsense}]):
        with pytest.raises(InvalidRules):
            with_tables(tables)
