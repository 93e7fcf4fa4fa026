"""Every screen of the client: on a phone in Portuguese, and on a desktop in English."""

import gzip
import json
import re
from itertools import count
from urllib.parse import urlencode, urljoin

import pytest
from playwright.sync_api import expect

from games.sdk import playing
from games.sdk.registry import installed
from games.sdk.stream import Seeds
from tests.support import slots, tables
from tests.support.brands import Operator
from tests.support.browser import RESULT, enter, go_to
from tests.support.node import INSTALL, printed_by
from tests.support.play import play_rounds, vector_player

pytestmark = pytest.mark.slow

SIZES = {"pt-BR": {"width": 360, "height": 640}, "en-US": {"width": 1280, "height": 800}}
ONE_OF_EACH_KIND = [
    "bingo",
    "keno",
    "golden-tiger",
    "gem-quarry",
    "top-slot-wheel",
    "blackjack",
    "mines",
    "plinko",
    "limbo",
]

at_both_sizes = pytest.mark.parametrize("locale", SIZES)

_FAULTS = """async () => {
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    for (const each of document.querySelectorAll("html, main *")) {
        const scrolls = each.matches("html") || /auto|scroll/.test(getComputedStyle(each).overflowX);
        if (scrolls && each.scrollWidth > each.clientWidth) faults.push(`too wide: ${each.cloneNode().outerHTML}`);
    }
    for (const each of document.querySelectorAll(".dock :is(.main, .clock, [role=status])")) {
        const { top, bottom } = each.getBoundingClientRect();
        if (top < 0 || bottom > innerHeight) faults.push(`out of view: ${each.outerHTML}`);
    }
    for (const cell of document.querySelectorAll("th, td")) {
        const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) {
            for (const word of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
                const range = new Range();
                range.setStart(texts.currentNode, word.index);
                range.setEnd(texts.currentNode, word.index + word[0].length);
                if (range.getClientRects().length > 1) faults.push(`broken across lines: ${word[0]}`);
            }
        }
    }
    return faults;
}"""
_CARDS_ARE_LOADED = """() => [...document.querySelectorAll(".games .art")].every((art) => {
    const [file] = getComputedStyle(art).backgroundImage.match(/http[^"#]+[.]svg/);
    return performance.getEntriesByType("resource").some(({ name }) => name.startsWith(file));
})"""


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    printed_by(folder := tmp_path_factory.mktemp("axe"), *INSTALL, "--prefix=.", "axe-core@4.14.1")
    return (folder / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8")


@pytest.fixture
def inspect(page, axe, locale):
    """Checks the screen as it stands: by axe-core, and for sideways scrolling, a hidden dock and broken words."""
    page.set_viewport_size(SIZES[locale])
    faults = {}

    def look(name):
        expect(page.locator("main h1")).to_be_visible()
        expect(page.locator("html")).to_have_attribute("lang", {"pt-BR": "pt-br", "en-US": "en"}[locale])
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe)
        faults[name] = page.evaluate(_FAULTS)

    yield look
    assert {name: found for name, found in faults.items() if found} == {}


def play_to_the_end(page, on_prompt=lambda: None):
    """Takes the last move on offer each time, which is to play all the free spins, to cash out or to stake more."""
    result = page.locator(".dock a[href^='#/fairness/']")
    mines_moves = ".mines-game:not(:has([aria-busy])) [aria-disabled=false]"
    dock_moves = ".dock [role=status] button, .actions [aria-disabled=false]"
    moves = page.locator(f"{dock_moves}, :is(.cases, .options) button, {mines_moves}")
    expect(page.locator(".main")).to_be_enabled()
    page.locator(".spots button, .keno li:nth-child(7n) button").evaluate_all("all => all.forEach((b) => b.click())")
    page.locator(".main").click()
    while True:
        expect(result.or_(moves).first).to_be_visible()
        if result.count():
            return result
        on_prompt()
        moves.last.click()


