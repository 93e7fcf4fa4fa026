"""Jackpots in the stream and in a real browser, with real workers."""

import time

from playwright.sync_api import expect

from tests.support.brands import Operator
from tests.support.browser import enter, expect_it_to_be_right
from tests.support.jackpots import MEGA, brand_with, count, player_winning_on
from tests.support.streams import Events


def test_the_stream_sends_each_jackpots_amount_at_most_once_a_second(server, url):
    operator = Operator.of(**brand_with(MEGA | {"one_in": 10**14}))
    watcher, player = Events(server, operator.player().token), operator.player()
    assert watcher.until("jackpot") == {"slug": "mega", "amount": 10}
    began, amounts = time.monotonic(), []
    for _ in range(4):
        assert player.bet(1000, wait=10).status == 201
        count()
    while 40 not in amounts:
        amounts.append(watcher.until("jackpot")["amount"])
    assert amounts == sorted(set(amounts))
    assert len(amounts) <= time.monotonic() - began + 1
    watcher.close()


def test_a_player_sees_a_jackpot_rise_wins_it_and_checks_the_draw(page, url):
    operator = Operator.of(**brand_with(MEGA | {"name": "<b>Mega"}))
    loser, winner = player_winning_on(operator, stake=1000), player_winning_on(operator, 0)
    enter(page, url, winner)
    accepted = {winner.get("seeds")["server_seed_hash"]: True}  # so that the client keeps the seeds that win
    page.evaluate(
        "([key, notes]) => (localStorage[key] = JSON.stringify(notes))", [f"evenhand.accepted.{winner.id}", accepted]
    )
    board = page.get_by_role("list", name="Progressive jackpots")
    expect(board).to_have_text("<b>Mega 10 GC")
    expect(page.get_by_text("Jackpot: <b>Mega")).to_have_count(2)
    loser.bet(1000, wait=10)
    expect(board).to_have_text("<b>Mega 17 GC")

    page.get_by_role("link", name="Play: Bingo 75", exact=True).click()
    expect(page.locator(".room")).to_be_visible()
    loser.bet(1000, wait=10)
    expect(board).to_have_text("<b>Mega 25 GC")
    page.locator(".controls .main").click()
    expect(page.locator(".dock [role=status]")).to_contain_text("That includes 25 GC from the jackpot <b>Mega.")
    expect(board).to_have_text("<b>Mega 10 GC")
    expect_it_to_be_right(page)
    expect(page.get_by_text("which is under 100, so it was won")).to_be_visible()
