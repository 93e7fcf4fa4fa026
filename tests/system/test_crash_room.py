"""Crash's room in a real browser, with a table that is run by hand, and Crash on real workers."""

import re
import threading
import time
from contextlib import contextmanager

import pytest
from django.db import connection
from playwright.sync_api import expect

from casino.core import clock
from games.rounds import spin_clocks, table_scheduler
from games.tables.models import Spin, SpinClock
from tests.support.api import new_player
from tests.support.audit import findings
from tests.support.browser import enter, expect_result, go_to, lose_answer
from tests.support.crash import CrashTable, cash_out
from tests.support.play import command
from tests.support.processes import eventually, kill_all

pytestmark = pytest.mark.slow


@contextmanager
def running_in_real_time():
    """Run the tables' two loops in a thread, as a worker does."""
    is_over = threading.Event()

    def run():
        count_ticks = spin_clocks.TickCounter()
        while not is_over.wait(0.05):
            count_ticks(), table_scheduler.keep_time()
        connection.close()

    (thread := threading.Thread(target=run)).start()
    try:
        yield
    finally:
        is_over.set(), thread.join()


def close_betting():
    Spin.objects.filter(phase="betting").update(ends_at=clock.now(), due_at=clock.now())


@pytest.fixture
def table(page, server, player):
    table = CrashTable(betting=600, settled=600)
    enter(page, f"{server}/play/", player)
    page.get_by_role("link", name="Play live: Crash").click()
    expect(page.get_by_role("heading", name="Spin 1. Place your bets")).to_be_visible()
    return table


def test_a_player_bets_and_cashes_out_by_keyboard_and_the_round_is_right(page, player, table):
    table.bet(new_player(), target100=5000)
    page.get_by_label("Cash out by itself at").fill("1,000")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Enter a target from 1.01 to 10000.00")).to_be_visible()
    page.get_by_label("Cash out by itself at").fill("")
    page.keyboard.press("Enter"), page.keyboard.press("Enter")
    expect(page.get_by_text("Your bet of 100 coins is on spin 1")).to_be_visible()
    page.route("**/actions", lose_answer, times=1)
    with running_in_real_time():
        close_betting()
        expect(page.get_by_role("button", name=re.compile(r"Cash out 1[1-9]\d coins"))).to_be_focused()
        expect(page.get_by_text("2 of 2 players still in")).to_be_visible()
        page.keyboard.press("Enter"), page.keyboard.press("c")
        round_ = expect_result(page, player)
        expect(page.get_by_text("1 of 2 players still in")).to_be_visible()
        expect(page.locator(".crash-caption")).to_have_text(f"You cashed out at ×{round_['payout'] / 100:.2f}")
    table.land()
    expect(page.get_by_role("heading", name="Spin 1. Crashed at ×2.31")).to_be_visible()
    assert len(player.get("rounds")["results"]) == 1

    page.reload()  # A player who comes back just after winning is told so.
    expect_result(page, player)
    expect(page.get_by_text("You have no bet")).to_have_count(0)
    table.end_phase()
    expect(page.get_by_role("list", name="Latest spins")).to_have_text("×2.31")
    page.get_by_role("link", name="Check this round").click()
    expect(page.get_by_text("This round is right")).to_be_visible()
    expect(page.get_by_text("The moves are those that this browser sent")).to_be_visible()
    expect(page.locator(".crash-figure").last).to_have_text("×2.31")


def test_a_page_that_hears_nothing_stops_drawing_and_a_resumed_flight_gives_its_warning(page, player, table):
    table.bet(player), table.launch(), table.count_to(16), table.date_tick_now()
    page.reload()
    expect(page.get_by_role("heading", name="The connection is lost, or the table has stopped")).to_be_visible()
    expect(page.get_by_text("This flight may have ended")).to_be_visible()
    expect(page.locator(".crash-figure")).to_have_text("×1.16")  # which is tick 26
    time.sleep(0.5)
    expect(page.locator(".crash-figure")).to_have_text("×1.16")
    spin_clocks.advance_clocks(now=clock.now())
    expect(page.get_by_role("heading", name="The table had stopped, and is about to go on")).to_be_visible()
    page.get_by_role("button", name="Cash out 232 coins").click()
    expect(page.get_by_text("You cashed out at ×1.16")).to_be_visible()


def test_a_cash_out_that_comes_too_late_is_never_shown_as_taken(page, player, table):
    table.bet(player), table.launch(), table.count_to(20), table.date_tick_now()
    page.reload()
    page.route("**/actions", lambda route: (table.count_to(141), route.continue_()), times=1)
    page.get_by_role("button", name="Cash out").click()
    expect(page.get_by_text("That reached the server too late to count.")).to_be_visible()
    table.turn(600)  # The bet was last played at the end of betting, which this test has skipped to.
    assert expect_result(page, player)["payout"] == 0


def test_the_pages_point_out_a_chain_that_ended_early_and_one_that_is_broken(page, server, player, table, superuser):
    table.launch(), table.land(), table.end_phase()
    round_id = table.bet(player, target100=150)["id"]
    table.launch(), table.land(), command("seeds", "retire"), table.end_phase()
    ended_early = page.get_by_text("began with spin 1 ended early, with spin 2. The house says that it replaced")
    expect(ended_early).to_be_visible()
    go_to(page, f"{server}/play/", f"fairness/{round_id}")
    expect(page.get_by_text("✓ Its server seed was fixed in advance, by the hash chain")).to_be_visible()
    expect(ended_early).to_be_visible()

    def with_a_seed_from_elsewhere(route):
        (round_ := route.fetch().json())["fairness"]["server_seed_hash"] = "f" * 64
        route.fulfill(json=round_)

    page.route(f"**/rounds/{round_id}", with_a_seed_from_elsewhere)
    page.reload()
    expect(page.get_by_text("Not so: Its server seed was fixed in advance")).to_be_visible()


def test_a_flight_outlasts_its_workers_and_goes_on_within_ten_ticks_of_where_it_stopped(processes, player):
    table, by_target = CrashTable(betting=600), new_player()
    round_id = table.bet(player)["id"]
    table.bet(by_target, target100=102)
    workers = [processes.worker(), processes.worker()]
    close_betting()
    eventually(lambda: by_target.balance == 10_004)
    kill_all([process for worker in workers for process in worker.family()])
    time.sleep(1.2)
    stopped_on = table.clock.tick
    processes.worker()
    resumed = eventually(lambda: SpinClock.objects.filter(tick_at__gt=clock.now()).first())
    assert stopped_on < resumed.tick <= stopped_on + 10
    assert cash_out(player, round_id)["actions"] == [{"type": "cash_out", "tick": resumed.tick}]
    eventually(lambda: player.balance > 10_000)
    assert findings() == set()


def test_the_fairness_page_notices_a_flight_that_crashed_early(page, server, player, table, superuser):
    round_id = table.bet(player)["id"]
    table.launch(), table.land()
    superuser("UPDATE tables_spin SET outcome = %s", '{"at100":120,"crash100":120,"tick":32}'), table.end_phase()
    go_to(page, f"{server}/play/", f"fairness/{round_id}")
    expect(page.locator(".checks .error")).to_have_text([re.compile("The table showed the result that follows")])