def test_every_shipped_game_is_played_to_the_end_in_its_own_pictures(page, url, player):
    enter(page, url, player)
    documents = [json.loads(file.read_bytes()) for file in installed().shipped()]
    cards = page.locator(".games .art").evaluate_all("all => all.map((art) => getComputedStyle(art).backgroundImage)")
    assert len({re.search(r"[-\w/]+\.svg", card)[0] for card in cards}) == len(documents)
    # test_crash_room.py and test_bingo_hall.py play the two games that exist only at live tables.
    for document in (each for each in documents if each["kind"] not in ("crash", "bingo-hall")):
        go_to(page, url, f"game/{document['slug']}")
        result = play_to_the_end(page)
        round_ = player.get("rounds?limit=1")["results"][0]
        expect(result).to_have_attribute("href", f"#/fairness/{round_['id']}")
        assert (round_["game"], round_["status"]) == (document["slug"], "settled")
        expect(page.locator("#balance")).to_have_text(f"{player.balance:,} coins")
        if "symbols" in document:
            pictures = page.locator("aside use, .stage use").evaluate_all("all => all.map((u) => u.href.baseVal)")
            sprite = page.request.get(urljoin(url, pictures[0])).text()
            assert [each["id"] for each in document["symbols"] if f'id="{each["id"]}"' not in sprite] == []


@at_both_sizes
def test_rooms_and_their_rounds(page, url, player, inspect):
    page.goto(f"{url}#token={player.token}")
    expect(page.locator(".games")).to_be_visible()
    rounds = {}
    for slug in ONE_OF_EACH_KIND:
        go_to(page, url, f"game/{slug}")
        rounds[slug] = play_to_the_end(page).get_attribute("href").removeprefix("#/")
        inspect(slug)
    player.post("seeds/rotate")
    for slug, path in rounds.items():
        go_to(page, url, path)
        expect(page.locator(".panel.right")).to_be_visible()
        inspect(f"a round of {slug}")


@at_both_sizes
def test_bonuses_and_a_live_table(page, url, inspect):
    bonus = slots.Bonus()
    page.goto(f"{url}#token={bonus.player.token}")
    expect(page.locator(".games")).to_be_visible()
    go_to(page, url, f"game/{slots.GAME}")
    expect(page.locator(".cases button").first).to_be_in_viewport(ratio=1)
    inspect("cases")
    page.locator(".cases button").first.click()
    page.locator(".dock [role=status] button").first.click()
    expect(page.locator(".dock [role=status] button")).to_have_count(2)
    inspect("free spins")

    table = tables.LiveTable("hunt", betting=120, picking=120)
    table.bet(bonus.player)
    go_to(page, url, f"table/{tables.GAME}")
    expect(page.locator(".riding")).not_to_be_empty()
    inspect("a live bet")
    table.run_to("picking")
    expect(page.locator(".options button").first).to_be_in_viewport(ratio=1)
    inspect("a live bonus")


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_on_a_phone_chips_move_no_spot_and_a_wheels_largest_bonus_is_clear_of_the_dock(page, url, inspect):
    bets = {spot["id"]: 10 for spot in slots.shipped_document("money-wheel")["spots"]}
    outcomes = (
        tables.outcome_of(Seeds("1" * 64, "tiles", n), bets, rules=slots.shipped("money-wheel")) for n in count()
    )
    nonce = next(nonce for nonce, outcome in enumerate(outcomes) if outcome["spot"] == "cash-hunt")
    given = urlencode({"server_seed": "1" * 64, "client_seed": "tiles", "nonce": nonce})
    page.goto(f"{url}#/practice/money-wheel?{given}")
    spots = page.locator(".spots")
    before = spots.bounding_box()
    spots.locator("button").evaluate_all("all => all.forEach((button) => button.click())")
    assert spots.bounding_box() == before
    page.locator("details button").click()
    is_clear = """() => document.querySelector(".options")?.getBoundingClientRect().bottom
        <= document.querySelector(".dock").getBoundingClientRect().top + 1"""
    page.wait_for_function(is_clear)
    inspect("tiles")
    page.locator(".options button").last.click()
    expect(page.locator(".main")).to_be_enabled()
    page.wait_for_function(is_clear)
    inspect("prizes")


