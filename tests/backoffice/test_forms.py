"""What every form that changes something shares."""

import re
from pathlib import Path

import pytest
from django.test import Client

from casino import backoffice
from casino.players.models import Note
from tests.backoffice.test_admin import signed_in


@pytest.fixture
def boss(casino):
    return signed_in("operator")


def test_every_form_that_posts_keeps_its_text():
    signing_in = {"sign_in.html", "second_factor.html"}  # whose passwords must not be kept in the browser
    templates = [each for each in Path(backoffice.__file__).parent.rglob("*.html") if each.name not in signing_in]
    forms = [form for each in templates for form in re.findall(r'method="post".*?</form>', each.read_text(), re.S)]
    assert len(forms) > 8
    assert [form for form in forms if "{% form_key " not in form] == []


def test_a_line_break_counts_as_one_character(boss, player):
    boss.post(f"/admin/players/player/{player.id}/note/", {"note": "a\r\n" * 999 + "a"})
    assert Note.objects.get().text == "a\n" * 999 + "a"


def test_a_malformed_referer_is_no_error(boss):
    sent = [send("/admin/", headers={"Referer": "http://[x"}) for send in (boss.get, Client().post)]
    assert [each.status_code for each in sent] == [200, 302]
