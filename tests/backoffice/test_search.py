from datetime import datetime, timedelta, timezone
from uuid import UUID

import pytest
from django.db import connection, transaction

from casino.backoffice import overview, search
from casino.players.models import Player
from tests.backoffice.test_admin import signed_in
from tests.backoffice.test_confinement import confined
from tests.support.api import ADULT, Caller, new_player
from tests.support.brands import Operator
from tests.support.play import play_rounds
from tests.support.slots import Bonus

ROUNDS, PLAYERS, LOG = "/admin/rounds/roundrow/", "/admin/players/player/", "/admin/core/stafflogentry/"


@pytest.fixture
def boss(casino):
    return signed_in("operator")


def found(client, url, text=None, **query):
    return [str(row.pk) for row in client.get(url, query or {"q": text}).context["cl"].result_list]


def test_external_ids_that_differ_by_a_space_are_told_apart(boss, operator):
    rounds = {}
    for name in ("x", "x "):
        of_player = (
            f"operator/players/{operator.post('operator/players', {'external_id': name, 'date_of_birth': ADULT})['id']}"
        )
        operator.post(f"{of_player}/credits", {"amount": 100, "reason": "Gift"})
        rounds[name] = play_rounds(Caller(operator.post(f"{of_player}/sessions")["token"]), 1)
    for name, (own,) in rounds.items():
        exported = boss.get("/admin/verification/auditrun/export/", {"player": name}).getvalue().decode()
        assert found(boss, ROUNDS, name) == [each for (each,) in rounds.values() if each in exported] == [own]
    assert found(boss, ROUNDS, " x") == rounds["x"]
    assert "“x ”" in boss.get(PLAYERS).text


def test_a_round_is_found_by_a_time_with_any_offset(boss, player):
    [round_id] = play_rounds(player, 1)
    placed = datetime.fromisoformat(player.get(f"rounds/{round_id}")["created_at"])
    for hours in (0, -3, 5.5):
        local = placed.astimezone(timezone(timedelta(hours=hours)))
        assert found(boss, ROUNDS, local.isoformat(timespec="seconds")) == [round_id]
    assert found(boss, ROUNDS, f"{placed:%Y-%m-%d %H:%M} UTC") == [round_id]
    assert found(boss, ROUNDS, f"{placed:%Y-%m-%dT%H:%M}+01:00") == []


def test_a_short_id_as_pages_show_it_finds_the_round_its_player_and_its_transfers(boss, player, monkeypatch):
    first, *_ = play_rounds(player, 3)
    for short in (first[-12:], f"…{first[-12:].upper()}"):
        assert (found(boss, ROUNDS, short), found(boss, PLAYERS, short)) == ([first], [player.id])
        assert found(boss, "/admin/ledger/transfer/", short)
    monkeypatch.setattr(search, "SHORT_IDS_AMONG", 2)
    assert "Give the whole id" in boss.get(ROUNDS, {"q": first[-12:]}).text


@pytest.mark.parametrize(
    ("text", "advice"),
    [("26/12/2026", "not understood"), ("2026-13-01", "not understood"), ("2026-02-02 to 2026-01-01", "ends before")],
)
def test_a_time_that_cannot_be_used_is_named(boss, text, advice):
    assert advice in boss.get(ROUNDS, {"q": text}).text


def test_the_staff_log_is_searched_by_username_and_links_to_the_player_and_their_rounds(boss):
    bonus, other = Bonus(), new_player()
    for path in (f"{ROUNDS}{bonus.id}/resume/", f"{PLAYERS}{bonus.player.id}/block/", f"{PLAYERS}{other.id}/block/"):
        boss.post(path, {"reason": "Asked"})
    page = boss.get(LOG, {"q": bonus.player.get("me")["username"].upper()})
    assert [entry.action for entry in page.context["cl"].result_list] == ["Blocked a player", "Resumed a round"]
    assert all(f'href="{url}' in page.text for url in (f"{PLAYERS}{bonus.player.id}/", f"{ROUNDS}{bonus.id}/"))
    assert "Resumed a round" in boss.get(f"{PLAYERS}{bonus.player.id}/").text
    assert "Resumed a round" not in boss.get(f"{PLAYERS}{other.id}/").text


def test_the_status_filter_follows_the_status_shown(boss):
    active, resting = new_player(), new_player()
    resting.post("self-exclusion", {"days": 1})
    assert found(boss, PLAYERS, status__exact="active") == [active.id]
    assert found(boss, PLAYERS, status__exact="self_excluded") == [resting.id]


def test_an_external_id_is_found_in_any_letter_case_and_an_exact_one_wins(boss, operator):
    ids = {
        name: UUID(operator.post("operator/players", {"external_id": name, "date_of_birth": ADULT})["id"])
        for name in ("CRM-Ávila", "ab", "AB")
    }
    assert search.Search("crm-áVILA").players == [ids["CRM-Ávila"]]
    assert found(boss, PLAYERS, "crm-Á") == [str(ids["CRM-Ávila"])]
    assert search.Search("AB").players == [ids["AB"]]
    assert set(search.Search("Ab").players) == {ids["ab"], ids["AB"]}


def test_the_beginning_of_a_name_is_looked_up_in_indexes(casino):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
        plan = Player.objects.filter(search.Search("CRM_1").name_begins).explain()
    assert "players_by_lower_external_id" in plan
    assert "'crm_1'" in plan


def test_the_front_page_of_a_quiet_brand_reads_only_the_houses_latest_rounds(player, monkeypatch):
    [theirs] = play_rounds(Operator.of().player(), 1)
    play_rounds(player, 2)
    desk = confined("support", "acme")
    assert theirs in desk.get("/admin/").text
    monkeypatch.setattr(overview, "LATEST_AMONG", 2)
    page = desk.get("/admin/").text
    assert (theirs in page, "latest 2 rounds is of your brands" in page) == (False, True)
