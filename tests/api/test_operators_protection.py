"""Protecting a player from the operator's own site, a player's data, and a link for a forgotten password."""

import json
import re
from datetime import timedelta

import pytest

from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.players.models import Player
from games.seeds.vault import read_server_seed
from tests.backoffice.test_admin import signed_in
from tests.support.api import new_player
from tests.support.brands import Operator
from tests.support.play import at_once, command, play_rounds

BLOCK = {"status": "blocked", "reason": "Chargeback"}
PLAYERS_ROUTES = [
    ("POST", "self-exclusion", {"days": 1}),
    ("PUT", "limits/stake/day", {"amount": 1}),
    ("PUT", "status", BLOCK),
    ("DELETE", "sessions", None),
]


@pytest.fixture
def acme(casino):
    return Operator.of()


def test_players_are_listed_and_found_without_being_created(acme):
    ids = [acme.enrol(name) for name in ("007", "7", "x")]
    Operator.of("other").enrol("007")
    assert [each["id"] for each in acme.everything("operator/players?limit=2")] == ids[::-1]
    assert acme.get("operator/players?external_id=007")["results"] == [acme.get(f"operator/players/{ids[0]}").body]
    assert (acme.get("operator/players?external_id=X")["results"], Player.objects.count()) == ([], 4)


def test_each_route_needs_its_scope_and_the_players_own_brand(acme):
    player, other = acme.player(), Operator.of("other")
    for method, route, body in [*PLAYERS_ROUTES, ("GET", "data", None), ("GET", "limits", None)]:
        lacking = Operator.with_key("acme", ["funds", "players" if method == "GET" else "read"])
        path = f"operator/players/{player.id}/{route}"
        assert (lacking.send(method, path, body).status, other.send(method, path, body).status) == (403, 404)
    assert player.bet().status == 202


def test_an_exclusion_only_lengthens_and_no_status_lifts_it(acme):
    path = f"operator/players/{(player := acme.player()).id}"
    month = acme.post(f"{path}/self-exclusion", {"days": 30})
    assert (month.status, month["permanent"], player.bet().refusal) == (201, False, (403, "self_excluded"))
    assert acme.post(f"{path}/self-exclusion", {"days": 1}).body == month.body
    for body in ({}, {"permanent": False}, {"days": 1, "permanent": True}):
        assert acme.post(f"{path}/self-exclusion", body).refusal == (400, "invalid")
    for_good = player.post("self-exclusion", {"permanent": True})
    assert for_good.body == acme.post(f"{path}/self-exclusion", {"days": 1825}).body
    assert (for_good["permanent"], for_good["until"][:4]) == (True, "9999")
    acme.put(f"{path}/status", BLOCK)
    lifted = acme.put(f"{path}/status", {"status": "active", "reason": "Mistake"})
    assert (lifted["status"], lifted["excluded_until"]) == ("self_excluded", for_good["until"])
    assert "permanently" in player.bet()["detail"]
    assert "Self-excluded permanently" in signed_in("support").get(f"/admin/players/player/{player.id}/").text
    assert [item["data"]["status"] for item in acme.feed()[0] if item["type"] == "player.changed"] == [
        "self_excluded"
    ] * 4


def test_limits_blocks_and_the_end_of_sessions_hold_at_once(acme):
    path = f"operator/players/{(player := acme.player('GC')).id}"
    assert acme.put(f"{path}/limits/stake/day", {"amount": 500, "currency": "SC"})["currency"] == "SC"
    assert acme.put(f"{path}/limits/stake/day", {"amount": 50})["currency"] == "GC"
    assert player.bet(100).refusal == (403, "limit_reached")
    looser = acme.put(f"{path}/limits/stake/day", {"amount": None})
    assert (looser["amount"], looser["pending"]["amount"], len(acme.get(f"{path}/limits")["results"])) == (50, None, 2)
    assert acme.put(f"{path}/status", BLOCK)["status"] == "blocked"
    assert player.bet(10).refusal == (403, "player_blocked")
    assert acme.put(f"{path}/status", BLOCK | {"status": "closed"}).refusal == (400, "invalid")
    assert acme.put(f"{path}/status", BLOCK | {"status": "active"})["status"] == "active"
    assert acme.send("DELETE", f"{path}/sessions").status == 204
    assert (player.bet(10).status, acme.session(player.id).bet(10).status) == (401, 202)
    assert StaffLogEntry.objects.filter(subject=player.id, action="Passed on a player's limit").count() == 3


