from datetime import timedelta
from html import escape

import pytest
from django.test import Client

from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.core.staff import Role, appoint
from games.rounds.models import RoundRow
from tests.support.api import ADULT, new_player
from tests.support.play import command, play_all, play_rounds, vector_player
from tests.support.tampering import tamper

ROUNDS = "/admin/rounds/roundrow/"
SETTINGS = "/admin/players/housesettings/1/save/"


def signed_in(role, name=None):
    client = Client()
    password = appoint(name=name or role, role=Role(role), by="tests", now=clock.now())
    assert client.post("/admin/login/", {"username": name or role, "password": password}).status_code == 302
    return client


def last_logged():
    return StaffLogEntry.objects.values_list("staff", "action", "subject", "reason").latest("id")


@pytest.fixture
def played(casino):
    player = vector_player()
    return player, play_rounds(player, 3)[-1]


def test_history_has_no_page_to_add_change_or_delete(played):
    client, round_url = signed_in("operator"), f"{ROUNDS}{played[1]}/"
    for url in (f"{ROUNDS}add/", f"{round_url}change/", f"{round_url}delete/", "/admin/auth/user/"):
        assert client.post(url, {"post": "yes"}).status_code == 404
    client.post(ROUNDS, {"action": "delete_selected", "_selected_action": played[1], "post": "yes"})
    client.post(round_url, {"stake": 1})
    assert list(RoundRow.objects.values_list("stake", flat=True)) == [100] * 3


@pytest.mark.parametrize(
    ("url", "undo", "code", "action"),
    [
        ("/admin/players/player/{}/block/", "unblock", "player_blocked", "Blocked a player"),
        ("/admin/rules/game/bingo/disable/", "enable", "game_disabled", "Disabled a game"),
    ],
)
def test_stopping_play_takes_an_operator_a_post_and_a_reason(player, url, undo, code, action):
    url, reason, operator = url.format(player.id), {"reason": "Asked to"}, signed_in("operator")
    assert operator.get(url, reason).status_code == 405
    assert signed_in("support").post(url, reason).status_code == 403
    assert signed_in("auditor").post(url, reason).status_code == 403
    assert "Give a reason" in operator.post(url, {"reason": " "}, follow=True).text
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = operator.cookies
    assert strict.post(url, reason).status_code == 403
    assert player.bet().status == 202
    play_all()

    operator.post(url, reason)
    operator.post(url, reason)
    assert player.bet()["code"] == code
    assert last_logged() == ("operator", action, url.split("/")[-3], "Asked to")
    assert StaffLogEntry.objects.filter(action=action).count() == 1
    operator.post(f"{url.rsplit('/', 2)[0]}/{undo}/", reason)
    assert player.bet().status == 202


def test_an_operator_sets_the_free_coins_and_registration(anyone):
    form = {"welcome_coins": 0, "daily_coins": 7, "registration_open": "on", "reason": "Economy"}
    assert signed_in("auditor").post(SETTINGS, form).status_code == 403
    operator = signed_in("operator")
    assert "Nothing was changed" in operator.post(SETTINGS, form | {"daily_coins": 10**12}, follow=True).text
    assert "are saved" in operator.post(SETTINGS, form, follow=True).text
    entry = StaffLogEntry.objects.latest("id")
    assert (entry.before, entry.after) == (
        {"welcome_coins": 10_000, "daily_coins": 2500},
        {"welcome_coins": 0, "daily_coins": 7},
    )
    assert new_player().post("wallet/daily-bonus").body == {"amount": 7, "balance": 7}
    operator.post(SETTINGS, form | {"registration_open": ""})
    account = {"username": "late", "password": "a long password", "date_of_birth": ADULT}
    assert anyone.post("players", account)["code"] == "registration_closed"


def test_a_replay_says_whether_the_round_matches_and_is_logged(played, superuser):
    client, url = signed_in("auditor"), f"{ROUNDS}{played[1]}/replay/"
    assert "The replay matches" in client.post(url, follow=True).text
    assert last_logged() == ("auditor", "Replayed a round", played[1], "")
    superuser("UPDATE ledger_transfer SET amount = 999 WHERE round = %s AND kind = 'payout'", played[1])
    assert "moved another amount than its payout. Expected 150; recorded 999" in client.post(url, follow=True).text
    tamper(superuser, "UPDATE events SET data = 'nonsense'")
    assert "Its events cannot be read" in client.post(url, follow=True).text


