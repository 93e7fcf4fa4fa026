"""A game of books in a real browser, with real workers: in our own room, and in a front end on another origin."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from casino.core import clock
from examples.books.write_books import write_example
from games.rules.operations import publish
from tests.support.books import GAME, publish_books, run_import
from tests.support.brands import Operator
from tests.support.browser import enter, expect_it_to_be_right, expect_result
from tests.support.folders import ROOT


@pytest.fixture
def front_end():
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "examples" / "books" / "front-end")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_example_front_end_plays_from_its_own_origin_and_goes_on_after_a_reload(
    page, server, url, front_end, tmp_path
):
    write_example(tmp_path)
    publish(document=json.loads(run_import(tmp_path, f"--front-end={front_end}")[1]), staff="tests", now=clock.now())
    operator = Operator.of(server=server)
    player = operator.player("SC")
    page.goto(operator.launch(player.id, game=GAME, currency="SC")["url"])
    expect(page.locator("#balance")).to_have_text("100 SC")

    page.get_by_role("button", name="Buy the bonus").dblclick()
    with page.expect_response(lambda got: got.url.endswith("bet/event") and got.request.post_data_json["event"] == "8"):
        expect(page.locator("#balance")).to_have_text("95 SC")
    with page.expect_request("**/bet/event") as resumed:
        page.reload()
    assert int(resumed.value.post_data_json["event"]) >= 8
    expect(page.get_by_role("status").filter(has_text="You won")).to_be_visible()
    [round_] = player.get("rounds")["results"]
    expect(page.locator("#balance")).to_have_text(f"{(9500 + round_['payout']) / 100:g} SC")
    expect(page.locator("#board div")).to_have_count(9)


def test_our_room_shows_the_boards_collects_the_win_and_the_fairness_page_checks_the_book(page, url, player, tmp_path):
    publish_books(tmp_path)
    enter(page, url, player, f"game/{GAME}")
    page.get_by_label("Mode").select_option(label="bonus, for 2,000")
    page.locator(".controls .main").click()
    expect_result(page, player)
    [round_] = player.get("rounds")["results"]
    assert (round_["stake"], round_["actions"]) == (2000, [{"type": "collect"}])
    expect(page.locator(".book-board li")).to_have_text([f"S{round_['outcome']['book']}", "<b>é", "L1", "L2"])

    page.get_by_label("Mode").select_option("base")
    page.locator(".controls .main").click()
    expect(page.locator(".book .summary")).to_contain_text("of the mode base")
    expect_result(page, player)
    expect_it_to_be_right(page)

    page.route("**/book-files/*", lambda route: route.fulfill(json={"text": "1,another index\n"}))
    page.reload()
    expect(page.get_by_text("The server gave other books than the rules commit to.")).to_be_visible()
