import re

import pytest
from playwright.sync_api import expect

from casino.core import clock
from casino.core.staff import Role
from games.rules.models import Simulation
from tests.support.browser import sign_in
from tests.support.play import command, play_all, play_rounds, vector_player
from tests.support.processes import eventually
from tests.support.slots import Bonus
from tests.support.tables import EVERY_SPOT, LiveTable, outcome_of
from tests.support.vectors import vector
from tests.support.workers import calculate_next
from verification.models import AuditRun

pytestmark = pytest.mark.slow


def test_an_auditor_finds_a_round_sees_its_card_and_replays_it(server, page):
    round_id = play_rounds(vector_player(), 5)[4]
    outcome = vector("bingo")["rounds"][2]["outcome"]
    sign_in(page, server, Role.AUDITOR)
    page.locator("#nav-sidebar").locator("[href$='/roundrow/']").first.click()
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


def test_an_operator_blocks_a_player(server, page, player):
    sign_in(page, server, Role.OPERATOR)
    page.goto(f"{server}/admin/players/player/{player.id}/")
    page.locator("form", has_text="Block player").get_by_label("Reason").fill("Asked for a break")
    page.get_by_role("button", name="Block player").click()
    expect(page.get_by_role("cell", name="Asked for a break")).to_be_visible()
    assert player.bet()["code"] == "player_blocked"


def test_the_api_reference_works_offline(server, page):
    page.goto(f"{server}/api/docs/")
    page.get_by_text("List games").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("Bingo 75")


def test_support_finds_an_interrupted_bonus_and_finishes_it(server, processes, page):
    bonus = Bonus()
    bonus.pick(1), bonus.spins(2), play_all()
    processes.worker()
    expected = bonus.outcome(1)
    round_page = f"{server}/admin/rounds/roundrow/{bonus.id}/"

    sign_in(page, server, Role.AUDITOR)
    page.goto(round_page)
    expect(page.get_by_role("button", name="Finish for the player")).to_have_count(0)
    token = next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "csrftoken")
    form = {"reason": "Not my role", "even_if_active": "on", "csrfmiddlewaretoken": token}
    refused = page.request.post(f"{round_page}finish/", form=form)
    assert (refused.status, "Your role does not allow this" in refused.text()) == (403, True)
    page.context.clear_cookies()

    sign_in(page, server, Role.SUPPORT)
    assert page.request.get(f"{round_page}finish/", params=form).status == 405
    assert bonus.round["status"] == "awaiting_spins"
    page.locator("#nav-sidebar").get_by_role("link", name="Open rounds").first.click()
    page.get_by_role("link", name=bonus.id[-12:]).click()
    expect(page.locator(".slots .spin")).to_have_count(3)
    finish = page.locator("form", has_text="Finish for the player")
    expect(finish).to_contain_text("active in the last five minutes")
    finish.get_by_label("Reason").fill("Lost their phone")
    finish.get_by_label("Finish anyway").check()
    finish.get_by_role("button").click()
    eventually(lambda: bonus.round["status"] == "settled")
    bonus.assert_paid_once(1)

    page.goto(round_page)
    spins = [expected["spin"], *expected["bonus"]["spins"]]
    expect(page.locator(".slots .spin")).to_have_count(len(spins))
    expect(page.locator(".slots .line")).to_have_count(sum(len(spin["line_wins"]) for spin in spins))
    expect(page.get_by_text("Lost their phone")).to_be_visible()


@pytest.mark.parametrize("spot", ["flip", "hunt", "drop", "big"])
def test_a_wheel_rounds_page_draws_the_stop_that_was_paid_and_its_bonus_game(server, page, player, spot):
    table = LiveTable(spot)
    round_id, outcome = table.bet(player)["id"], outcome_of(table.seeds, EVERY_SPOT)
    table.run_to("settled")
    sign_in(page, server, Role.AUDITOR)
    page.goto(f"{server}/admin/rounds/roundrow/{round_id}/")
    wheel = page.locator(".wheel figure").first
    expect(wheel.locator(".place")).to_have_count(26)
    pointer, wedge = wheel.locator(".pointer").bounding_box(), wheel.locator(".read path").bounding_box()
    assert wedge["x"] + wedge["width"] / 2 == pytest.approx(pointer["x"] + pointer["width"] / 2, abs=1)
    expect(wheel.locator(".place").nth(outcome["stops"][-1])).to_have_class("place read")
    expect(page.locator(".options li")).to_have_text(list(map(str, outcome["bonus"]["prizes"])))
    expect(page.locator(".options .chosen")).to_have_text(str(outcome["bonus"]["prize"]))


