"""Rooms catch up after a cut, a refusal or a restart. In a real browser, with tables that are run by hand."""

import re

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from casino.runtime import ports
from games.tables.operations import set_open
from tests.support import slots
from tests.support.browser import enter, expect_result
from tests.support.processes import Processes, kill_all
from tests.support.tables import GAME, LiveTable, outcome_of

pytestmark = pytest.mark.slow

TOO_MANY = {"status": 429, "headers": {"Retry-After": "1"}, "json": {"code": "rate_limited"}}


@pytest.fixture
def table(page, server, player):
    """The player has 20 coins on a spot, and the spin will land there."""
    table = LiveTable("1", betting=120)
    enter(page, f"{server}/play/", player, f"table/{GAME}")
    page.locator(".spots button").first.dblclick()
    page.get_by_role("button", name="Place bet").click()
    expect(page.get_by_text("Your bet of 20 coins is on spin 1")).to_be_visible()
    return table


@pytest.mark.parametrize("trouble", ["the network is cut", "every request is refused", "there is no stream"])
def test_a_live_bets_result_comes_though_its_whole_spin_was_missed(page, player, table, trouble):
    if trouble == "the network is cut":
        page.context.set_offline(True)
    else:
        refused = "**/api/v1/**" if trouble == "every request is refused" else "**/api/v1/stream*"
        page.route(refused, lambda route: route.fulfill(**TOO_MANY))
        page.evaluate("dispatchEvent(new Event('offline'))")  # which drops the stream that is open
    if trouble != "there is no stream":
        expect(page.locator("#connection")).to_be_visible()
    table.run_to("settled"), table.end_phase()
    page.context.set_offline(False)
    if trouble == "every request is refused":
        page.unroute_all()

    assert expect_result(page, player)["payout"] == outcome_of(table.seeds, {"1": 20})["payout"]
    expect(page.get_by_text("Spin 1. You won")).to_be_visible()
    expect(page.get_by_role("heading", name="Spin 2. Place your bets")).to_be_visible()
    expect(page.locator("#connection")).to_be_hidden()
    page.get_by_role("button", name="Place bet").click()
    expect(page.get_by_text("is on spin 2")).to_be_visible()
    expect(page.get_by_text("You won")).to_have_count(0)


def test_a_live_bet_locks_the_board_across_a_reload_and_a_closed_table_says_so(page, player, table):
    for _ in ("as it was placed", "after a reload"):
        expect(page.locator(".spots button b").first).to_have_text("20")
        expect(page.locator(".controls :is(button, select):enabled")).to_have_count(0)
        page.reload()
    expect(page.get_by_text("is on spin 1")).to_be_visible()
    set_open(slug=GAME, is_open=False, staff="tests", reason="", now=timezone.now())
    table.run_to("settled")
    expect_result(page, player)
    expect(page.locator(".blocker")).to_have_text("This table is closed.")


def test_a_wheel_that_outlasts_its_spin_names_no_stop_early_and_holds_up_no_bet(page, player, table):
    page.emulate_media(reduced_motion="no-preference")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    table.run_to("spinning")
    expect(page.get_by_role("img", name="Turning")).to_be_visible()
    table.run_to("settled"), table.end_phase()
    expect(page.get_by_role("heading", name="Spin 2. Place your bets")).to_be_visible()
    expect(page.get_by_role("button", name="Place bet")).to_be_enabled()
    expect(page.get_by_text("You won")).to_have_count(0)
    page.clock.resume()
    expect_result(page, player)
    table.run_to("spinning")
    expect(page.get_by_text("You won")).to_have_count(0)  # A result goes once the next spin's betting has closed.


def test_a_live_choice_is_marked_outlasts_a_silent_cut_and_its_prizes_show_after_the_table_moves_on(
    page, server, player
):
    table, unanswered = LiveTable("hunt", betting=120, spinning=100, picking=50), []
    round_id = table.bet(player)["id"]
    table.run_to("spinning")
    enter(page, f"{server}/play/", player, f"table/{GAME}")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"^2\d\d s"))  # one clock, to the end of picking
    page.route("**/actions", lambda route: unanswered.append(route), times=1)
    page.get_by_role("button", name="Tile 2", exact=True).click()
    expect(page.get_by_text("Sending your choice of number 2")).to_be_visible()
    assert player.get(f"rounds/{round_id}")["actions"] == []
    expect(page.get_by_text("You chose number 2")).to_be_visible(timeout=4000)
    assert player.get(f"rounds/{round_id}")["actions"] == [{"type": "pick", "choice": 1}]
    page.reload()
    expect(page.locator(".options li").nth(1)).to_have_class("picked")

    page.context.set_offline(True)
    table.run_to("settled"), table.end_phase()
    page.context.set_offline(False)
    prize = expect_result(page, player)["outcome"]["bonus"]["prize"]
    expect(page.get_by_text(f"a prize of {prize}")).to_be_visible()
    expect(page.get_by_role("button", name="Place bet")).to_be_enabled()


def test_a_bonus_goes_on_in_the_same_page_across_a_restart_of_every_process(page, processes, tmp_path):
    bonus, port = slots.Bonus(), ports.any_free()
    (logs := tmp_path / "before").mkdir()
    with Processes(logs) as before:
        before.worker()
        enter(page, f"{before.web(port)}/play/", bonus.player, f"game/{slots.GAME}")
        page.get_by_role("button", name="Case 2").click()
        page.get_by_role("button", name="Next free spin").click()
        expect(page.get_by_text("Free spin 1")).to_be_visible()
        expect(page.get_by_role("button", name="Play them all")).to_be_visible()
        kill_all(before.all())
    page.get_by_role("button", name="Play them all").click()
    expect(page.locator("#connection")).to_be_visible()
    processes.worker(), processes.web(port)
    expect_result(page, bonus.player)
    bonus.assert_paid_once(1)
