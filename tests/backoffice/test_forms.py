"""What every form that changes something shares."""

import json
import re
from functools import partial
from pathlib import Path

import pytest
from django.test import Client

from casino import backoffice
from casino.backoffice import actions
from casino.players.models import Adjustment, Note, OperatorKey
from games.rules.models import Draft
from tests.backoffice.test_admin import signed_in
from tests.support.play import at_once
from tests.support.vectors import bingo_rules

FORMS = {
    Note: ("players/player/{}/note/", {"note": "Phoned"}),
    Adjustment: ("players/player/{}/adjust/", {"amount": 5, "reason": "Gift"}),
    OperatorKey: ("players/operatorkey/new/", {"name": "crm", "reason": "New"}),
    Draft: ("rules/draft/new/", {"text": json.dumps(bingo_rules()), "revision": 0}),
}


@pytest.fixture
def boss(casino):
    return signed_in("operator")


def sender(client, player, model):
    path, values = FORMS[model]
    return lambda key: client.post(f"/admin/{path.format(player.id)}", values | {"key": key})


@pytest.mark.parametrize("model", FORMS)
def test_a_form_acts_once_however_it_is_sent_again(room_for_races, boss, player, model):
    send = sender(boss, player, model)
    at_once(*[partial(send, "one page")] * 3), send("one page")
    assert model.objects.count() == 1
    send("the next page")
    assert model.objects.count() == 2


def test_without_the_guard_it_acts_twice(boss, player, monkeypatch):
    monkeypatch.setattr(actions, "_is_first_sending", lambda _: True)
    send = sender(boss, player, Note)
    send("one page"), send("one page")
    assert Note.objects.count() == 2


def test_a_refused_form_can_be_sent_again_once_it_is_right(boss, player):
    url, form = f"/admin/players/player/{player.id}/erase/", {"reason": "Asked", "sure": "on", "key": "k"}
    assert "Close the account first" in boss.post(url, form, follow=True).text
    boss.post(f"/admin/players/player/{player.id}/close/", form)
    assert "details are erased" in boss.post(url, form, follow=True).text


def test_every_form_that_posts_has_a_key():
    signing_in = {"sign_in.html", "second_factor.html"}
    templates = [each for each in Path(backoffice.__file__).parent.rglob("*.html") if each.name not in signing_in]
    forms = [form for each in templates for form in re.findall(r'method="post".*?</form>', each.read_text(), re.S)]
    assert len(forms) > 8
    assert [form for form in forms if "{% form_key %}" not in form] == []


def test_a_line_break_counts_as_one_character(boss, player):
    boss.post(f"/admin/players/player/{player.id}/note/", {"note": "a\r\n" * 999 + "a"})
    assert Note.objects.get().text == "a\n" * 999 + "a"


def test_settings_that_a_colleague_has_changed_are_not_overwritten_unseen(boss):
    page = "/admin/players/housesettings/1/"
    form = {"reason": "Sale", "welcome_coins": 1, "daily_coins": 1, "seen": boss.get(page).context["seen"]}
    assert "are saved" in boss.post(f"{page}save/", form, follow=True).text
    refused = boss.post(f"{page}save/", form | {"daily_coins": 2}, follow=True)
    assert ("A colleague has changed these" in refused.text, refused.context["house"].daily_coins) == (True, 1)


def test_a_malformed_referer_is_no_error(boss):
    sent = [send("/admin/", headers={"Referer": "http://[x"}) for send in (boss.get, Client().post)]
    assert [each.status_code for each in sent] == [200, 302]
