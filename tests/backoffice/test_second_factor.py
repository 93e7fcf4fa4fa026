"""Requiring a second factor of staff, setting one up, and signing in with it."""

import subprocess
import sys
from base64 import b32decode

import pytest
from django.contrib import admin
from django.contrib.admin.templatetags.admin_urls import admin_urlname
from django.test import Client
from django.urls import reverse
from django_otp.oath import hotp, totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from casino.core import clock
from casino.core.staff import Role, appoint
from casino.players.models import Note
from tests.backoffice.test_admin import SETTINGS, signed_in
from tests.backoffice.test_controls import secret_in
from tests.support.play import command

ENROLMENT, SIGN_IN, PLAYERS = "/admin/second-factor/", "/admin/login/", "/admin/players/player/"
HOUSE = {"reason": "Policy", "welcome_coins": 1, "daily_coins": 1}


@pytest.fixture
def password(casino):
    return appoint(name="desk", role=Role.SUPPORT, by="tests", now=clock.now())


def sign_in(password, code=""):
    TOTPDevice.objects.update(throttling_failure_count=0)
    (client := Client()).post(SIGN_IN, {"username": "desk", "password": password, "code": code})
    return client


def lands_on(client, path=PLAYERS):
    return client.get(path, follow=True).request["PATH_INFO"]


def key_shown_to(client):
    return b32decode(secret_in(client.get(ENROLMENT).text))


def code_for(key, drift=0):
    return f"{totp(key, drift=drift):06}"


@pytest.mark.parametrize(
    ("variables", "required"),
    [
        ({}, False),
        ({"CASINO_PRODUCTION": "on"}, True),
        ({"CASINO_PRODUCTION": "on", "CASINO_REQUIRE_SECOND_FACTOR": "off"}, False),
    ],
)
def test_production_requires_a_second_factor_by_default(monkeypatch, variables, required):
    for name, value in (variables | {"CASINO_ALLOWED_HOSTS": "casino.example"}).items():
        monkeypatch.setenv(name, value)
    program = "from casino import settings; print(settings.REQUIRE_SECOND_FACTOR)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == str(required)


def test_staff_who_were_signed_in_before_the_server_required_it_can_only_enrol(player, settings):
    boss = signed_in("operator")
    boss.post(SETTINGS, HOUSE)  # This stores that the house settings do not require one.
    settings.REQUIRE_SECOND_FACTOR = True
    lists = [reverse(admin_urlname(model._meta, "changelist")) for model in admin.site._registry]
    for path in ["/admin/", "/admin/password_change/", "/admin/search/", *lists]:
        assert boss.get(path).url == ENROLMENT, path
    assert boss.post(f"{PLAYERS}{player.id}/note/", {"note": "Phoned"}).url == ENROLMENT
    assert not Note.objects.exists()


def test_an_operator_cannot_lift_the_servers_requirement(settings, casino):
    settings.REQUIRE_SECOND_FACTOR = True
    boss = sign_in(password := appoint(name="desk", role=Role.OPERATOR, by="tests", now=clock.now()))
    boss.post(ENROLMENT, {"code": code_for(key_shown_to(boss)), "password": password})
    assert "This server requires it" in boss.post(SETTINGS, HOUSE, follow=True).text
    assert lands_on(signed_in("auditor")) == ENROLMENT


def test_a_second_factor_once_required_must_be_set_up_and_then_given(password):
    boss, desk, elsewhere = signed_in("operator"), sign_in(password), sign_in(password)
    boss.post(SETTINGS, HOUSE | {"second_factor_required": "on"})
    assert lands_on(desk) == lands_on(boss) == ENROLMENT
    key = key_shown_to(desk)
    desk.post(ENROLMENT, {"code": (used := code_for(key)), "password": password})
    assert (lands_on(desk), lands_on(elsewhere)) == (PLAYERS, SIGN_IN)

    assert lands_on(sign_in(password)) == lands_on(sign_in(password, used)) == SIGN_IN
    assert lands_on(sign_in(password, f"{hotp(key, TOTPDevice.objects.get(confirmed=True).last_t + 1):06}")) == PLAYERS
    new_password = command("staff", "desk", "--role=support")[1].split()[-1]
    assert lands_on(sign_in(new_password)) == ENROLMENT


def test_the_scanned_key_outlasts_reloads_and_mistakes_and_no_other_session_sees_it(password):
    desk = sign_in(password)
    key = key_shown_to(desk)
    assert key_shown_to(sign_in(password)) != key
    for mistake in ({"code": code_for(key), "password": "wrong"}, {"code": "wrong", "password": password}):
        page = desk.post(ENROLMENT, mistake, follow=True)
        assert b32decode(secret_in(page.text)) == key
    TOTPDevice.objects.update(throttling_failure_count=0)
    desk.post(ENROLMENT, {"code": code_for(key), "password": password})
    assert [(device.bin_key, device.confirmed) for device in TOTPDevice.objects.all()] == [(key, True)]