def expect_in_full_view(page, selector):
    """Every such element is on the screen, and neither the header nor the dock covers any of it."""
    expect(page.locator(selector).first).to_be_visible()
    is_clear = """(selector) => [...document.querySelectorAll(selector)].every((each) => {
        const [box, header, dock] = [each, ...document.querySelectorAll("header, .dock")].map(
            (element) => element.getBoundingClientRect());
        return box.top >= header.bottom - 1 && box.bottom <= innerHeight + 1
            && (box.bottom <= dock.top + 1 || box.right <= dock.left + 1);
    })"""
    assert page.evaluate(is_clear, selector), selector


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_on_a_phone_held_either_way_a_game_and_its_bonus_are_in_view_with_their_buttons(page, url):
    bonus = slots.Bonus()
    page.goto(f"{url}#token={bonus.player.token}")
    expect(page.locator(".games")).to_be_visible()
    sideways = {"width": 800, "height": 360}
    page.set_viewport_size(sideways)
    for slug, game in {
        "bingo": ".bingo > svg",
        "keno": ".numbers",
        "fruit-fiesta": ".machine",
        "gem-quarry": ".reel-window",
        "top-slot-wheel": ".wheel > figure > svg",
        "blackjack": ".blackjack-table",
        "mines": ".mines-board, .mines-cash-out",
        "plinko": ".plinko-board",
        "limbo": ".limbo-gauge, .limbo-terms",
    }.items():
        go_to(page, url, f"game/{slug}")
        expect_in_full_view(page, game)
        expect(page.locator(".main")).to_be_in_viewport(ratio=1)

    go_to(page, url, f"game/{slots.GAME}")
    for buttons in (".cases button", ".dock [role=status] button", ".dock [role=status] button"):
        for size in (SIZES["pt-BR"], sideways):
            page.set_viewport_size(size)
            expect(page.locator(buttons).last).to_be_in_viewport(ratio=1)
            expect_in_full_view(page, ".machine, .cases")
        page.locator(buttons).first.click()


@at_both_sizes
def test_the_other_pages(page, url, inspect, locale):
    player = vector_player()
    *_, round_id = play_rounds(player, 3)
    player.put("limits/stake/day", {"amount": 300})
    page.goto(url)
    inspect("the lobby, for a visitor")
    for path in ("sign-in", "practice/board-wheel"):
        go_to(page, url, path)
        inspect(path)
    page.goto(f"{url}#token={player.token}")
    expect(page.locator("#balance")).to_have_text({"pt-BR": "9.850 moedas", "en-US": "9,850 coins"}[locale])
    expect(page.locator(".notice form")).to_be_visible()
    inspect("the lobby")
    for path in ("history", "limits", "break", "account", "fairness", f"fairness/{round_id}", "game/none"):
        go_to(page, url, path)
        expect(page.locator("main > :nth-child(2)")).to_be_visible()
        inspect(path)
    go_to(page, url, "game/bingo")
    page.locator(".main").click()
    expect(page.locator(".dock .error")).to_contain_text({"pt-BR": "de 300 moedas", "en-US": "of 300 coins"}[locale])
    inspect("a refusal")
    page.locator(".title a").click()
    page.locator("header .button").click()
    expect(page.locator(".main")).to_be_visible()
    for slug in ("", *(f"{slug}/" for slug in [*ONE_OF_EACH_KIND, "board-wheel"])):
        page.goto(url.replace("/play/", f"/rules/{slug}"))
        expect(page.locator("main a").last).to_be_visible()
        inspect(f"rules of {slug.strip('/')}")


