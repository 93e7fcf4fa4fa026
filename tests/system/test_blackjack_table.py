"""Blackjack's card table, and how the client handles further stakes, in a real browser."""

import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.browser import enter, expect_it_to_be_right, expect_result, go_to, lose_answer, sign_in
from tests.support.play import vector_player
from tests.support.vectors import vector

pytestmark = pytest.mark.slow

ACTIONS = "**/api/v1/rounds/*/actions"
PHONE = {"width": 360, "height": 640}
CASES = {each["case"]: each for each in vector("blackjack")["rounds"]}


@pytest.fixture
def deal(page, url, superuser):
    """Return a function that has a new player deal one of the vectors' rounds in the room, for 100 coins."""

    def deal_case(name):
        player = vector_player()
        superuser(f"UPDATE seeds_currentpair SET nonce = {CASES[name]['nonce']}")
        # The client would replace a seed pair that it has no note of starting.
        pairs = json.dumps({player.get("seeds")["server_seed_hash"]: "vector"})
        page.context.add_init_script(f"try {{ localStorage['evenhand.pairs.{player.id}'] = '{pairs}' }} catch {{}}")
        enter(page, url, player, "game/blackjack")
        page.locator("select[name=stake]").select_option("100")
        page.get_by_role("button", name="Deal").dblclick()
        return player

    return deal_case


def button(page, action):
    """Return an action's button, once it can be pressed."""
    found = page.locator(f"[data-action={action}]")
    expect(found).to_be_enabled()
    return found


def test_a_split_and_a_double_survive_double_clicks_a_lost_answer_a_reload_and_a_second_tab(page, url, deal):
    player = deal("a double after a split")
    expect(button(page, "split")).to_have_accessible_name("Split +100")
    button(page, "split").dblclick()
    expect(page.get_by_text("Hand 1 of 2: hard 13 against 8.")).to_be_visible()
    expect(page.locator("#balance")).to_have_text("9,800 coins")

    page.reload()
    expect(page.locator("select[name=stake]")).to_have_value("100")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    button(other_tab, "double")

    page.route(ACTIONS, lose_answer, times=1)
    button(page, "double").click()
    for tab in (page, other_tab):
        expect(tab.get_by_text("Hand 2 of 2: hard 13 against 8.")).to_be_visible()
        expect(tab.locator("#balance")).to_have_text("9,700 coins")
    expect(other_tab.get_by_text("moved on from another tab")).to_be_visible()
    button(other_tab, "stand").click()

    round_ = expect_result(page, player)
    assert (round_["outcome"], player.balance) == (CASES["a double after a split"]["outcome"], 9_900)
    expect_it_to_be_right(page)
    expect(page.get_by_text("The first stake was 100 coins, and further stakes came to 200 coins.")).to_be_visible()
    expect(page.get_by_text("this browser noted before betting")).to_be_visible()
    go_to(page, url, "history")
    expect(page.get_by_role("row", name="Blackjack").get_by_role("cell")).to_contain_text(["Blackjack", "300", "200"])

    sign_in(page, url.removesuffix("play/"), "support")
    page.goto(url.replace("/play/", f"/admin/rounds/roundrow/{round_['id']}/"))
    expect(page.locator("#drawing .blackjack-verdict")).to_have_text(["Bust", "Bust", "Win 200"])


def test_a_refused_double_is_explained_and_the_free_moves_stay_open(page, deal):
    player = deal("a double")
    double = button(page, "double")
    player.put("limits/stake/day", {"amount": 150})
    double.click()
    refusal = page.locator(".dock .note")
    expect(refusal).to_contain_text("your limit of 150 coins staked in 24 hours")
    expect(refusal).to_contain_text("You can still make a move that costs nothing.")
    expect(page.locator("#balance")).to_have_text("9,900 coins")
    button(page, "stand").click()
    assert expect_result(page, player)["stake"] == 100
    expect(refusal).to_be_empty()


def test_the_room_says_when_a_move_that_is_on_offer_has_no_button(page, deal):
    def rename_the_double(route):
        route.fulfill(response=(script := route.fetch()), body=script.text().replace('type: "double"', 'type: "duble"'))

    page.route("**/games/blackjack/controls.js", rename_the_double)
    player = deal("a double")
    fault = page.get_by_text("it has no button for the move “double”")
    expect(fault).to_be_visible()
    button(page, "stand").click()
    expect_result(page, player)
    expect(fault).to_have_count(0)


def test_the_fairness_page_fails_a_round_that_was_charged_more_than_it_staked(page, url, deal):
    player = deal("insurance wins")
    button(page, "insure").click()
    round_ = expect_result(page, player)
    player.post("seeds/rotate")
    overcharged = player.get(f"rounds/{round_['id']}").body | {"stake": 200}
    page.route(f"**/api/v1/rounds/{round_['id']}", lambda route: route.fulfill(json=overcharged))
    page.get_by_role("link", name="Check this round").click()
    expect(page.locator(".checks .error")).to_have_text(["✗ Not so: The stake and the payout are right"])


def test_four_hands_are_played_by_keyboard_side_by_side_on_a_phone_with_the_chart_at_hand(page, url):
    seeds, case = vector("blackjack"), CASES["four hands, and a pair that cannot be split"]
    given = {"server_seed": seeds["server_seed"], "client_seed": seeds["client_seed"], "nonce": case["nonce"]}
    page.set_viewport_size(PHONE)
    page.goto(f"{url}#/practice/blackjack?{urlencode(given | {'bet': json.dumps({'stake': 100})})}")
    page.get_by_role("button", name="Play these seeds").press("Enter")

    keys = {"hit": "h", "stand": "s", "double": "d", "split": "p"}
    first, *later = (action["type"] for action in case["actions"])
    button(page, first)
    page.keyboard.press(keys[first])
    expect(page.get_by_text("Hand 1 of 2: a pair")).to_be_visible()

    button(page, "stand")
    page.get_by_role("button", name="Strategy").press("Enter")
    charts = page.get_by_role("dialog")
    expect(charts).to_contain_text("Hand 1 of 2: a pair of 10s against 10.")
    expect(charts.get_by_role("row", name="8,8").get_by_role("cell")).to_have_text(["P"] * 10)
    page.keyboard.press("s")  # which must not stand while the dialog is open
    page.keyboard.press("Escape")

    for action in later:
        button(page, action)
        page.keyboard.press(keys[action])
    expect(page.locator(".dock [role=status]")).to_have_text("No win. You staked 600 coins in all.")
    hands = page.locator(".blackjack-hand")
    expect(hands.locator(".blackjack-total")).to_have_text(["18", "30", "15", "30"])
    boxes = [hand.bounding_box() for hand in hands.all()]
    edges = [round(edge) for box in boxes for edge in (box["x"], box["x"] + box["width"])]
    assert [0, *edges, PHONE["width"]] == sorted([0, *edges, PHONE["width"]])
    assert max(box["y"] + box["height"] for box in boxes) <= page.locator(".dock").bounding_box()["y"]