def test_rounds_are_found_by_id_player_or_time(casino):
    player, client = new_player("Needle"), signed_in("support")
    [wanted], [other] = play_rounds(player, 1), play_rounds(new_player(), 1)
    placed = RoundRow.objects.get(id=wanted).created_at

    def found(term):
        return {str(row.id) for row in client.get(ROUNDS, {"q": term}).context["cl"].result_list}

    assert found(f" {wanted} ") == found("needle") == found(player.id) == {wanted}
    for form in ("%Y-%m-%d", "%Y-%m-%d %H", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ"):
        assert wanted in found(placed.strftime(form))
    assert found(f"2020-01-01 to {placed + timedelta(days=1):%Y-%m-%d}") == {wanted, other}
    for nothing in (f"{placed - timedelta(minutes=1):%Y-%m-%d %H:%M}", "2026-13-45", "9999-12-31", "0001-01-01", "'%"):
        assert found(nothing) == set()
    assert "Nothing matches" in client.get(ROUNDS, {"q": "nobody"}).text


@pytest.mark.parametrize(
    "url",
    [
        *(
            f"{ROUNDS}{rest}"
            for rest in ("?q=%00", "%00/", "nonsense/", "?player=x", f"?p={10**30}", "?p=-1", "?o=9.x")
        ),
        "/admin/players/player/?password_hash__startswith=m",
        "/admin/rules/rulesversion/99999999999999999999/",
        "/admin/search/?s=a&extended=1",
    ],
)
def test_a_bad_address_is_no_server_error(player, url):
    status = signed_in("operator").get(url).status_code
    assert status == 400 if "password" in url else status < 500


def test_users_text_stays_text(operator):
    markup = "<img src=x onerror=alert(1)>"
    player_id = operator.post("operator/players", {"external_id": markup, "date_of_birth": ADULT})["id"]
    operator.post(f"operator/players/{player_id}/credits", {"amount": 100, "reason": markup})
    player = type(operator)(operator.post(f"operator/players/{player_id}/sessions")["token"], player_id)
    player.post("seeds/rotate", {"client_seed": markup})
    [round_id] = play_rounds(player, 1)
    client = signed_in("operator")
    assert (
        escape(markup) in client.post(f"/admin/players/player/{player_id}/block/", {"reason": markup}, follow=True).text
    )
    lists = (ROUNDS, "/admin/players/player/", "/admin/ledger/transfer/", "/admin/core/stafflogentry/")
    pages = (f"/admin/players/player/{player_id}/", f"{ROUNDS}{round_id}/", "/admin/verification/playerday/staff-log/")
    for url in ("/admin/", *lists, *pages):
        assert markup not in client.get(url).text, url


def test_signing_in_and_out_is_logged(casino):
    client = signed_in("support")
    assert last_logged()[:2] == ("support", "Signed in")
    client.post("/admin/logout/")
    assert last_logged()[:2] == ("support", "Signed out")
    client.post("/admin/login/", {"username": "support", "password": "wrong"})
    assert last_logged()[:2] == ("support", "Failed to sign in")
    client.post("/admin/login/", {"username": "my password, by mistake", "password": "x"})
    assert last_logged()[:2] == ("(unknown name)", "Failed to sign in")


def test_the_staff_command_creates_resets_and_disables(casino):
    def sign_in(role):
        password = command("staff", "night-desk", f"--role={role}")[1].split()[-1]
        client = Client()
        client.post("/admin/login/", {"username": "night-desk", "password": password})
        return client

    first = sign_in("support")
    assert first.get("/admin/rules/game/").status_code == 403
    second = sign_in("auditor")
    assert (first.get("/admin/").status_code, second.get("/admin/rules/game/").status_code) == (302, 200)
    command("staff", "night-desk", "--disable")
    assert second.get("/admin/").status_code == 302


def test_an_empty_list_says_what_will_appear(casino):
    assert "Every bet becomes a round" in signed_in("support").get(ROUNDS).text
