"""Each example of docs/game-sdk.md makes a game that passes `games check`."""

import runpy

import pytest

from games.sdk.testing import assert_conforms
from tests.support.plugins import follow_sdk_example, installing, sdk_examples

EXAMPLES = [*((section, None) for section in sdk_examples()), ("Several bets", "Families of bets")]


@pytest.mark.parametrize(("section", "until"), EXAMPLES)
def test_an_example_passes_the_checks(tmp_path, section, until):
    with installing(follow_sdk_example(tmp_path, section, until)):
        assert_conforms("dice", rounds=5000)


def test_the_example_of_a_games_own_test_passes(tmp_path):
    with installing(project := follow_sdk_example(tmp_path, "Checking")):
        runpy.run_path(str(project / "tests/test_evenhand_dice.py"))["test_a_six_pays_three_stakes"]()
