"""A form acts once however it is sent again, and a repeat gets the first answer."""

import json
import re
from copy import deepcopy
from datetime import timedelta
from functools import partial

import pytest
from django.db.models import F
from django.test import Client

from casino.backoffice import player_actions, submissions
from casino.backoffice.models import Submission
from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.core.refusals import Busy
from casino.core.staff import Role, appoint
from casino.players.models import Adjustment, Note, OperatorKey
from games.rules.models import Draft
from tests.backoffice.test_admin import signed_in
from tests.backoffice.test_controls import secret_in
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


def send(client, player, model, key="one page"):
    path, values = FORMS[model]
    return client.post(f"/admin/{path.format(player.id)}", values | {"key": key}, follow=True)


def let_time_pass(**amount):
    Submission.objects.update(expires_at=F("expires_at") - timedelta(**amount))


def form_on(client, path):
    """Return a function that sends the page's form with its CSRF token, as a browser does."""
    token = re.search(r'name="csrfmiddlewaretoken" value="([^"]+)"', client.get(path).text)[1]
    return lambda sender, **values: sender.post(path, values | {"csrfmiddlewaretoken": token})


def with_cookies_of(client):
    """Return the same browser as it is now, which never gets the answers that the original goes on to get."""
    twin = Client(enforce_csrf_checks=True)
    twin.cookies = deepcopy(client.cookies)
    return twin


def is_signed_in(client):
    return client.get("/admin/players/player/").status_code == 200


@pytest.mark.parametrize("model", FORMS)
def test_a_form_acts_once_however_it_is_sent_again(room_for_races, boss, player, model):
    answers = at_once(*[partial(send, boss, player, model)] * 3)
    assert [answer.status_code for answer in answers] == [200] * 3
    send(boss, player, model)
    let_time_pass(days=400)
    assert "had already been sent" in send(boss, player, model).text
    assert model.objects.count() == 1
    send(boss, player, model, "the next page")
    assert model.objects.count() == 2


def test_without_the_guard_it_acts_twice(boss, player, monkeypatch):
    monkeypatch.setattr(submissions, "_identify", lambda _: None)
    send(boss, player, Note), send(boss, player, Note)
    assert Note.objects.count() == 2


def test_a_repeat_is_told_both_what_was_done_and_that_it_was_not_done_again(boss, player):
    assert "had already been sent" not in send(boss, player, Note).text
    repeat = send(boss, player, Note).text
    assert "The note is saved." in repeat
    assert "had already been sent" in repeat


def test_a_secret_is_shown_again_only_to_its_own_session_and_only_for_five_minutes(boss, player):
    secret = secret_in(send(boss, player, OperatorKey).text)
    let_time_pass(minutes=4)
    assert secret_in(send(boss, player, OperatorKey).text) == secret
    assert secret.encode() not in bytes(Submission.objects.get().encrypted_answer)
    assert secret not in send(signed_in("auditor"), player, OperatorKey).text
    let_time_pass(minutes=2)
    assert secret not in send(boss, player, OperatorKey).text
    assert (Submission.objects.get().encrypted_answer, OperatorKey.objects.count()) == (None, 1)


def test_a_refused_form_is_judged_again_after_a_moment(boss, player):
    url, form = f"/admin/players/player/{player.id}/erase/", {"reason": "Asked", "sure": "on", "key": "k"}
    assert "Close the account first" in boss.post(url, form, follow=True).text
    boss.post(f"/admin/players/player/{player.id}/close/", form)
    let_time_pass(seconds=3)
    assert "details are erased" in boss.post(url, form, follow=True).text


def test_a_form_that_met_a_busy_server_can_be_sent_again_at_once(boss, player, monkeypatch):
    def busy(**_):
        raise Busy("Try again.")

    with monkeypatch.context() as patch:
        patch.setattr(player_actions, "add_note", busy)
        assert send(boss, player, Note).status_code == 503
    assert "The note is saved." in send(boss, player, Note).text
    assert Note.objects.count() == 1


@pytest.mark.parametrize("had_committed", [False, True])
def test_a_form_whose_process_died_acts_exactly_once(boss, player, monkeypatch, had_committed):
    with monkeypatch.context() as patch:
        patch.setattr(submissions, "_end_turn", lambda *_: None)
        if not had_committed:
            patch.setattr(player_actions, "add_note", lambda **_: 1 / 0)
        boss.raise_request_exception = False
        send(boss, player, Note)
    assert Note.objects.count() == had_committed
    let_time_pass(seconds=31)
    send(boss, player, Note)
    assert Note.objects.count() == 1


def test_a_request_that_outlasts_its_turn_does_not_act_after_its_repeat(boss, player, monkeypatch):
    record_acceptance = submissions.record_acceptance

    def overtaken(request):
        monkeypatch.setattr(submissions, "record_acceptance", record_acceptance)
        at_once(lambda: (let_time_pass(seconds=31), send(boss, player, Note)))
        return record_acceptance(request)

    monkeypatch.setattr(submissions, "record_acceptance", overtaken)
    assert "had already been sent" in send(boss, player, Note).text
    assert Note.objects.count() == 1


def test_a_sign_in_is_answered_again_to_its_own_browser_and_to_no_other(casino):
    values = {"username": "desk", "password": appoint(name="desk", role=Role.SUPPORT, by="tests", now=clock.now())}
    browser, stranger = Client(enforce_csrf_checks=True), Client(enforce_csrf_checks=True)
    submit = form_on(browser, "/admin/login/")
    lost_the_answer = with_cookies_of(browser)
    for sender in (browser, browser, lost_the_answer):
        assert submit(sender, **values).url == "/admin/"
        assert is_signed_in(sender)
    submit(stranger, **values)
    assert not is_signed_in(stranger)
    assert StaffLogEntry.objects.filter(action="Signed in").count() == 1


def test_a_wrong_password_sent_twice_counts_once(casino):
    submit = form_on(browser := Client(enforce_csrf_checks=True), "/admin/login/")
    answers = [submit(browser, username="desk", password="wrong") for _ in range(2)]
    assert all("Please enter the correct username" in answer.text for answer in answers)
    assert StaffLogEntry.objects.filter(action="Failed to sign in").count() == 1
