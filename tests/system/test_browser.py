import shutil
from urllib.parse import urlsplit

import pytest
from django.conf import global_settings
from django.utils import timezone
from playwright.sync_api import expect, sync_playwright

from casino.core.staff import Role, appoint
from tests.support.play import play_rounds, vector_player
from tests.support.vectors import vector

pytestmark = pytest.mark.slow


@pytest.fixture
def page(casino, settings, monkeypatch):
    """A browser that fails its test on a script's error, a missing file, or a request to another host."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Playwright keeps an event loop in this thread
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS  # the server's, not the tests' quick one
    installed = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    troubles = []

    def only_loopback(route):
        if urlsplit(route.request.url).hostname == "127.0.0.1":
            route.continue_()
        else:
            troubles.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=installed).new_page()
        page.route("**/*", only_loopback)
        page.on("pageerror", troubles.append)
        page.on("response", lambda response: response.status >= 400 and troubles.append(response.url))
        yield page
    assert troubles == []


def sign_in(page, url, role):
    password = appoint(name=role, role=role, by="tests", now=timezone.now())
    page.goto(url)
    page.get_by_role("link", name="Admin").click()
    page.fill("[name=username]", role)
    page.fill("[name=password]", password)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Latest rounds")).to_be_visible()


def test_an_auditor_finds_a_round_sees_its_card_and_replays_it(processes, page):
    round_id = play_rounds(vector_player(), 5)[4]
    outcome = vector("bingo")["rounds"][2]["outcome"]
    sign_in(page, processes.web(), Role.AUDITOR)
    page.locator("#nav-sidebar").get_by_role("link", name="Rounds").first.click()
    page.fill("#searchbar", round_id)
    page.keyboard.press("Enter")
    expect(page.locator("#result_list tbody tr")).to_have_count(1)
    page.get_by_role("link", name=round_id).click()

    called = [0, *outcome["balls"]]
    expect(page.locator(".bingo .cell")).to_have_text([str(number or "★") for number in outcome["card"]])
    expect(page.locator(".bingo .marked")).to_have_text([str(n or "★") for n in outcome["card"] if n in called])
    expect(page.locator(".bingo .line")).to_have_count(2)
    expect(page.get_by_text("2 lines: pays 400 coins")).to_be_visible()
    page.get_by_role("button", name="Replay this round").click()
    expect(page.get_by_text("The replay matches")).to_be_visible()


def test_an_operator_blocks_a_player(processes, page, player):
    url = processes.web()
    sign_in(page, url, Role.OPERATOR)
    page.goto(f"{url}/admin/players/player/{player.id}/")
    page.get_by_label("Reason").fill("Asked for a break")
    page.get_by_role("button", name="Block player").click()
    expect(page.get_by_role("cell", name="Asked for a break")).to_be_visible()
    assert player.bet()["code"] == "player_blocked"


def test_the_api_reference_works_offline(processes, page):
    page.goto(f"{processes.web()}/api/docs/")
    page.get_by_text("List games").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("Bingo 75")
