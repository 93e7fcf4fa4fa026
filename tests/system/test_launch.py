"""A founder's launch in a real browser: the brand's form, a variant, an import, and the lobby that players then see."""

import re

import pytest
from playwright.sync_api import expect

from casino.core import clock
from casino.integrations.brand_documents import document_of
from casino.integrations.uploads import approvals
from casino.players.models import Brand, Player
from casino.players.password_links import make_code
from games.rules.queries import published
from tests.api.test_stakes_by_currency import GC, SC
from tests.integrations.test_player_import import PLAYERS
from tests.support.api import new_player
from tests.support.brands import Operator, apply_brand
from tests.support.browser import RESULT, lose_answer, sign_in
from tests.support.pictures import data_url, picture
from tests.support.play import publish_bingo
from tests.support.workers import calculate_next

pytestmark = pytest.mark.slow


def test_a_brand_is_made_in_the_form_and_saving_it_again_changes_nothing(server, page):
    sign_in(page, server, "operator")
    page.goto(f"{server}/admin/players/brand/_new/")
    typed = {"Name": "Acme", "Currency 1: code": "SC", "Currency 1: decimals": "2", "Name of category 1": "Numbers"}
    for label, text in (typed | {"Currency 1: lowest stake": "0.11", "Currency 1: highest stake": "0.12"}).items():
        page.get_by_label(label, exact=True).fill(text)
    page.locator("[name=slug]").fill("acme"), page.get_by_label("Reason").fill("Launch")
    page.get_by_label("Offer every game").uncheck()
    for slug in ("bingo", "hanabi", "keno"):
        page.get_by_label("Add a game: The games").select_option(slug)
    page.get_by_label("Move up: keno").click(), page.get_by_label("Remove: hanabi").click()
    page.get_by_label("Move down: bingo").click()
    page.get_by_label("Add a game: Games of category 1").select_option("bingo")
    page.get_by_role("button", name="Create brand").click()
    expect(page.get_by_text("Currency SC: The game bingo takes stakes in steps of 0.10 SC")).to_be_visible()
    expect(page.locator(".game-list").first.locator("span")).to_have_text(["keno", "bingo"])
    (
        page.get_by_label("Currency 1: lowest stake").fill("0.10"),
        page.get_by_label("Currency 1: highest stake").fill("50"),
    )
    page.locator("[name=logo]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": picture()})
    page.get_by_role("button", name="Create brand").dblclick()
    expect(page.get_by_text("Acme is saved.")).to_be_visible()
    saved = document_of(Brand.objects.get(slug="acme"))
    assert (saved["currencies"], saved["games"]) == ([SC], ["keno", "bingo"])
    assert (saved["categories"], saved["theme"]) == (
        [{"name": "Numbers", "games": ["bingo"]}],
        {"logo": data_url(picture())},
    )
    games = [{"slug": "keno", "stake": {"GC": {"min": 10, "max": 10**9}}}, "bingo"]
    origins = ["https://a.example", "https://b.example"]
    saved = document_of(
        apply_brand(**saved | {"currencies": [SC, GC], "games": games, "origins": origins, "bonus_buy": False})
    )
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Reason").fill("Nothing"), page.get_by_role("button", name="Save brand").click()
    expect(page.get_by_text("Acme is saved.")).to_be_visible()
    assert document_of(Brand.objects.get(slug="acme")) == saved


def test_a_variant_is_drafted_in_one_step_and_an_import_shows_its_progress(server, page):
    apply_brand()
    sign_in(page, server, "operator", "first")
    page.goto(f"{server}/admin/rules/draft/")
    page.get_by_label("Reel machine").select_option("harbour-lights"), page.get_by_label("Return, in %").fill("94")
    page.get_by_label("Name, if").fill("Harbour Nights"), page.get_by_role("button", name="Make a tuned draft").click()
    expect(page.get_by_role("heading", name="Tuning harbour-lights-94")).to_be_visible()
    draft = page.url
    while calculate_next():  # the tuning, and the prices of the text before and after it
        pass
    expect(page.get_by_text("A new variant of harbour-lights")).to_be_visible()
    page.goto(f"{server}/admin/players/brand/acme/")
    page.get_by_role("link", name="Import players").click()
    page.locator("[name=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": PLAYERS.encode()})
    page.get_by_label("Reason").fill("Launch"), page.get_by_role("button", name="Check and preview").dblclick()
    expect(page.get_by_text("This is a preview")).to_be_visible()
    page.context.clear_cookies(), sign_in(page, server, "operator", "second")
    page.get_by_role("link", name="Import of 3 players").click()
    page.get_by_label("Reason").first.fill("Checked"), page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert approvals.apply_next_batch(clock.now())
    expect(page.get_by_role("heading", name="Done")).to_be_visible()
    page.goto(draft)
    page.get_by_label("Reason").first.fill("Checked"), page.get_by_role("button", name="Approve and publish").click()
    expect(page.get_by_text("Published harbour-lights-94")).to_be_visible()
    variant = published("harbour-lights-94")
    assert (variant.variant_of, variant.ruleset.name, Player.objects.count()) == ("harbour-lights", "Harbour Nights", 3)
    assert float(variant.ruleset.sheet.bets[0].net_return) == pytest.approx(0.94, abs=0.001)


def test_the_lobby_has_the_brands_order_categories_search_logo_and_stakes(url, server, page):
    publish_bingo(slug="bingo-90", name="Bingo Café", variant_of="bingo")
    categories, theme = [{"name": "Numbers", "games": ["bingo-90", "keno"]}], {"logo": data_url(picture())}
    acme = Operator.of(
        server=server, currencies=[GC, SC], games=["keno", "hanabi", "bingo-90"], categories=categories, theme=theme
    )
    player = acme.player(funds=2_000_000)
    page.goto(acme.launch(player.id)["url"])
    names = page.locator(".games h2")
    expect(names).to_have_text(["Keno", re.compile("Hanabi"), "Bingo Café"])
    expect(page.locator("header .logo")).to_have_js_property("naturalWidth", 120)
    page.get_by_role("button", name="Numbers").click()
    expect(names).to_have_text(["Bingo Café", "Keno"])
    page.get_by_label("Search the games").fill("poker")
    expect(page.get_by_text("No game here has that name.")).to_be_visible()
    page.get_by_label("Search the games").fill("CAFE")
    expect(page.locator(".games li[data-game=bingo]")).to_contain_text("Stakes of 100 to 1,000,000")
    page.get_by_label("Play: Bingo Café").click()
    expect(page.get_by_label("Stake").locator("option").first).to_have_text("100")
    page.get_by_label("Stake").select_option("1000000"), page.locator("button.main").click()
    expect(page.locator(".dock [role=status]")).to_contain_text(RESULT)
    assert player.get("rounds")["results"][0]["stake"] == 1_000_000


def test_a_player_chooses_a_password_by_a_link_and_excludes_themselves_for_good(url, page):
    player = new_player("ana")
    code = make_code(player=Player.objects.get(id=player.id), staff="tests", reason="Forgot", now=clock.now())
    page.route("**/sessions/reset", lose_answer, times=1)
    for outcome in ("It is changed", "This link has been used"):
        page.goto(f"{url}#/new-password/{code}")
        page.get_by_label("Password, of 8").fill("a newer password"), page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    page.goto(f"{url}#/break")
    page.get_by_label("For how long").select_option("permanent"), page.get_by_label("I know that").check()
    page.get_by_role("button", name="Start my break").click()
    expect(page.get_by_text("You have excluded yourself from play permanently.")).to_be_visible()
