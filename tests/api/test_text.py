"""Names, passwords and headers, as people and their tools really send them."""

import gzip
import importlib
import io
import json
import unicodedata
from types import SimpleNamespace
from uuid import UUID

import pytest
import requests
from django.apps import apps
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import connection
from django.test import Client

from casino.players.models import Player
from tests.backoffice.test_admin import signed_in
from tests.support.api import ADULT, Caller, new_player
from tests.support.play import command

COMPOSED = unicodedata.normalize("NFC", "crème brûlée 9")
APART = unicodedata.normalize("NFD", COMPOSED)


def register(username, password="a long password"):
    return Caller().post("players", {"username": username, "password": password, "date_of_birth": ADULT})


def sign_in(username, password="a long password"):
    return Caller().post("sessions", {"username": username, "password": password}).status


@pytest.mark.parametrize("chosen", [COMPOSED, APART])
def test_a_password_works_however_its_accents_are_typed_even_if_stored_as_it_came(casino, chosen):
    register("new", chosen), register("old")
    Player.objects.filter(username="old").update(password_hash=PBKDF2PasswordHasher().encode(chosen, "salt"))
    for name in ("new", "old"):
        assert [sign_in(name, typed) for typed in (COMPOSED, APART, "creme brulee 9")] == [201, 201, 401]


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
def test_any_kind_of_space_in_a_password_is_a_space(casino, space):
    plain, special = "a long password", f"a long{space}password"
    register("special", special), register("plain", plain)
    for name in ("special", "plain"):
        assert [sign_in(name, typed) for typed in (plain, special, "a longpassword")] == [201, 201, 401]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_hash_that_an_earlier_release_made_of_a_no_break_space_still_signs_in(casino, form):
    typed = "crème\u00a0brûlée 9"
    register("old")
    Player.objects.update(password_hash=PBKDF2PasswordHasher().encode(unicodedata.normalize(form, typed), "salt"))
    assert sign_in("old", typed) == 201


def test_spaces_around_a_players_name_are_not_part_of_it(casino):
    assert (register("ada ").status, Player.objects.get().username) == (201, "ada")
    assert [sign_in(typed) for typed in ("ada", "ada ", " Ada\u00a0", "a da")] == [201, 201, 201, 401]
    assert (register("ada").status, register(" ").status) == (409, 400)


def test_staff_sign_in_with_a_space_after_their_name_and_another_kind_in_their_password(casino, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("a long\u00a0staff password\n".encode())))
    assert command("staff", "grace ", "--role=auditor", "--password-stdin")[0] == 0
    assert (
        Client().post("/admin/login/", {"username": "grace ", "password": "a long staff password"}).status_code == 302
    )


@pytest.mark.parametrize("name", ["सितारा", "ผู้เล่น", "Иван", "玩家", "مُحَمَّد", "José_7", "a.b@c+d-e"])
def test_a_name_may_be_in_any_script(casino, name):
    assert (register(name).status, sign_in(name)) == (201, 201)


@pytest.mark.parametrize("name", ["ace\u3164", "ace\ufe0f", "a\u200bce", "\u0301ace", "a ce", "ace🎲"])
def test_a_name_holds_nothing_invisible(casino, name):
    assert register(name).refusal == (400, "invalid")


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("ace", "\u0430ce", 409),
        ("\u0430\u0441\u0435", "ACE", 409),
        ("BOB", "\u0412\u041e\u0412", 409),
        ("Ivan", "\u0406van", 409),
        ("zoë", "z\u03bfë", 409),
        ("modern", "rnodern", 201),
        ("zoe", "zoë", 201),
        ("Иван", "Инна", 201),
    ],
)
def test_a_look_alike_of_a_name_is_taken_too(casino, first, second, status):
    assert (register(first).status, register(second).status) == (201, status)


def test_look_alikes_from_before_keep_working_and_hold_their_name(casino):
    names = ["\u0430ce", "ace", "bob\u3164"]
    for name in names:
        Player.objects.filter(id=UUID(new_player().id)).update(username=name, skeleton=None)
    for player in Player.objects.all():
        Player.objects.filter(id=player.id).update(folded_username=unicodedata.normalize("NFKC", player.username))
    migration = importlib.import_module("casino.players.migrations.0004_username_skeletons")
    migration.fill_in(apps, SimpleNamespace(connection=connection))
    assert [sign_in(name) for name in names] == [201] * 3
    assert [register(name).status for name in ("a\u0441e", "bob")] == [409] * 2


def test_a_compressed_body_and_a_backwards_period_are_named(player):
    body = gzip.compress(json.dumps({"game": "bingo", "stake": 10}).encode())
    assert "Content-Encoding" in player.send("POST", "practice", body, {"Content-Encoding": "gzip"})["errors"]
    assert "before since" in player.get("rounds/export?since=2026-02-02&until=2026-02-01")["detail"]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_key_and_a_cookie_that_are_not_ascii_pass_through_the_real_server(server, player, encoding):
    player.server = server
    first, again = (player.bet(key="clé-1".encode(encoding)) for _ in range(2))
    assert (first.status, again["id"]) == (202, first["id"])
    assert [each["id"] for each in player.get("rounds?key=clé-1")["results"]] == [first["id"]]
    cookies = "".join(f"; {name}={each.value}" for name, each in signed_in("auditor").cookies.items())
    headers = {"Cookie": f"city=Zürich{cookies}".encode(encoding)}
    assert requests.get(f"{server}/admin/", headers=headers, allow_redirects=False, timeout=10).status_code == 200


@pytest.mark.slow
def test_a_header_with_underscores_cannot_pick_the_address_that_is_limited(casino, processes):
    caller = Caller(server=processes.web(CASINO_RATE_LIMITS="on", CASINO_RATE_PUBLIC="2/minute", CASINO_PROXIES="1"))
    sent = [{"X-Forwarded-For": "192.0.2.1", "X_Forwarded_For": f"192.0.2.{n}"} for n in (7, 8, 9)]
    sent.append({"X-Forwarded-For": "192.0.2.2"})
    assert [caller.get("games", headers).status for headers in sent] == [200, 200, 429, 200]
