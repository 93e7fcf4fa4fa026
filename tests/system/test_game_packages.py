"""Games from other packages, in a real browser, against real workers."""

import re

import pytest
from playwright.sync_api import expect

from games.rounds.models import RoundRow
from tests.support.browser import enter, expect_it_to_be_right, expect_result, go_to
from tests.support.mines import CASH_OUT, Mines, opening

pytestmark = pytest.mark.slow


def tile(page, index):
    return page.get_by_role("button", name=f"Tile {index + 1}", exact=True)


def test_mines_and_plinko_are_in_the_lobby_played_reopened_and_recomputed(page, url):
    mines = Mines()
    enter(page, url, mines.player)
    page.get_by_role("link", name="Go back to it").click()
    tile(page, 2).click()
    expect(page.get_by_role("button", name="Cash out 224 coins")).to_be_visible()
    page.reload()
    expect(page.locator(".mines-safe")).to_have_count(1)
    tile(page, 4).press("Enter")
    expect(page.locator(".mines-mine")).to_have_count(0)
    page.get_by_role("button", name="Cash out 256 coins").click()
    assert expect_result(page, mines.player)["actions"] == [opening(2), opening(4), CASH_OUT]
    expect(page.locator(".mines-mine")).to_have_count(3)
    expect_it_to_be_right(page)
    for claim in ("sealed before any choice", "moves are those that this browser sent"):
        expect(page.locator(".checks .passed", has_text=claim)).to_be_visible()

    # As a house would answer that had opened another safe tile than the one asked for.
    round_ = mines.round
    swapped = {"actions": [opening(1), *round_["actions"][1:]], "outcome": round_["outcome"] | {"opened": [1, 4]}}
    page.route(f"**/rounds/{mines.id}", lambda route: route.fulfill(json=round_ | swapped))
    page.reload()
    expect(page.locator(".checks .error")).to_have_text([re.compile("moves are those")])

    go_to(page, url, "")
    page.locator("[data-game=plinko]").get_by_role("link", name="Play").click()
    page.get_by_label("Rows").select_option("12")
    page.get_by_role("button", name="Drop").click()
    assert len(expect_result(page, mines.player)["outcome"]["path"]) == 12
    expect_it_to_be_right(page)

    go_to(page, url, "practice/mines")
    page.locator("select[name=mines]").select_option("24")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(tile(page, 0)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".dock [role=status]")).to_contain_text(re.compile("No win|won 2,475 coins"))
    assert RoundRow.objects.count() == 2


def test_a_round_that_is_held_up_does_not_keep_its_player_from_other_games(page, url):
    mines = Mines()
    # As the server shows it while its game is out of order.
    page.route(f"**/rounds/{mines.id}", lambda route: route.fulfill(json=mines.round | {"next": None}))
    enter(page, url, mines.player)
    go_to(page, url, "game/plinko")
    page.get_by_role("button", name="Drop").click()
    expect(page.get_by_role("button", name="Play here anyway")).to_be_visible()
    assert RoundRow.objects.count() == 1
    page.get_by_role("button", name="Play here anyway").click()
    assert expect_result(page, mines.player)["game"] == "plinko"


def test_limbo_takes_any_target_explains_a_wrong_one_and_is_recomputed(page, url, player):
    enter(page, url, player, "game/limbo")
    target, play = page.get_by_label("Target"), page.get_by_role("button", name="Play", exact=True)
    for wrong in ("", "1", "1,000", "10000.01", "2.345", "-2", "two"):
        target.fill(wrong)
        expect(target).to_have_attribute("aria-invalid", "true")
    play.click()
    expect(page.get_by_text("Enter a target from 1.01 to 10000.00")).to_have_count(2)
    assert RoundRow.objects.count() == 0

    target.fill("1,15")  # 1.15 × 100 is not a whole number in floating point
    expect(page.locator(".limbo-terms dd")).to_have_text(["×1.15", "86.09%", "115 coins"])
    play.click()
    round_ = expect_result(page, player)
    assert round_["selection"] == {"target100": 115}
    expect(page.locator(".limbo-result")).to_have_text(f"×{round_['outcome']['result100'] / 100:,.2f}")
    expect_it_to_be_right(page)