def test_a_players_data_is_whole_and_holds_no_secret(acme, monkeypatch, tmp_path):
    monkeypatch.setattr("verification.exports.player_data.PAGE", 2)
    player, bystander = acme.player("SC", external_id="user-42"), acme.player("SC")
    rounds = play_rounds(player, 3)
    revealed = player.post("seeds/rotate")["revealed"]["server_seed"]
    player.put("limits/loss/week", {"amount": 5000}), acme.grant(player.id), play_rounds(bystander, 1)
    signed_in("support").post(f"/admin/players/player/{player.id}/note/", {"note": "Rang twice"})
    signed_in("operator").post(f"/admin/players/player/{player.id}/adjust/", {"amount": 1, "reason": "Rang twice"})
    own, operators = player.get("me/data"), acme.get(f"operator/players/{player.id}/data").body
    assert own.headers["Content-Disposition"].startswith("attachment")
    for data in (own.body, operators):
        assert (data["player"]["external_id"], data["player"]["date_of_birth"]) == ("user-42", "1990-01-01")
        assert [each["id"] for each in data["history"]["rounds"]] == rounds
        assert sum(each["amount"] for each in data["transfers"] if each["currency"] == "SC") == player.balance
        assert [each["server_seed"] for each in data["seed_pairs"]] == [revealed, None]
        assert [len(data[name]) for name in ("limits", "changes", "sessions", "free_rounds")] == [1, 1, 1, 1]
        hidden = read_server_seed(player.get("seeds")["server_seed_hash"])
        assert not [secret for secret in (hidden, player.token, bystander.id) if secret in json.dumps(data)]
    assert ([note["text"] for note in operators["notes"]], "Rang twice" in json.dumps(own.body)) == (
        ["Rang twice"],
        False,
    )
    (export := tmp_path / "history.json").write_text(json.dumps(own["history"]))
    assert command("verify", str(export))[0] == 0
    from_admin = signed_in("operator").post(f"/admin/players/player/{player.id}/data/", {"reason": "Asked"})
    assert json.loads(from_admin.getvalue())["transfers"] == operators["transfers"]


def link_for(player, role="support"):
    page = signed_in(role).post(f"/admin/players/player/{player.id}/password-link/", {"reason": "Forgot"}, follow=True)
    found = re.search(r"/play/#/new-password/([^<]+)", page.text)
    return found and found[1]


def test_a_link_from_support_sets_a_new_password_once(anyone):
    player = new_player("ana")
    replaced, code = link_for(player), link_for(player)
    assert player.get("me").status == 200, "making a link must not lock the player out"

    def use(code, password="a newer password", key=None):
        return anyone.post("sessions/reset", {"code": code, "new_password": password}, key=key)

    forged = f"{new_player().id.replace('-', '')}.{code.partition('.')[2]}"
    assert {use(each).refusal for each in (replaced, forged, "nonsense", code + "0")} == {(401, "unauthenticated")}
    first = use(code, key="first")
    assert (first.status, player.get("me").status) == (201, 401)
    assert (use(code, key="first").status, use(code).status, use(code, "another password", "first").status) == (
        201,
        401,
        401,
    )
    for password, status in {"a long password": 401, "a newer password": 201}.items():
        assert anyone.post("sessions", {"username": "ana", "password": password}).status == status


def test_a_link_works_for_one_of_two_who_race_and_not_after_a_day(anyone, room_for_races, monkeypatch):
    code = link_for(player := new_player())
    tries = [
        lambda n=n: anyone.post("sessions/reset", {"code": code, "new_password": f"password {n}"}) for n in range(4)
    ]
    assert sorted(answer.status for answer in at_once(*tries)) == [201, 401, 401, 401]
    code, tomorrow = link_for(player), clock.now() + timedelta(hours=24, minutes=1)
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    assert anyone.post("sessions/reset", {"code": code, "new_password": "a newer password"}).status == 401


def test_there_is_no_link_for_a_player_who_signs_in_through_the_operator(acme):
    assert link_for(acme.player()) is None
