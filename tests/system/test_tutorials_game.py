"""The game of docs/adding-a-game.md, in a real browser. Only its own worker may run, since no other has the game."""

import os

import pytest

from tests.support.browser import enter, expect_it_to_be_right, expect_result, go_to
from tests.support.play import command
from tests.support.plugins import follow_tutorial, installing

pytestmark = pytest.mark.slow


@pytest.fixture
def tutorials_game(casino, tmp_path, monkeypatch):
    with installing(follow_tutorial(tmp_path)) as paths:
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ["PYTHONPATH"], *paths]))
        command("setup")
        yield


def test_the_tutorials_game_is_played_and_recomputed(tutorials_game, page, own_url, player):
    enter(page, own_url, player)
    for button, rolls in (("Roll again", 2), ("Keep it", 1)):
        go_to(page, own_url, "game/reroll")
        page.get_by_role("button", name="Roll", exact=True).click()
        page.get_by_role("button", name=button).click()
        assert len(expect_result(page, player)["outcome"]["rolls"]) == rolls
        expect_it_to_be_right(page)
    assert command("audit")[0] == 0
