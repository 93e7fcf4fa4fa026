"""Each example of docs/game-sdk.md makes a game that passes `games check`."""

import json
import runpy

import pytest

from games.sdk import Invalid
from games.sdk.testing import assert_conforms, play, shipped
from tests.support.play import command
from tests.support.plugins import follow_sdk_example, installing, sdk_examples

EXAMPLES = [*((section, None) for section in sdk_examples()), ("Several bets", "Families of bets")]


@pytest.mark.parametrize(("section", "until"), EXAMPLES)
def test_an_example_passes_the_checks(tmp_path, section, until):
    with installing(follow_sdk_example(tmp_path, section, until)):
        assert_conforms("dice", rounds=5000)


def test_rules_find_brings_up_the_raise_and_an_unknown_action_is_told_only_the_games_own(tmp_path):
    with installing(project := follow_sdk_example(tmp_path, "Further stakes")):
        file = project / "evenhand_dice/shipped/dice.json"
        found = command("rules", "find", str(file), "--min-win=4", "--rounds=1000")[1]
        assert json.loads(found)["actions"] == [{"type": "raise"}]
        for slug, words in (("dice", 'one of raise, give_up, not "war"'), ("bingo", 'This game has no action "war"')):
            with pytest.raises(Invalid) as refusal:
                play(shipped(slug), {"stake": 100}, actions=[{"type": "war"}])
            assert words in refusal.value.detail


def test_the_example_of_a_games_own_test_passes(tmp_path):
    with installing(project := follow_sdk_example(tmp_path, "Checking")):
        runpy.run_path(str(project / "tests/test_evenhand_dice.py"))["test_a_six_pays_three_stakes"]()