@pytest.mark.parametrize("accent", ["#0a1f5c", "#ffe14d"])
def test_a_brands_name_and_accent_and_a_sessions_locale(page, url, axe, accent):
    acme = Operator.of(server=url.removesuffix("/play/"), theme={"accent": accent})
    player = acme.player("SC", 123_456)
    page.goto(acme.launch(player.id, currency="SC", game="bingo", locale="pt-BR")["url"])
    expect(page.locator("#balance")).to_have_text("1.234,56 SC")
    expect(page).to_have_title("Bingo 75 · Acme")
    expect(page.locator(".main")).to_have_css("background-color", f"rgb{tuple(bytes.fromhex(accent[1:]))}")
    page.evaluate(axe)
    assert page.evaluate(_FAULTS) == []
    page.get_by_role("link", name="Regras").click()
    expect(page.locator("main")).to_contain_text("0,10 SC")
    page.locator("header .button").click()
    expect(page.locator("#balance")).to_have_text("1.234,56 SC")


@pytest.mark.parametrize("locale", ["pt-BR"])
def test_the_lobbys_first_load_is_under_150_kb_compressed(page, url):
    page.set_viewport_size({"width": 1280, "height": 3000})
    loaded = []
    page.on("response", lambda response: loaded.append(response))
    page.goto(url, wait_until="networkidle")  # which a slow browser can reach before it has drawn the lobby
    expect(page.locator(".games li")).to_have_count(games := len(list(installed().shipped())))
    page.wait_for_function(_CARDS_ARE_LOADED)
    assert sum(".svg" in response.url for response in loaded) > games
    compressed_bytes = sum(len(gzip.compress(response.body(), 1)) for response in loaded)  # at nginx's default level
    print(f"The lobby's first load is {compressed_bytes / 1000:.0f} KB.")
    assert compressed_bytes < 150_000


def test_reels_keep_one_pace_and_only_a_win_is_celebrated_in_silence(page, url):
    rules, wanted = slots.shipped(slots.GAME), {}
    for nonce in range(200):
        outcome = playing.play_out(rules, playing.start(rules, {"stake": 50}), Seeds("1" * 64, "pace", nonce))
        if not outcome.bonus:
            wanted.setdefault("won" if outcome.payout > 50 else "part" if 0 < outcome.payout < 50 else "lost", nonce)
            wanted |= {"nearly": nonce} if outcome.spin.scatters[:2] == (True, True) else {}
    assert len(wanted) == 4
    page.emulate_media(reduced_motion="no-preference")
    page.add_init_script("""
        const animate = Element.prototype.animate;
        Object.assign(window, { durations: [], AudioContext: null });
        Element.prototype.animate = function (frames, timing) {
            durations.push(timing.duration);
            return animate.call(this, frames, timing);
        };""")
    page.goto(f"{url}#/practice/{slots.GAME}?{urlencode({'server_seed': '1' * 64, 'client_seed': 'pace'})}")
    paces = []
    for result, nonce in [*wanted.items(), ("won", wanted["won"])]:
        page.emulate_media(reduced_motion="reduce" if len(paces) == 4 else "no-preference")
        page.get_by_label("Nonce").fill(str(nonce))
        with page.expect_response("**/api/v1/verify"):
            page.get_by_role("button", name="Play these seeds").click()
        expect(page.locator(".dock [role=status]")).to_contain_text(RESULT)
        assert result == "nearly" or page.locator(".celebrating").count() == (result == "won")
        paces.append(page.evaluate("durations.splice(0)"))
    first, *others, reduced = paces
    assert (len(first), sorted(set(first)), others, reduced) == (rules.document["reels"] + 1, first, [first] * 3, [])
    expect(page.get_by_role("button", name="Sound")).to_have_attribute("aria-pressed", "false")
