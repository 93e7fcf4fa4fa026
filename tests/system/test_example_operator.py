"""The example site, started by its one command and used in a browser."""

import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import UUID

import pytest
from django.db import connection
from playwright.sync_api import expect

from casino.core import clock
from casino.runtime import ports
from games.rounds.support import finish
from tests.support.brands import Operator
from tests.support.folders import ROOT
from tests.support.processes import alive, bare_environment, eventually
from tests.support.wallet import OwnWallet

pytestmark = pytest.mark.slow


def test_a_visitor_is_funded_plays_in_a_frame_and_comes_back(page, processes, folder):
    port, casino_port = ports.any_free(), ports.any_free()
    program = [sys.executable, ROOT / "examples/operator/run.py"]
    environment = bare_environment(TMPDIR=folder)
    example = processes.start(f"--port={port}", f"--casino-port={casino_port}", program=program, env=environment)
    eventually(lambda: "Acme's site is at" in example.output or example.poll() is not None, seconds=180)
    page.goto(f"http://127.0.0.1:{port}/")
    page.get_by_label("Your name").fill("<b>ada")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Currency").select_option("SC")
    for button, balances in (("Get coins", "0 GC and 10.00 SC"), ("Spend in the shop", "0 GC and 7.50 SC")):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#balances")).to_have_text(balances)
    page.get_by_role("button", name="Get free rounds").click()
    expect(page.locator("#message")).to_contain_text("3 more free rounds")

    page.get_by_role("button", name="Open the game").click()
    game, events = page.frame_locator("iframe"), page.locator("#events")
    expect(game.locator("#balance")).to_have_text("7.50 SC")
    expect(events.locator("li")).to_have_text(["balance: 7.50 SC", "ready"])  # the latest first
    game.get_by_role("button", name="Play a free round").click()
    expect(events).to_contain_text("round: bingo, free, paid")
    expect(game.get_by_text("2 free rounds left, at 1.00 SC.")).to_be_visible()
    won = float(re.search(r"paid ([0-9.]+) SC", events.inner_text())[1])
    expect(page.locator("#balances")).to_have_text(f"0 GC and {7.5 + won:.2f} SC")
    expect(page.locator("#activity")).to_contain_text(f"bingo, free, paid {won:.2f} SC, by webhook")
    page.get_by_role("button", name="Read the feed").click()
    expect(page.locator("#message")).to_have_text("Items read from the feed: 3.")

    game.get_by_role("link", name="Check this round").click()
    game.get_by_role("button", name="Rotate my seeds").click()
    expect(game.get_by_text("This round is right")).to_be_visible()
    game.get_by_role("link", name="Games").click()
    expect(game.get_by_text("You have 2 free rounds of")).to_be_visible()
    expect(game.locator(".games li")).to_have_count(4)
    game.get_by_role("link", name="Back to Acme").click()
    expect(page.locator("#message")).to_have_text("You have left the game. Welcome back.")

    page.get_by_label("Currency").select_option("AC")
    page.get_by_role("button", name="Get coins").click()
    expect(page.locator("#own")).to_have_text("10.00 AC")
    page.get_by_role("button", name="Open the game").click()
    expect(game.locator("#balance")).to_have_text("10.00 AC")
    game.get_by_label("Stake").select_option("100")
    game.get_by_role("button", name="Buy a card").click()
    expect(events).to_contain_text("round: bingo paid")
    balance = f"{9 + float(re.search(r'paid ([0-9.]+) AC', events.inner_text())[1]):.2f} AC"
    expect(page.locator("#own")).to_have_text(balance)
    expect(game.locator("#balance")).to_have_text(balance)
    assert page.url == f"http://127.0.0.1:{port}/?back"

    while not (won := sum(map(float, re.findall(r"paid ([0-9.]+) AC", events.inner_text())))):
        played = events.get_by_text("round: ").count()
        page.get_by_role("button", name="Get coins").click(), game.get_by_role("button", name="Buy a card").click()
        expect(events.get_by_text("round: ")).to_have_count(played + 1)
    page.get_by_role("radio", name="AC").check()
    expect(page.locator("#leaders")).to_have_text(f"<b>ada: {won:.2f} AC")
    page.get_by_role("radio", name="SC").check()
    expect(page.locator("#leaders li")).to_have_count(0)  # A free round does not count.
    family = example.family()
    example.terminate()
    assert (example.wait(60), "Traceback" in example.output, alive(family)) == (0, False, [])


