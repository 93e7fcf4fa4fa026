"""In a real browser, an admin form survives a double click, a reload, a lost answer and a second tab."""

from base64 import b32decode
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import User
from django_otp.oath import hotp, totp
from django_otp.plugins.otp_totp.models import TOTPDevice
from playwright.sync_api import expect

from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.core.staff import Role, appoint
from casino.players.house import change_house_settings
from casino.players.models import OperatorKey
from tests.support.browser import sign_in
from tests.support.processes import CASINO
from tests.support.quick_passwords import REAL_ITERATIONS

pytestmark = pytest.mark.slow

NEW_PASSWORD = "a new and long password"


@pytest.fixture
def slow_server(casino, processes, monkeypatch):
    """A web process that hashes passwords at their real cost, so that a second click comes while it is still busy."""
    monkeypatch.setattr(PBKDF2PasswordHasher, "iterations", REAL_ITERATIONS)
    yield processes.web(program=CASINO)
    assert "Traceback" not in processes.last.output


def double_click(page, button):
    """Click twice, 150 ms apart. The server gets both requests, and the first answer comes too late for the browser."""
    sent = []

    def hold_the_first_answer(route):
        if route.request.method == "POST":
            sent.append(route.request)
        if route.request.method == "POST" and len(sent) == 1:
            pool.submit(forward, route.request.url, route.request.post_data, route.request.all_headers())
        else:
            route.continue_()

    with ThreadPoolExecutor(1) as pool:
        page.route("**/admin/**", hold_the_first_answer)
        with page.expect_event("load"):
            button.evaluate("button => { button.click(); setTimeout(() => button.click(), 150); }")
        page.unroute("**/admin/**")
    assert len(sent) == 2


def forward(url, body, headers):
    requests.post(url, body, headers=headers, allow_redirects=False, timeout=30)


def lose_the_answer(page, button):
    def cut(route):
        forward(route.request.url, route.request.post_data, route.request.all_headers())
        route.fulfill(body="The connection was cut")

    page.route("**/admin/**", lambda route: cut(route) if route.request.method == "POST" else route.continue_())
    button.click()
    expect(page.get_by_text("The connection was cut")).to_be_visible()
    page.unroute("**/admin/**")


def lose_the_answer_and_reload(page, button):
    lose_the_answer(page, button)
    page.reload()


def fill_in_sign_in(page, server, password, code=""):
    page.goto(f"{server}/admin/login/")
    for name, value in {"username": "desk", "password": password, "code": code}.items():
        page.fill(f"[name={name}]", value)
    return page.get_by_role("button", name="Sign in")


def times_logged(action):
    return StaffLogEntry.objects.filter(action=action).count()


@pytest.mark.parametrize("send_twice", [double_click, lose_the_answer_and_reload])
def test_enrolment_sign_in_password_change_and_a_new_key_survive_being_sent_twice(request, page, send_twice):
    server = request.getfixturevalue("slow_server" if send_twice is double_click else "server")
    change_house_settings(changes={"second_factor_required": True}, staff="tests", reason="", now=clock.now())
    password = appoint(name="desk", role=Role.OPERATOR, by="tests", now=clock.now())
    fill_in_sign_in(page, server, password).click()
    key = b32decode(shown := page.locator("#secret").inner_text())
    page.reload()
    expect(page.locator("#secret")).to_have_text(shown)
    page.fill("[name=code]", f"{totp(key):06}"), page.fill("[name=password]", password)
    send_twice(page, page.get_by_role("button", name="Turn it on"))
    expect(page.get_by_text("From now on, signing in takes a code too.")).to_be_visible()
    assert TOTPDevice.objects.get().bin_key == key

    page.context.clear_cookies()
    next_code = hotp(key, TOTPDevice.objects.get().last_t + 1)  # whichever half minute the first code was checked in
    send_twice(page, fill_in_sign_in(page, server, password, f"{next_code:06}"))
    expect(page.get_by_text("Latest rounds")).to_be_visible()
    assert (times_logged("Signed in"), times_logged("Failed to sign in")) == (2, 0)

    page.goto(f"{server}/admin/password_change/")
    page.fill("[name=old_password]", password)
    page.fill("[name=new_password1]", NEW_PASSWORD), page.fill("[name=new_password2]", NEW_PASSWORD)
    send_twice(page, page.get_by_role("button", name="Change password"))
    expect(page.get_by_text("Your password was changed.")).to_be_visible()
    assert (User.objects.get(username="desk").check_password(NEW_PASSWORD), times_logged("Changed their password")) == (
        True,
        1,
    )

    page.goto(f"{server}/admin/players/operatorkey/")
    page.get_by_label("Name").fill("crm"), page.get_by_label("Reason").fill("New")
    send_twice(page, page.locator("form", has_text="Create a key").get_by_role("button"))
    operator_key = page.locator("#secret").inner_text()
    page.reload()
    expect(page.locator("#secret")).to_have_text(operator_key)
    assert OperatorKey.objects.get().prefix == operator_key[:9]


def test_a_second_tab_can_sign_in_and_enrol_after_the_first_has(server, page):
    password = appoint(name="desk", role=Role.SUPPORT, by="tests", now=clock.now())
    tabs = [page, page.context.new_page()]
    for tab, button in [(tab, fill_in_sign_in(tab, server, password)) for tab in tabs]:
        button.click()
        expect(tab.get_by_text("Latest rounds")).to_be_visible()
    for tab in tabs:
        tab.goto(f"{server}/admin/second-factor/")
    [shown] = {tab.locator("#secret").inner_text() for tab in tabs}
    for tab, outcome in zip(tabs, ["signing in takes a code too", "Your second factor is on"], strict=True):
        tab.fill("[name=code]", f"{totp(b32decode(shown)):06}"), tab.fill("[name=password]", password)
        tab.get_by_role("button", name="Turn it on").click()
        expect(tab.get_by_text(outcome)).to_be_visible()
    assert TOTPDevice.objects.get().bin_key == b32decode(shown)


def test_an_adjustment_whose_answer_was_lost_is_not_made_again_from_a_fresh_page(server, page, player):
    sign_in(page, server, Role.OPERATOR)
    page.goto(of_player := f"{server}/admin/players/player/{player.id}/")
    form = page.locator("form", has_text="Adjust balance")
    form.get_by_label("Coins").fill("500"), form.get_by_label("Reason").fill("Gift")
    lose_the_answer(page, form.get_by_role("button"))
    page.goto(of_player)
    form.get_by_role("button").click()
    expect(page.get_by_text("had already been sent")).to_be_visible()
    expect(form.get_by_label("Coins")).to_have_value("")
    assert player.balance == 10_500
