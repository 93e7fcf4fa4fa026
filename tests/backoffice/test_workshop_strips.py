"""The workshop's pricing, strips and tuner."""

import io
import json
import re
import subprocess
from datetime import timedelta
from html import unescape

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from casino.core import clock
from games.rules import drafts
from games.rules.models import Calculation, Draft, RulesVersion
from games.rules.queries import published
from tests.backoffice.test_workshop import NEW, approve, save, staff  # noqa: F401
from tests.support.plugins import engine_changed, raising
from tests.support.reels import as_columns, machine
from tests.support.slots import shipped_document
from tests.support.workers import calculate_next

MINE = shipped_document("hanabi") | {"slug": "mine"}


@pytest.fixture
def designer(staff):  # noqa: F811
    """This process stands for a web process, so it may neither price nor tune."""
    with engine_changed("reels", sheet=raising):
        yield staff[0]


def act(client, name, **form):
    draft = Draft.objects.get()
    return client.post(f"/admin/rules/draft/{draft.id}/{name}/", {"revision": draft.revision, **form}, follow=True)


def test_a_draft_waits_for_its_price_and_then_has_charts_and_a_workbook(designer, staff):  # noqa: F811
    page = designer.post(NEW, {"text": json.dumps(MINE), "revision": 0}, follow=True)
    assert ("working out its figures" in page.text, "not been priced" in approve(staff[1], 1, 0)) == (True, True)
    assert (calculate_next(), calculate_next()) == (True, False)
    page = designer.get(page.request["PATH_INFO"])
    assert [chart["title"] for chart in page.context["charts"]] == ["Win bands of a base spin, in stakes"]
    book = openpyxl.load_workbook(io.BytesIO(designer.get(page.context["workbook"]).getvalue()))
    assert book["Base strips"]["B2"].value == MINE["strips"][0][0]
    assert "Published mine, version 1" in approve(staff[1], 1, 0)


def test_a_workbook_link_never_gives_another_revision_than_its_page_showed(designer):
    page = save(designer, MINE)
    [link] = re.findall(r'href="([^"]*/workbook/[^"]*)"', page.text)
    assert designer.get(unescape(link))["Content-Type"].endswith("spreadsheetml.sheet")
    save(designer, MINE | {"max_win": 900}, f"{page.request['PATH_INFO']}edit/", 1)
    answer = designer.get(unescape(link), follow=True)
    assert ("nothing was downloaded" in answer.text, answer.context["revision"]) == (True, 2)


def test_tuning_leads_to_its_progress(designer):
    save(designer, MINE)
    page = act(designer, "tune", rtp="94", hit_rate="", seed=0)
    [(address, _)] = page.redirect_chain
    assert address.endswith("#tuner")
    assert 'aria-label="Tuning"' in page.text.partition('id="tuner"')[2]


def test_a_machine_that_pays_too_much_shows_its_sheet_and_is_tuned(designer, staff):  # noqa: F811
    page = save(designer, MINE | {"wild": {"symbol": "rocket", "multiplier": 4}})
    assert ("It must return under 100%" in page.text, "Top awards" in page.text) == (True, True)
    assert "with problems" in designer.get("/admin/rules/draft/").text
    assert "Waiting for an audit worker" in act(designer, "tune", rtp="94", hit_rate="25", seed=0).text
    overtaken = Draft.objects.get().tuning_id
    act(designer, "tune", rtp="95", hit_rate="", seed=0), calculate_next()
    assert "tuned again since you looked" in act(designer, "take-tuned", tuning=overtaken).text
    act(designer, "take-tuned", tuning=Draft.objects.get().tuning_id), calculate_next()
    assert "Published mine, version 1" in approve(staff[1], 2, 0)
    assert published("mine").ruleset.sheet.bets[0].rtp == pytest.approx(0.95, abs=0.0002)
    assert Calculation.objects.count() == RulesVersion.objects.count()


def test_strips_are_pasted_or_uploaded_into_a_draft_that_has_none(designer):
    save(designer, machine(strips=[], name="\ud800"))
    assert (
        "Row 2, column 1: the rules have no symbol" in act(designer, "strips", which="base", pasted="b a a\nz a a").text
    )
    assert "Either paste the columns" in act(designer, "strips", which="base").text
    act(designer, "strips", which="base", pasted=as_columns(machine()["strips"]).replace("\n", "\r\n"))
    act(
        designer,
        "strips",
        which="free",
        file=SimpleUploadedFile("s.csv", as_columns(machine()["strips"], ";").encode()),
    )
    free_spins = machine()["free_spins"] | {"strips": machine()["strips"]}
    assert json.loads(Draft.objects.get().text) == machine(free_spins=free_spins, name="\ud800")


def test_a_problem_that_only_pricing_finds_has_its_place(designer):
    page = save(designer, machine("cascade", strips=[["a"]] * 5))
    assert page.context["review"].problems[0].startswith("strips: A spin may have 50 steps")


class DeadAtOnce(subprocess.Popen):
    def __init__(self, _command, **options):
        super().__init__(["false"], **options)
        self.wait()


def test_a_dead_workers_calculation_is_taken_over_and_a_failed_one_can_be_asked_for_again(designer, monkeypatch):
    draft = drafts.save(draft_id=None, text=json.dumps(MINE), staff="tests", now=clock.now())
    asked = Calculation.objects.filter(key=draft.rules_hash)
    asked.update(leased_until=clock.now() + timedelta(seconds=10))
    assert not calculate_next()
    asked.update(leased_until=clock.now())
    with monkeypatch.context() as patched:
        patched.setattr(subprocess, "Popen", DeadAtOnce)
        assert calculate_next()
    assert "Its calculation was stopped" in drafts.review(draft.text).problems[0]
    assert save(designer, draft.text, f"/admin/rules/draft/{draft.id}/edit/", 1).context["review"].rules
