"""The multiplier that Crash and Limbo share."""

import pytest

from games.sdk.multipliers import DRAWS, Multipliers
from tests.support.vectors import vector

SHIPPED = Multipliers(return100=99, max100=1_000_000)


def test_the_formula_gives_the_results_that_bustabit_published():
    uncapped, games = Multipliers(return100=99, max100=10**18), vector("bustabit")["games"]
    assert [uncapped.result_of(game["r"]) for game in games] == [game["result100"] for game in games]


def test_the_multiplier_has_a_floor_and_a_cap():
    assert [SHIPPED.result_of(drawn) for drawn in (0, DRAWS - 1)] == [100, 1_000_000]


@pytest.mark.parametrize("target100", [101, 128, 777, 54_321, 1_000_000])
def test_a_targets_chance_counts_exactly_the_draws_that_reach_it(target100):
    first_winner = int(DRAWS * (1 - SHIPPED.chance_of_reaching(target100)))
    assert SHIPPED.result_of(first_winner - 1) < target100 <= SHIPPED.result_of(first_winner)
