"""The client in Firefox, and in browsers that lack a feature or their storage."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from games.rounds.models import RoundRow
from tests.support.brands import Operator
from tests.support.node import INSTALL, printed_by

pytestmark = pytest.mark.slow

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
BROKEN_STORAGE = {
    "null": "{ value: null }",
    "withheld": "{ get() { throw new DOMException('Denied', 'SecurityError'); } }",
    "full": "{ value: { getItem: () => null, removeItem() {}, setItem() { throw new DOMException('Full'); } } }",
}


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed.")
@pytest.mark.usefixtures("_module_worker")
def test_a_newcomer_signs_up_bets_and_checks_the_round_in_firefox(server, tmp_path):
    shutil.copy(Path(__file__).with_name("firefox.mjs"), tmp_path)
    printed_by(tmp_path, *INSTALL, "--prefix=.", "puppeteer-core@24.43.1")
    seen = json.loads(printed_by(tmp_path, "node", "firefox.mjs", FIREFOX, f"{server}/play/"))
    round_ = RoundRow.objects.get()
    assert "Firefox" in seen.pop("browser")
    assert seen == {
        "balance": f"{10_000 - round_.stake + round_.payout:,} coins",
        "verdict": "This round is right",
        "errors": [],
    }


@pytest.mark.parametrize("storage", BROKEN_STORAGE)
def test_a_launched_round_with_moves_is_played_without_storage_or_abort_signal_any(page, url, storage):
    page.add_init_script(f"""
        delete AbortSignal.any;
        Object.defineProperty(window, "localStorage", {BROKEN_STORAGE[storage]});
        Object.defineProperty(window, "sessionStorage", {BROKEN_STORAGE[storage]});
    """)
    acme = Operator.of(server=url.removesuffix("/play/"))
    player = acme.player()
    # The session's language differs from the browser's, so the page loads a second time, and must stay signed in.
    page.goto(acme.launch(player.id, game="mines", locale="pt-BR")["url"])
    page.get_by_label("Minas").select_option("24")
    page.locator(".main").click()
    page.get_by_role("button", name="Peça 1", exact=True).click()
    expect(page.get_by_role("link", name="Conferir")).to_be_visible()
    acme.credit(player.id, 1)
    expect(page.locator("#balance")).to_have_text(f"{player.balance:,} GC".replace(",", "."))
    assert "launch" not in page.url
