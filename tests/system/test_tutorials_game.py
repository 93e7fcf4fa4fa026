"""The docs' games, in a real browser. Only a test's own worker may run, since no other has the game."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.browser import enter, expect_it_to_be_right, expect_result, go_to
from tests.support.play import command, vector_player
from tests.support.plugins import follow_sdk_example, follow_tutorial, installing

pytestmark = pytest.mark.slow


@contextmanager
def published(project, monkeypatch):
    with installing(project) as paths:
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ["PYTHONPATH"], *paths]))
        command("setup")
        yield


@pytest.fixture
def tutorials_game(casino, tmp_path, monkeypatch):
    with published(follow_tutorial(tmp_path), monkeypatch):
        yield


@pytest.fixture
def game_with_a_raise(casino, tmp_path, monkeypatch):
    with published(follow_sdk_example(tmp_path, "Further stakes"), monkeypatch):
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


def test_the_example_of_further_stakes_shows_its_cost_takes_it_and_is_recomputed(game_with_a_raise, page, own_url):
    player = vector_player()
    for _ in range(2):  # The next nonce is then 2, which rolls a 1 and then a 6.
        assert player.bet(100, "bingo", wait=5)["status"] == "settled"
    balance = player.balance
    assert player.bet(100, "dice", wait=5)["status"] == "awaiting_action"  # The room would replace the client seed.
    enter(page, own_url, player, "game/dice")
    raise_button = page.get_by_role("button", name="Raise +100")
    expect(raise_button).to_be_enabled()
    raise_button.click()
    round_ = expect_result(page, player)
    assert (round_["first_stake"], round_["stake"], round_["payout"]) == (100, 200, 600)
    assert player.balance == balance + 400
    expect_it_to_be_right(page)
    assert command("audit")[0] == 0
