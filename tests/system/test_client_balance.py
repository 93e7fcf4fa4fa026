"""The header's balance, and free rounds, stay current on every screen. In a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.brands import Operator
from tests.support.browser import enter, go_to
from tests.support.slots import GAME, Bonus
from tests.support.wallet import OwnWallet

pytestmark = pytest.mark.slow


def test_a_credit_and_another_tabs_bet_show_on_every_screen(page, url, operator):
    player = Bonus().player
    enter(page, url, player, "account")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    for path, landmark in [
        ("", ".games"),
        ("history", "table >> nth=0"),
        ("limits", "[name=amount]"),
        (f"game/{GAME}", ".cases button >> nth=0"),  # a round that waits for its player
    ]:
        go_to(page, url, path)
        expect(page.locator(landmark)).to_be_visible()
        operator.post(f"operator/players/{player.id}/credits", {"amount": 7, "reason": "A gift"})
        expect(page.locator("#balance")).to_have_text(f"{player.balance:,} coins")
        player.bet(30, wait=10)
        expect(page.locator("#balance")).to_have_text(f"{player.balance:,} coins")


def test_free_rounds_appear_and_go_while_their_game_or_the_lobby_is_open(page, url):
    acme = Operator.of(server=url.removesuffix("/play/"))
    player = acme.player()
    page.goto(acme.launch(player.id, game="bingo")["url"])
    expect(page.get_by_role("button", name="Buy a card")).to_be_enabled()
    grant = acme.grant(player.id)
    page.get_by_role("button", name="Play a free round").click()
    expect(page.get_by_role("link", name="Check this round")).to_be_visible()
    expect(page.get_by_text("2 free rounds left")).to_be_visible()
    acme.send("DELETE", f"operator/players/{player.id}/free-rounds/{grant['id']}")
    expect(page.get_by_role("button", name="Play a free round")).to_be_hidden()

    page.get_by_role("link", name="Games").click()
    expect(page.locator(".games")).to_be_visible()
    acme.grant(player.id, game="keno", count=5, selection={"numbers": [1], "risk": "low"})
    expect(page.get_by_text("You have 5 free rounds of Keno")).to_be_visible()


def test_an_operators_wallet_gives_the_balance_with_a_refusal_and_when_the_player_comes_back(page, url):
    with OwnWallet(url.removesuffix("/play/")) as wallet:
        page.route("**/api/v1/stream", lambda route: None)  # left unanswered, so that only answers bring a balance
        page.goto(wallet.operator.launch(wallet.operator.enrol("ada"), game="bingo", wallet_token="t")["url"])
        expect(page.locator("#balance")).to_have_text("100 GC")
        wallet.balances["ada"] = 3 * 10**5  # spent on the operator's own site
        page.get_by_role("button", name="Buy a card").click()
        expect(page.get_by_text("Your balance is too low")).to_be_visible()
        expect(page.locator("#balance")).to_have_text("3 GC")
        wallet.balances["ada"] = 50 * 10**5
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator("#balance")).to_have_text("50 GC")
