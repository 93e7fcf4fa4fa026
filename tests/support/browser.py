"""Steps that the browser tests share."""

import re

from django.utils import timezone
from playwright.sync_api import expect

from casino.core.staff import appoint

RESULT = re.compile("You won|No win|came back|back, from a stake")


def enter(page, url, player, path=""):
    page.goto(f"{url}#token={player.token}")
    expect(page.get_by_role("heading", name="Games")).to_be_visible()
    assert "token" not in page.url
    if path:
        go_to(page, url, path)


def go_to(page, url, path):
    """Empties the old page first, so that nothing on it is taken for the new one's."""
    page.evaluate("document.querySelector('main').replaceChildren()")
    page.goto(f"{url}#/{path}")


def lose_answer(route):
    """Let the server carry the request out, and cut the connection before the browser has the answer."""
    route.fetch()
    route.abort()


def result_in_words(round_):
    payout, stake = round_["payout"], round_["stake"]
    if payout > stake:
        return f"You won {payout:,} coins."
    return {0: "No win.", stake: f"Your stake of {stake:,} coins came back."}.get(payout, f"{payout:,} coins back")


def expect_result(page, player):
    expect(page.get_by_role("link", name="Check this round")).to_be_visible()
    round_ = player.get("rounds")["results"][0]
    expect(page.locator(".dock [role=status]")).to_contain_text(result_in_words(round_))
    expect(page.locator("#balance")).to_have_text(f"{player.balance:,} coins")
    return round_


def expect_it_to_be_right(page):
    page.get_by_role("link", name="Check this round").click()
    page.get_by_role("button", name="Rotate my seeds").click()
    expect(page.get_by_text("This round is right")).to_be_visible()


def sign_in(page, url, role, name=None):
    password = appoint(name=name or role, role=role, by="tests", now=timezone.now())
    page.goto(url)
    page.get_by_role("link", name="Admin").click()
    page.fill("[name=username]", name or role)
    page.fill("[name=password]", password)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Latest rounds")).to_be_visible()