def test_one_operator_drafts_a_slot_and_another_approves_it_once_it_is_simulated(processes, page, monkeypatch):
    monkeypatch.setenv("CASINO_SIMULATED_ROUNDS", "20000")
    url = processes.web()
    sign_in(page, url, Role.OPERATOR)
    page.locator("#nav-sidebar").get_by_role("link", name="Rules workshop").first.click()
    page.get_by_role("link", name="golden-tiger").click()
    document = page.get_by_label("Rules document")
    live = document.input_value()
    document.fill(live.replace('"6": 195', '"6": 1'))
    page.get_by_role("button", name="Save and check").click()
    expect(page.get_by_text("symbols[8].pays.6: The lowest symbol's run of 6 must pay more")).to_be_visible()
    document.fill(live.replace('"6": 195', '"6": 190'))
    page.get_by_role("button", name="Save and check").click()
    expect(page.get_by_role("heading", name="Pricing")).to_be_visible()
    calculate_next()
    expect(page.get_by_role("row", name="symbols[8].pays.6 195 190")).to_be_visible()
    expect(page.get_by_text("another operator must approve it")).to_be_visible()
    draft = page.url

    page.context.clear_cookies()
    sign_in(page, url, Role.OPERATOR, "second")
    page.goto(draft)
    expect(page.get_by_role("heading", name="Simulating")).to_be_visible()
    processes.worker(["--only=audit"]), processes.start("beat")
    approval = page.locator("form", has_text="Approve and publish")
    expect(page.get_by_role("heading", name="Simulated over")).to_be_visible(timeout=60_000)
    expect(page.locator(".plot rect")).to_have_count(9)
    approval.get_by_label("Reason").fill("Checked the sheet")
    approval.get_by_role("button").click()
    expect(page.get_by_text("Published golden-tiger, version 2")).to_be_visible()
    page.goto(f"{url}/rules/golden-tiger/")
    expect(page.get_by_role("row", name="Bamboo")).to_contain_text("190")
    expect(page.locator(".line-diagrams svg")).to_have_count(50)


def test_a_finding_is_found_acknowledged_and_resolved(server, processes, page, superuser):
    round_id = play_rounds(vector_player(), 3)[2]
    command("checkpoint")
    Simulation.objects.all().delete()
    AuditRun.objects.create(started_at=clock.now(), finished_at=clock.now())
    superuser("UPDATE ledger_transfer SET amount = 999 WHERE round = %s AND kind = 'payout'", round_id)
    sign_in(page, server, Role.AUDITOR)
    page.get_by_role("link", name="Last full audit").click()
    page.get_by_role("button", name="Run a full audit").click()
    expect(page.get_by_text("Waiting for an audit worker")).to_be_visible()
    processes.worker([]), processes.start("beat")
    expect(page.get_by_role("button", name="Run a full audit")).to_be_visible(timeout=60_000)
    page.get_by_role("link", name="The books balance?").click()
    page.get_by_role("link", name="payout_mismatch").click()
    expect(page.locator("section", has_text="Expected").locator("code")).to_have_text("150")
    expect(page.locator("section", has_text="Recorded").locator("code")).to_have_text("999")
    for action, note, status in (("Acknowledge", "Looking", "Acknowledged"), ("Resolve", "A drill", "Resolved")):
        form = page.locator("form", has=page.get_by_role("button", name=action))
        form.get_by_label("Note").fill(note)
        form.get_by_role("button").click()
        expect(page.get_by_role("heading", name=f"{status}: payout_mismatch")).to_be_visible()
        expect(page.get_by_role("cell", name=note)).to_be_visible()


def test_no_column_of_a_par_sheet_is_clipped_on_a_laptop(server, page):
    page.set_viewport_size({"width": 1280, "height": 900})
    sign_in(page, server, Role.OPERATOR)
    for slug in ("jade-paths", "top-slot-wheel"):
        page.goto(f"{server}/admin/rules/game/{slug}/")
        expect(page.get_by_text("Cost per hour", exact=True)).to_be_visible()
        assert page.locator(".panel").evaluate_all("all => all.every((each) => each.scrollWidth <= each.clientWidth)")


def test_a_designer_tunes_a_machine_and_a_real_worker_prices_it(server, processes, page):
    Simulation.objects.all().delete()
    AuditRun.objects.create(started_at=clock.now(), finished_at=clock.now())
    processes.worker(["--only=audit"]), processes.start("beat")
    sign_in(page, server, Role.OPERATOR)
    page.goto(f"{server}/admin/rules/draft/new/?from=hanabi")
    page.get_by_role("button", name="Save and check").click()
    page.get_by_label("Return, in %").fill("92"), page.get_by_label("Hit rate, in %").fill("28")
    page.get_by_role("button", name="Tune").click()
    expect(page.locator("#tuning .panel")).to_be_in_viewport()
    page.get_by_role("button", name="Use these strips").click(timeout=60_000)
    expect(page.get_by_role("row", name=re.compile(r"^stake 95.9961% 9(1.99|2.00)"))).to_be_visible(timeout=60_000)
    expect(page.get_by_role("img", name="Win bands of a base spin")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PAR sheet").click()
    assert download.value.suggested_filename == "hanabi.xlsx"
