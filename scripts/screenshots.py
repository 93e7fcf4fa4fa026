"""Makes the pictures in docs/screenshots from a throwaway demo. Run it with `./dev screenshots`."""

import json
import re
import shutil
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page, ViewportSize, expect, sync_playwright

from benchmarks.harness.system import running
from casino.runtime import ports
from scripts import hanabi_chart
from scripts.dev import BROWSERS

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "screenshots"
DESKTOP: ViewportSize = {"width": 1320, "height": 900}
PHONE: ViewportSize = {"width": 360, "height": 700}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    hanabi_chart.write()
    with running("--demo") as system, sync_playwright() as playwright:
        passwords = json.loads((system.data / "demo.json").read_text())
        browser = playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, BROWSERS)), None))
        url = f"http://127.0.0.1:{system.port}"
        page = browser.new_page(base_url=url, viewport=DESKTOP, reduced_motion="reduce")
        admin(page, passwords["demo-operator"])
        client(page, passwords["demo-3"])
        crash(page)
        bingo_hall(page)
        phones(page)
        blackjack(page)
        operators_site(page)


def client(page: Page, password: str) -> None:
    """This player has left a bonus after three free spins."""
    page.goto("/play/#/sign-in")
    sign_in(page, "demo-3", password)
    expect(page.get_by_role("heading", name="Games")).to_be_visible()
    save(page, "lobby")
    page.get_by_role("link", name="Go back to it").click()
    expect(page.get_by_text("GRAND")).to_be_visible()
    save(page, "slots")
    page.get_by_role("button", name="Play them all").click()
    page.get_by_role("link", name="Check this round").click()
    page.get_by_role("button", name="Rotate my seeds").click()
    expect(page.get_by_text("This round is right")).to_be_visible()
    save(page, "fairness")
    page.goto("/play/#/table/top-slot-wheel")
    for spot in ("1", "1", "5", "Cash Hunt", "Crazy Time"):
        page.locator(".spots button", has_text=spot).first.click()
    page.get_by_role("button", name="Place bet").click(timeout=60_000)
    expect(page.get_by_text("is on spin")).to_be_visible()
    save(page, "table")


def crash(page: Page) -> None:
    """Bet on each flight until one has lasted long enough to show its curve."""
    page.goto("/play/#/table/crash")
    button = page.locator("button.main")
    while True:
        expect(button).to_have_accessible_name(re.compile("Place bet"), timeout=200_000)
        button.click(timeout=200_000)
        expect(button).to_contain_text("Cash out", timeout=15_000)
        expect(button).to_contain_text(re.compile(r"Place bet|Cash out 1[89]\d"), timeout=15_000)
        if "Cash out" in button.inner_text():
            return save(page, "crash")


def bingo_hall(page: Page) -> None:
    """Buy cards, and wait until one of them has a single number to go."""
    page.goto("/play/#/table/bingo-hall")
    expect(page.get_by_role("button", name="Place bet")).to_be_enabled(timeout=200_000)
    page.reload()  # which clears the notice that the demo has renamed the hall
    page.get_by_label("Cards").select_option("1200")
    page.get_by_role("button", name="Place bet").click()
    expect(page.locator(".hall-card .wanted").first).to_be_visible(timeout=200_000)
    save(page, "hall")


def phones(page: Page) -> None:
    """Side by side, as the player who is signed in."""
    pictures = []
    page.set_viewport_size(PHONE)
    for path in ("", "game/gem-quarry", "table/board-wheel"):
        page.goto(f"/play/?lang=pt-BR#/{path}")
        page.wait_for_timeout(1500)
        pictures.append(page.screenshot())
    save_side_by_side(page, "phones", pictures)


def blackjack(page: Page) -> None:
    """Play a practice round that splits and doubles, and show a move, the strategy chart and the result."""
    page.set_viewport_size(PHONE)
    seeds = {"server_seed": f"{1:064}", "client_seed": "vector", "nonce": 17, "bet": json.dumps({"stake": 100})}
    page.goto(f"/play/#/practice/blackjack?{urlencode(seeds)}")
    page.get_by_role("button", name="Play these seeds").click()
    page.get_by_role("button", name="Split").click()
    expect(page.get_by_role("button", name="Hit")).to_be_enabled()
    page.evaluate("scrollTo(0, 0)")
    pictures = [page.screenshot()]
    page.get_by_role("button", name="Strategy").click()
    expect(page.get_by_text("Hard totals")).to_be_visible()
    pictures.append(page.screenshot())
    page.get_by_role("button", name="Close").click()
    for move in ("Stand", "Double"):
        page.get_by_role("button", name=move).click()
    expect(page.get_by_role("button", name="Deal")).to_be_enabled()
    page.evaluate("scrollTo(0, 0)")
    save_side_by_side(page, "blackjack", [*pictures, page.screenshot()])


def save_side_by_side(page: Page, name: str, phone_pictures: list[bytes]) -> None:
    pictures = [f'<img src="data:image/png;base64,{b64encode(each).decode()}">' for each in phone_pictures]
    page.goto("about:blank")
    page.set_viewport_size({"width": 1160, "height": 740})
    page.set_content(f'<body style="margin: 20px; display: flex; gap: 20px; background: #ddd">{"".join(pictures)}')
    save(page, name)
    page.set_viewport_size(DESKTOP)


def admin(page: Page, password: str) -> None:
    page.goto("/admin/")
    sign_in(page, "demo-operator", password)
    expect(page.get_by_text("Latest rounds")).to_be_visible()
    save(page, "overview")
    page.goto("/admin/rounds/openround/")
    page.get_by_role("row", name="wild-west-riches").get_by_role("link").first.click()
    page.locator(".slots").evaluate("drawing => drawing.scrollIntoView({block: 'end'})")
    save(page, "bonus")


def operators_site(page: Page) -> None:
    port, script = ports.any_free(), FOLDER.parent.parent / "examples" / "operator" / "run.py"
    command = [sys.executable, str(script), f"--port={port}", f"--casino-port={ports.any_free()}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as example:
        try:
            next(line for line in example.stdout or () if "site is at" in line)
            page.goto(f"http://127.0.0.1:{port}/")
            page.get_by_label("Your name").fill("visitor")
            page.keyboard.press("Enter")
            page.get_by_label("Currency").select_option("SC")
            for button in ("Get coins", "Get free rounds", "Open the game"):
                page.get_by_role("button", name=button).click()
                page.wait_for_timeout(1000)
            page.frame_locator("iframe").get_by_role("button", name="Play a free round").click()
            expect(page.locator("#activity")).to_contain_text("bingo", timeout=30_000)
            save(page, "operator")
        finally:
            example.terminate()


def sign_in(page: Page, name: str, password: str) -> None:
    page.locator("[name=username]").first.fill(name)
    page.locator("[name=password]").first.fill(password)
    page.keyboard.press("Enter")


def save(page: Page, name: str) -> None:
    page.wait_for_timeout(300)
    page.screenshot(path=FOLDER / f"{name}.png")
    print(f"Wrote {name}.png")


if __name__ == "__main__":
    main()
