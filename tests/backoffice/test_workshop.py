import json
from html import escape

import pytest
from django.test import Client

from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.core.staff import Role, appoint
from games.rules import drafts, stored_simulations
from games.rules.models import Calculation, Draft, Game, Simulation
from games.rules.operations import publish_checked
from games.rules.queries import published
from games.rules.text import as_text
from games.sdk import ruleset
from games.sdk.ruleset import InvalidRules
from games.sdk.simulation import simulate
from tests.support.play import publish_bingo
from tests.support.slots import GENEROUS, publish_rules, shipped_document
from tests.support.vectors import bingo_rules
from tests.support.workers import calculate_next, simulate_next
from verification import caps
from verification.models import FindingRow

NEW = "/admin/rules/draft/new/"
# One spin in 343 wins 250 stakes, and is paid 100.
CAPPED = GENEROUS | {
    "slug": "capped",
    "symbols": [{"id": "a", "weight": 1, "pays": {"3": 250}}]
    + [{"id": name, "weight": 2, "pays": {"3": 1}} for name in "bcdefg"],
    "bonus_reel": {"scatter": 1, "blank": 9},
}


def operator(name):
    client, password = Client(), appoint(name=name, role=Role.OPERATOR, by="tests", now=clock.now())
    client.post("/admin/login/", {"username": name, "password": password})
    return client


@pytest.fixture
def staff(casino, settings):
    Simulation.objects.all().delete()
    settings.SIMULATED_ROUNDS = 5000
    return operator("first"), operator("second")


def save(client, document, url=NEW, revision=0):
    text = document if isinstance(document, str) else json.dumps(document)
    page = client.post(url, {"text": text, "revision": revision}, follow=True)
    return client.get(page.request["PATH_INFO"]) if calculate_next() else page


def approve(client, revision=1, live_version=1):
    form = {"reason": "Agreed", "revision": revision, "live_version": live_version}
    return client.post(f"/admin/rules/draft/{Draft.objects.latest('id').id}/approve/", form, follow=True).text


def run_simulations():
    while simulate_next():
        pass
    caps.judge(clock.now())


def test_every_game_is_offered_as_text_that_reads_back_the_same(casino):
    for rules in (published(slug).ruleset for slug in Game.objects.values_list("slug", flat=True)):
        assert json.loads(as_text(rules)) == rules.document


def test_a_draft_shows_its_changes_and_needs_a_second_operator(staff):
    first, second = staff
    page = save(first, "\ufeff" + json.dumps(bingo_rules(pay100=[0, 140, 400, 1200, 3000, 10000, 20000])))
    assert page.context["changes"] == [("pay100[1]", "150", "140"), ("pay100[7]", "50000", "(nothing)")]
    [(_, live, draft, points)] = page.context["compared"]
    assert (live, float(draft[:-1]), float(points.replace("−", "-"))) == (
        "96.6623%",
        pytest.approx(96.6623 - 2.86 - 0.19, abs=0.01),
        pytest.approx(-3.05, abs=0.01),
    )
    assert "another operator must approve" in approve(first)
    assert "Published bingo, version 2" in approve(second)
    assert "already been published" in approve(second, live_version=2)
    assert StaffLogEntry.objects.filter(action="Published rules", staff="second", reason="Agreed").count() == 1


def test_a_one_person_shop_can_skip_the_second(staff, settings):
    settings.SECOND_APPROVAL = False
    save(staff[0], bingo_rules(slug="mine"))
    assert "Published mine, version 1" in approve(staff[0], live_version=0)


def test_nobody_approves_what_they_edited_or_did_not_see(staff):
    first, second = staff
    edit = f"{save(first, bingo_rules(name='A')).request['PATH_INFO']}edit/"
    save(first, bingo_rules(name="B"), edit, revision=1)
    assert "changed since you looked" in approve(second, revision=1)
    publish_bingo(name="Meanwhile")
    assert "Another version has been published" in approve(second, revision=2)
    save(second, bingo_rules(name="C"), edit, revision=2)
    assert "another operator must approve" in approve(second, revision=3, live_version=2)
    assert published("bingo").number == 2


