"""In a real browser, staff approve only what they saw, and lose nothing that they typed."""

import json
from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from casino.core import clock
from casino.core.staff import Role, appoint
from casino.players.house import change_house_settings
from casino.players.models import Brand, Note
from games.rules import drafts
from games.rules.queries import published
from games.tables.operations import set_open
from tests.support.api import ADULT, Caller, new_player
from tests.support.brands import apply_brand
from tests.support.browser import sign_in
from tests.support.play import play_rounds
from tests.support.slots import GENEROUS, Bonus
from tests.support.vectors import bingo_rules
from tests.support.workers import calculate_next

pytestmark = pytest.mark.slow


def test_a_statement_is_uploaded_and_compared(page, server):
    apply_brand(wallet={"url": "http://127.0.0.1:9/wallet"})
    sign_in(page, server, "auditor")
    page.get_by_role("link", name="Owed to wallets").click()
    page.get_by_role("link", name="Reconcile a statement").click()
    statement = f"transaction_uuid;amount\n{uuid4()};5".encode()
    page.get_by_label("Statement").first.set_input_files({"name": "s.csv", "mimeType": "text/csv", "buffer": statement})
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("We sent this brand no such transaction.")).to_be_visible()


def colleague_saves(document, draft=None):
    over = {"draft_id": draft.id, "revision": draft.revision} if draft else {"draft_id": None}
    saved = drafts.save(text=json.dumps(document), staff="colleague", now=clock.now(), **over)
    calculate_next()
    return saved


def test_a_revision_saved_during_pricing_never_gets_the_old_pages_approve_button(server, page):
    draft = drafts.save(draft_id=None, text=json.dumps(GENEROUS), staff="colleague", now=clock.now())
    sign_in(page, server, Role.OPERATOR)
    page.goto(f"{server}/admin/rules/draft/{draft.id}/")
    expect(page.get_by_role("heading", name="Pricing")).to_be_visible()
    colleague_saves(GENEROUS | {"name": "Never seen"}, draft)
    expect(page.get_by_text("has changed since you opened this page")).to_be_visible()
    expect(page.get_by_role("button", name="Approve and publish")).to_have_count(0)
    page.get_by_role("link", name="Look at it again").click()
    assert "Never seen" in page.get_by_label("Rules document").input_value()
    expect(page.get_by_role("button", name="Approve and publish")).to_be_visible()


def test_unsaved_edits_outlast_other_forms_and_stop_an_approval(server, page):
    draft = colleague_saves(bingo_rules(name="Saved"))
    sign_in(page, server, Role.OPERATOR)
    page.goto(f"{server}/admin/rules/draft/{draft.id}/")
    document, mine = page.get_by_label("Rules document"), json.dumps(bingo_rules(name="Mine"))
    document.fill(mine)
    page.get_by_role("button", name="Work out the cost").click()
    expect(page.get_by_text("it may not have been saved")).to_be_visible()
    approval = page.locator("form", has_text="Approve and publish")
    approval.get_by_label("Reason").fill("Agreed"), approval.get_by_role("button").click()
    expect(page.locator("textarea:invalid")).to_have_value(mine)
    assert published("bingo").number == 1

    colleague_saves(bingo_rules(name="Theirs"), draft)
    page.reload()
    page.get_by_role("button", name="Save and check").click()
    expect(page.get_by_role("row", name='name "Theirs" "Mine"')).to_be_visible()
    page.get_by_label("Replace revision 2 with my text").check()
    page.get_by_role("button", name="Save and check").click()
    expect(page.get_by_role("heading", name="Pricing")).to_be_visible()
    calculate_next()
    expect(page.get_by_text("another operator must approve it")).to_be_visible()
    expect(document).to_have_value(mine)
    expect(page.get_by_text("it may not have been saved")).to_have_count(0)


def test_a_note_outlasts_the_end_of_the_session(server, page, player):
    sign_in(page, server, Role.SUPPORT)
    page.goto(f"{server}/admin/players/player/{player.id}/")
    page.get_by_label("New note").fill(note := "a\n" * 999 + "a")
    password = appoint(name="support", role=Role.SUPPORT, by="tests", now=clock.now())
    Session.objects.all().delete()
    page.get_by_role("button", name="Add note").click()
    page.fill("[name=username]", "support"), page.fill("[name=password]", password), page.keyboard.press("Enter")
    expect(page.get_by_label("New note")).to_have_value(note)
    page.get_by_role("button", name="Add note").click()
    expect(page.get_by_text("The note is saved")).to_be_visible()
    expect(page.get_by_label("New note")).to_have_value("")
    assert Note.objects.get().text == note