def test_each_frame_keeps_its_own_session_and_no_other_site_can_frame_one(chromium, casino, processes):
    def site(*frames):
        return "".join(f'<iframe src="{url}"></iframe>' for url in frames)

    server = processes.web()
    with Site() as ours, Site() as theirs, chromium.new_context() as context:
        acme, page = Operator.of(server=server, origins=[ours.origin]), context.new_page()
        player = acme.player("SC", 250)
        acme.credit(player.id, 7, "GC")
        urls = [acme.launch(player.id, currency=code, game="keno")["url"] for code in ("GC", "SC")]

        theirs.page = site(urls[0])
        with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
            page.goto(theirs.origin)

        ours.page = site(*urls)
        page.goto(ours.origin)
        for _ in range(2):
            for frame, balance in zip(page.main_frame.child_frames, ("7 GC", "2.50 SC"), strict=True):
                expect(frame.get_by_role("heading", name="Keno")).to_be_visible()
                expect(frame.locator("#balance")).to_have_text(balance)
                with frame.expect_navigation():
                    frame.evaluate("location.reload()")

        page.goto(urls[0])
        expect(page.get_by_role("alert")).to_contain_text("This link has been used")
        expect(page.get_by_label("Username")).to_have_count(0)
    connection.close()  # Django keeps another one while Playwright's loop runs


def test_a_round_left_open_in_another_currency_is_finished_in_its_own(page, own_url):
    acme = Operator.of(server=own_url.removesuffix("/play/"))
    player = acme.player("SC")
    round_ = player.bet(100, "mines", selection={"mines": 1}, wait=10)
    page.goto(acme.launch(player.id, currency="GC", game="mines")["url"])
    expect(page.locator("#balance")).to_have_text("99.00 SC")
    finish(round_id=UUID(round_["id"]), staff="tests", reason="", now=clock.now())
    expect(page.get_by_text("Support finished this round for you")).to_be_visible()
    page.get_by_role("button", name="Reopen the room").click()
    expect(page.locator("#balance")).to_have_text("0 GC")


def test_the_client_says_when_the_operators_wallet_is_away_or_its_token_has_expired(chromium, casino, processes):
    with OwnWallet(processes.web()) as wallet, chromium.new_context() as context:
        page = context.new_page()
        page.route("**/api/v1/wallet", lambda route: (page.wait_for_timeout(1200), route.continue_()), times=1)
        page.goto(wallet.operator.launch(wallet.operator.enrol(), game="bingo", wallet_token="t")["url"])
        expect(page.locator("#balance")).to_have_text("100 GC")
        expect(page.get_by_role("dialog")).to_have_count(0)  # a slow wallet brings no reminder
        wallet.moods["bet"] = "fail"
        page.get_by_role("button", name="Buy a card").click()
        expect(page.get_by_text("Your wallet is not answering")).to_be_visible()
        # The client may still be asking for its balance, and must not learn of the expiry before it bets.
        expired = "RS_ERROR_TOKEN_EXPIRED"
        wallet.moods = {"bet": expired, "balance": lambda: expired if len(wallet.of_kind("bet")) == 2 else ""}
        page.get_by_role("button", name="Buy a card").click()
        expect(page.get_by_role("alert")).to_contain_text("This session has ended")
        assert len(wallet.of_kind("bet")) == 2
    connection.close()  # Django keeps another one while Playwright's loop runs


class Site(ThreadingHTTPServer):
    page = ""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Page)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.server.page.encode())
