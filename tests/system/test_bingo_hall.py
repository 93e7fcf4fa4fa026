"""The bingo hall's room in a real browser, with a table that is run by hand, and the hall on real workers."""

import re

import pytest
from playwright.sync_api import expect

from games.tables.models import Table
from tests.support.api import new_player
from tests.support.audit import findings
from tests.support.browser import enter, expect_result, lose_answer
from tests.support.hall import RULES, Hall
from tests.support.processes import eventually, kill_all
from tests.system.test_crash_room import close_betting

pytestmark = pytest.mark.slow


def lacking(card, balls):
    return sum(number not in (0, *balls) for number in card)


def test_a_player_buys_cards_follows_the_calls_and_checks_the_whole_pot(page, server, player):
    only_blackout = {"prizes": [{"pattern": "blackout", "share": 100}]}
    hall = Hall(rules=RULES | only_blackout, betting=600, settled=600)
    enter(page, f"{server}/play/", player)
    page.get_by_role("link", name="Play live: Bingo Hall").click()
    expect(page.get_by_text("The game needs 2 more players.")).to_be_visible()
    page.get_by_label("Cards").select_option(label="12 cards, for 1,200 coins")
    page.route("**/rounds", lose_answer, times=1)
    page.get_by_role("button", name="Place bet").dblclick()
    expect(page.get_by_text("Your bet of 1,200 coins is on spin 1")).to_be_visible()
    hall.turn(0.5)
    expect(page.locator(".hall-card")).to_have_count(12)
    expect(prizes := page.get_by_role("list", name="Prizes")).to_have_text("Blackout 1,140 coins")
    hall.buy(new_player())
    expect(prizes).to_have_text("Blackout 1,235 coins")
    expect(page.get_by_text("2 players in the pot")).to_be_visible()

    [bet] = player.get("rounds")["results"]
    hall.launch()
    balls = []
    while min(lacking(card, balls) for card in bet["outcome"]["cards"]) > 1 and not hall.clock.is_over:
        hall.count_to(len(balls) + 1)
        balls = hall.shown["outcome"]["balls"]
    if not hall.clock.is_over:  # The other player's one card very seldom gets there first.
        expect(
            page.get_by_text(re.compile(f"Call {len(balls)}: [BINGO] {balls[-1]}. You have 1 to go."))
        ).to_be_visible()
        expect(page.locator(".hall-card").first).to_contain_text("1 to go")
        expect(page.locator(".hall-card").first.locator(".marked")).to_have_count(24)
        page.reload()
        expect(page.locator(".hall-card").first.locator(".wanted")).to_have_count(1)

    hall.land()
    round_ = expect_result(page, player)
    expect(prizes).to_contain_text(re.compile("You won it|You share it" if round_["payout"] else "Won on call"))
    page.get_by_role("link", name="Check this round").click()
    expect(page.get_by_text("This round is right")).to_be_visible()
    expect(page.get_by_text("has this bet among its 2")).to_be_visible()

    def with_another_stake(route):
        (pot := route.fetch().json())["results"][1]["stake"] = 200
        route.fulfill(json=pot)

    page.route("**/pots/*", with_another_stake)
    page.reload()
    expect(page.get_by_text("Not so: The pot is the one that the round names")).to_be_visible()


def test_a_game_outlasts_its_workers_and_goes_on_from_the_same_ball(processes, player):
    hall, players = Hall(betting=600, settled=600), [player, new_player()]
    Table.objects.update(tick_milliseconds=100)
    for each in players:
        hall.bet(each, 100)
    worker = processes.worker()
    cards = eventually(lambda: player.get("rounds")["results"][0]["outcome"])["cards"]
    close_betting()
    eventually(lambda: len((hall.shown["outcome"] or {"balls": []})["balls"]) > 3)
    kill_all(worker.family())
    called = hall.shown["outcome"]["balls"]
    processes.worker()
    eventually(lambda: hall.row.phase == "settled")
    assert hall.shown["outcome"]["balls"][: len(called)] == called
    assert player.get("rounds")["results"][0]["outcome"]["cards"] == cards
    assert (sum(each.balance for each in players), findings()) == (20_000 - 10, set())