def test_the_queue_keeps_its_selection_and_reason_when_a_round_is_left_alone(server, page):
    Bonus(), Bonus()
    sign_in(page, server, Role.SUPPORT)
    page.goto(f"{server}/admin/rounds/openround/")
    page.locator("[name=rounds]").last.check(), page.get_by_label("Reason").fill("Outage")
    page.get_by_label("Reason").press("Enter")
    expect(page.get_by_text("1 round was left alone")).to_be_visible()
    expect(page.get_by_label("Reason")).to_have_value("Outage")
    assert [box.is_checked() for box in page.locator("[name=rounds]").all()] == [False, True]


def test_a_refused_setting_shows_what_a_colleague_saved(server, page):
    sign_in(page, server, Role.OPERATOR)
    page.goto(f"{server}/admin/players/housesettings/1/")
    form = page.locator("form", has_text="Welcome coins")
    form.get_by_label("Welcome coins").fill("500"), form.get_by_label("Reason").fill("Thrift")
    change_house_settings(changes={"welcome_coins": 2000}, staff="colleague", reason="Sale", now=clock.now())
    form.get_by_role("button").click()
    expect(page.get_by_text("It is now 2000.")).to_be_visible()
    expect(form.get_by_role("spinbutton", name="Welcome coins")).to_have_value("500")
    form.get_by_label("Send my version anyway").check()
    form.get_by_role("button").click()
    expect(page.get_by_text("The settings are saved.")).to_be_visible()


def test_a_brands_edit_that_is_restored_after_a_reload_cannot_undo_a_colleagues_unseen(server, page):
    apply_brand()
    sign_in(page, server, Role.OPERATOR)
    page.goto(f"{server}/admin/players/brand/acme/save/")
    form = page.locator("form", has_text="Save brand")
    form.get_by_label("Name", exact=True).fill("Mine")
    apply_brand(origins=["https://theirs.example"])
    page.reload()
    form.get_by_label("Reason").fill("Renamed")
    page.reload()
    expect(form.get_by_text("Since you typed, there has been a change to: origins.")).to_be_visible()
    form.evaluate("form => form.submit()")  # This skips the browser's own demand for the tick.
    expect(page.get_by_text("Since you opened the page, there has been a change to: origins.")).to_be_visible()
    assert Brand.objects.get(slug="acme").origins == ["https://theirs.example"]
    form.get_by_label("Send my version anyway").check()
    form.get_by_role("button", name="Save brand").click()
    expect(page.get_by_text("Mine is saved.")).to_be_visible()
    assert Brand.objects.get(slug="acme").origins == ["https://theirs.example"]


def test_no_list_runs_off_the_page(server, page, operator):
    player = new_player("w" * 40)
    play_rounds(player, 1), Bonus()
    set_open(slug="money-wheel", is_open=False, staff="tests", reason="Repairs", now=clock.now())
    long_named = operator.post("operator/players", {"external_id": "W" * 255, "date_of_birth": ADULT})["id"]
    operator.post(f"operator/players/{long_named}/credits", {"amount": 1000, "reason": "Gift"})
    Caller(operator.post(f"operator/players/{long_named}/sessions")["token"]).bet()
    apply_brand(webhook={"url": f"http://127.0.0.1:9/{'w' * 300}"})
    operator.post(f"operator/players/{player.id}/credits", {"amount": 10**12, "reason": "w" * 200})
    change_house_settings(changes={"daily_coins": 1}, staff="tests", reason="w" * 200, now=clock.now())
    sign_in(page, server, Role.OPERATOR)
    lists = ["core/stafflogentry", "ledger/transfer", "rounds/roundrow", "rounds/openround", "players/player"]
    for path in [
        *lists,
        f"players/player/{long_named}",
        "players/brand/acme",
        "players/housesettings",
        "",
        f"players/player/{player.id}",
        "verification/playerday/staff-log",
        "rules/rulesversion",
    ]:
        page.goto(f"{server}/admin/{path}/".replace("admin//", "admin/"))
        edges = page.locator("#content table").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().right)"
        )
        assert max(edges) <= page.viewport_size["width"] - 16, path