def test_a_colleagues_edit_is_shown_and_replaced_only_on_purpose(staff):
    first, second = staff
    edit = f"{save(first, bingo_rules(name='A')).request['PATH_INFO']}edit/"
    save(first, bingo_rules(name="Theirs"), edit, revision=1)
    mine = json.dumps(bingo_rules(name="Mine"))
    page = save(second, mine, edit, revision=1)
    assert (page.context["text"], page.context["changes"]) == (mine, [("name", '"Theirs"', '"Mine"')])
    save(second, mine, edit, revision=page.context["revision"])
    assert "Theirs" in Draft.objects.get().text
    second.post(edit, {"text": mine, "revision": 1, "replaces": 2})
    assert Draft.objects.get().text == mine


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("</textarea><b>{", "It is not JSON"),
        (bingo_rules(balls=60), "It must return under 100%"),
        (bingo_rules(slug="golden-tiger"), "a game keeps its kind"),
    ],
)
def test_a_draft_with_problems_is_kept_and_cannot_be_approved(staff, text, problem):
    page = save(staff[0], text).text
    assert (problem in page, escape(Draft.objects.get().text) in page) == (True, True)
    assert "It has problems" in approve(staff[1])


def test_a_slots_simulation_is_seeded_by_its_hash_and_kept_and_approval_does_not_wait_for_it(staff):
    assert "Waiting for an audit worker" in save(staff[0], GENEROUS).text
    assert "Published generous, version 1" in approve(staff[1], live_version=0)
    run_simulations()
    rules = published("generous").ruleset
    assert stored_simulations.result(rules.hash) == simulate(rules, range(5000))
    assert not FindingRow.objects.exists()


def test_the_workshop_and_the_command_line_refuse_the_same_cap_in_the_same_words(staff):
    [problem] = save(staff[0], CAPPED).context["review"].problems
    assert "after its cap. It must return at least 75%" in problem
    assert "It has problems" in approve(staff[1], live_version=0)
    with pytest.raises(InvalidRules) as refused:
        publish_rules(CAPPED)
    assert (str(refused.value), Game.objects.filter(slug="capped").exists()) == (problem, False)


def test_a_version_that_was_published_with_too_low_a_cap_still_plays_and_raises_a_finding(staff):
    publish_checked(rules=ruleset.read(CAPPED), staff="tests", now=clock.now()), run_simulations()
    assert FindingRow.objects.values_list("code", "expected").get() == ("return_too_low", "at least 75%")
    assert published("capped").enabled


def test_the_approver_sees_what_a_lower_cap_costs(staff):
    spin, bought = save(staff[0], shipped_document("jade-paths") | {"max_win": 80}).context["compared"]
    assert [row[3][:2] for row in (spin, bought)] == ["−4", "−1"]
    assert (spin[1], spin[2][:3]) == ("95.9981%", "91.")


def test_a_draft_is_not_approved_under_75_percent_after_its_cap_or_on_a_stale_price(staff):
    def blockers(max_win):
        save(staff[0], shipped_document("jade-paths") | {"max_win": max_win})
        draft = Draft.objects.latest("id")
        return drafts.blockers(draft, drafts.review(draft.text), "another")

    assert (blockers(60), blockers(80)) == (["It has problems."], [])
    Calculation.objects.update(code_hash="of other code")
    assert "priced by other code" in blockers(80)[0]


def test_a_discarded_draft_is_no_longer_simulated(staff):
    url = save(staff[0], GENEROUS).request["PATH_INFO"]
    staff[0].post(f"{url}discard/", {"reason": "No", "revision": 1})
    assert (Draft.objects.get().status, simulate_next()) == ("discarded", False)
