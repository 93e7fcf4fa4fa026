"""What is done with each kind of evidence of a restore. The fault campaign makes real restores of every kind."""

import io
import os
import re
import shutil
from datetime import timedelta
from pathlib import Path
from uuid import UUID

import pytest
from django.contrib.auth.models import User
from django.core.management.base import OutputWrapper
from django.db import transaction
from django.db.models import F
from django.test import Client

from casino.core import clock, notifications, redis, staff
from casino.core.models import Incident
from casino.players.models import OperatorKey, Player
from casino.players.operator_keys import revoke_operator_key
from casino.runtime.retirements import retire_seeds_if_restored
from games import closing
from games.rounds import lost_safeguards, seed_retirement
from games.seeds import commit_marks, restores
from games.seeds.models import CommitCounter, KnownDatabase, Retirement
from tests.support.api import new_player
from tests.support.audit import findings
from tests.support.mines import CASH_OUT, STAKE, Mines, opening
from tests.support.play import command, play_all, play_rounds
from tests.support.tables import LiveTable
from verification.incidents import record_incidents
from verification.models import FindingRow

ANOTHER_SERVER = {"server_started_at": "2000-01-01T00:00:00Z"}
A_FAILOVER = {**ANOTHER_SERVER, "timeline": 0}


@pytest.fixture(autouse=True)
def _one_host(casino):
    """As on a system whose only host has been playing."""
    KnownDatabase.objects.update(mark_files=[])
    restores.examine(settle_doubt=True)
    yield
    restores.examine(settle_doubt=True)


def work():
    """Do what a worker for play does, until nothing is left."""
    restores.watch()
    while seed_retirement.carry_on(clock.now()):
        pass
    lost_safeguards.apply_if_due(clock.now())
    play_all()


def causes():
    return list(Retirement.objects.order_by("id").values_list("cause", flat=True))


def counts():
    return dict(CommitCounter.objects.values_list("id", "count"))


def put_back(earlier_counts, **server):
    for counter, count in earlier_counts.items():
        CommitCounter.objects.filter(id=counter).update(count=count)
    KnownDatabase.objects.update(**server)


def mark_file():
    return commit_marks._path(KnownDatabase.objects.get().lineage)


def lose_redis():
    redis.client().flushall()


def lose_the_file():
    mark_file().unlink()


def lose_the_journals_files():
    for file in mark_file().parent.glob("journal-*"):
        file.unlink()


def copy_the_folder():
    for path in (mark_file(), mark_file().with_suffix(".seal")):
        Path(shutil.copy2(path, path.with_suffix(".copy"))).replace(path)


def change_the_owner():
    os.chown(mark_file().with_suffix(".seal"), os.getuid(), os.getgid())


def add_a_host():
    KnownDatabase.objects.update(mark_files=[*KnownDatabase.objects.get().mark_files, "another"])


def rotate_seeds(player):
    assert player.post("seeds/rotate").status == 200


def place_a_bet(player):
    assert player.bet().status == 202


def play_a_waiting_bet(_player):
    play_all()


@pytest.mark.parametrize("lose_one_mark", [lose_redis, lose_the_file])
@pytest.mark.parametrize("show", [rotate_seeds, place_a_bet, play_a_waiting_bet])
def test_either_mark_shows_one_lost_commit_before_any_bet_is_taken(player, show, lose_one_mark):
    assert new_player().bet().status == 202
    before = counts()
    show(player)
    shown = set(player.get("seeds").body.values())
    lose_one_mark(), put_back(before, **ANOTHER_SERVER)
    assert player.bet().refusal == player.post("seeds/rotate").refusal == (503, "unavailable")
    assert "every seed is replaced" in Client().get("/readyz?exclude=redis").json()["detail"]
    work()
    assert causes() == ["The database has lost commits, as it does when its disk is restored."]
    assert player.bet()["fairness"]["server_seed_hash"] not in shown
    assert player.get("seeds")["next_server_seed_hash"] not in shown


def test_a_loss_is_seen_even_if_the_server_never_restarted(player):
    before = counts()
    play_rounds(player, 1), put_back(before)
    assert player.bet().refusal == (503, "unavailable")


@pytest.mark.parametrize(
    ("server", "mishaps", "is_retired"),
    [
        (ANOTHER_SERVER, [], False),
        (ANOTHER_SERVER, [lose_redis], False),
        (ANOTHER_SERVER, [lose_the_file], False),
        (ANOTHER_SERVER, [lose_redis, add_a_host], False),
        (ANOTHER_SERVER, [lose_redis, lose_the_file], True),
        (ANOTHER_SERVER, [copy_the_folder], True),
        (ANOTHER_SERVER, [change_the_owner], False),
        (ANOTHER_SERVER, [change_the_owner, lose_redis], True),
        ({}, [copy_the_folder], False),
        (A_FAILOVER, [add_a_host], False),
        (A_FAILOVER, [lose_redis], False),
        (A_FAILOVER, [lose_redis, add_a_host], True),
        ({**ANOTHER_SERVER, "system_identifier": 1}, [], True),
        ({"database_oid": 1}, [], True),
        ({"table_oid": 1}, [], True),
    ],
)
def test_with_no_commit_missing_seeds_are_retired_only_in_doubt(server, mishaps, is_retired):
    mines = Mines()
    for mishap in mishaps:
        mishap()
    KnownDatabase.objects.update(**server)
    work(), work()
    assert len(causes()) == is_retired
    assert mines.round["status"] == ("settled" if is_retired else "awaiting_action")


def test_a_web_process_with_no_evidence_waits_for_a_worker_that_has_some(player, settings, tmp_path):
    workers_folder, settings.ANCHOR_FOLDER = settings.ANCHOR_FOLDER, str(tmp_path)
    lose_redis(), KnownDatabase.objects.update(**ANOTHER_SERVER)
    assert "a worker has yet to check" in player.bet()["detail"]
    settings.ANCHOR_FOLDER = workers_folder
    work()
    assert (player.bet().status, causes()) == (202, [])


def test_a_host_that_returns_late_still_shows_the_loss(player, settings, tmp_path):
    """Its mark is then lower than the counters, which have moved on."""
    first_host, before = settings.ANCHOR_FOLDER, counts()
    settings.ANCHOR_FOLDER = str(tmp_path)
    play_rounds(player, 1), lose_redis(), put_back(before, **ANOTHER_SERVER)
    settings.ANCHOR_FOLDER = first_host
    work(), play_rounds(player, 2)
    assert causes() == []
    settings.ANCHOR_FOLDER = str(tmp_path)
    work()
    settings.ANCHOR_FOLDER = first_host
    work()
    assert len(causes()) == 1


def test_putting_back_the_state_from_just_before_a_retirement_is_a_loss():
    known, before = KnownDatabase.objects.values().get(), counts()
    restores.begin_retirement(started_by="tests"), work()
    put_back(before, **known), work()
    assert [bool(cause) for cause in causes()] == [False, True]


@pytest.mark.parametrize("is_restored", [False, True])
def test_a_database_from_before_the_counters_is_judged_by_its_anchor(player, superuser, is_restored):
    for _ in range(2):
        play_rounds(player, 1), command("checkpoint")
    KnownDatabase.objects.all().delete()
    if is_restored:
        superuser("DELETE FROM verification_checkpoint WHERE number = 2")
    retire_seeds_if_restored(OutputWrapper(io.StringIO()))
    assert len(causes()) == is_restored


def test_a_commit_that_is_rolled_back_is_not_marked():
    with transaction.atomic():
        with restores.play_transaction():
            restores.commit()
        transaction.set_rollback(True)
    work()
    assert causes() == []


def test_no_choice_is_left_in_a_round_whose_secret_may_have_been_seen(player):
    table = LiveTable("hunt")
    live = table.bet(player)["id"]
    table.run_to("picking")
    waiting, unplayed = Mines(), Mines(play=False)
    waiting.take(opening(0))
    cash_out = waiting.round["next"]["won_so_far"]
    CommitCounter.objects.update(count=F("count") - 1)

    assert waiting.send(1, opening(1)).refusal == (503, "unavailable")
    restores.watch()
    while seed_retirement.carry_on(clock.now()):
        pass
    assert waiting.send(1, opening(1)).refusal == (409, "already_chosen")
    assert player.post(f"rounds/{live}/pick", {"choice": 1}).refusal == (409, "already_chosen")

    play_all(), table.run_to("settled")
    assert (waiting.round["actions"], waiting.round["finished_by"]) == ([opening(0), CASH_OUT], "support")
    assert cash_out > STAKE
    waiting.assert_paid_once(cash_out)
    assert unplayed.round["status"] == "settled"
    assert player.get(f"rounds/{live}")["actions"] == [{"type": "pick", "choice": 0}]
    assert findings() == set()
    record_incidents(clock.now())
    assert list(FindingRow.objects.values_list("code", flat=True)) == ["commits_lost"]


def test_a_live_bet_that_was_not_yet_drawn_gets_no_choice_either(player):
    table = LiveTable("hunt")
    live = table.bet(player)["id"]
    restores.begin_retirement(started_by="tests"), work()
    table.run_to("picking")
    assert player.get(f"rounds/{live}")["status"] == "awaiting_table"
    table.run_to("settled")
    assert (player.get(f"rounds/{live}")["finished_by"], findings()) == ("support", set())


def test_a_retirement_that_is_cut_short_keeps_play_paused_and_is_carried_on(monkeypatch):
    monkeypatch.setattr(seed_retirement, "AT_A_TIME", 1)
    first, second = Mines(), Mines()
    restores.begin_retirement(started_by="tests"), seed_retirement.carry_on(clock.now())
    assert first.player.bet().refusal == second.player.bet().refusal == (503, "unavailable")
    work()
    assert (Retirement.objects.get().players, second.round["status"]) == (2, "settled")


def copy_accounts(superuser):
    """Return a function that puts the accounts back as they are now."""
    tables = [
        "players_player",
        "players_limitrow",
        "players_session",
        "players_operatorkey",
        "auth_user",
        "core_journalversion",
    ]
    superuser("; ".join(f"CREATE TABLE set_up.copy_of_{table} AS TABLE {table}" for table in tables))
    one_table = "DELETE FROM {0}; INSERT INTO {0} TABLE set_up.copy_of_{0}; DROP TABLE set_up.copy_of_{0}"
    return lambda: superuser("; ".join(map(one_table.format, tables)))


@pytest.mark.parametrize("lose_one_journal", [lose_redis, lose_the_journals_files])
def test_safeguards_that_were_lost_are_applied_again(superuser, operator, lose_one_journal):
    excluded, limited, signed_out, erased, untouched = (new_player() for _ in range(5))
    by_staff = {"staff": "tests", "reason": "", "now": clock.now()}
    staff.appoint(name="leaver", role=staff.Role.SUPPORT, by="tests", now=clock.now())
    put_accounts_back = copy_accounts(superuser)

    excluded.post("self-exclusion", {"days": 30})
    limited.put("limits/stake/day", {"amount": 50})
    signed_out.send("DELETE", "sessions/current")
    closing.close_account(player_id=UUID(erased.id), **by_staff)
    closing.erase_account(player_id=UUID(erased.id), **by_staff)
    revoke_operator_key(key_id=OperatorKey.objects.latest("id").id, **by_staff)
    staff.disable(name="leaver", by="tests", now=clock.now())

    put_accounts_back()
    assert (excluded.get("me")["status"], signed_out.get("me").status) == ("active", 200)
    lose_one_journal(), KnownDatabase.objects.update(database_oid=1), work()

    assert excluded.bet().refusal == (403, "self_excluded")
    assert limited.bet().refusal == (403, "limit_reached")
    assert signed_out.get("me").status == erased.get("me").status == 401
    assert Player.objects.filter(id=erased.id, status="closed", username=None, date_of_birth=None).exists()
    assert OperatorKey.objects.latest("id").revoked_at
    assert not User.objects.get(username="leaver").is_active
    assert untouched.bet().status == 202
    reported = [re.fullmatch(r"The database had lost (.*)\. At .* again for (.*)\.", each) for each in details()]
    named = {match[1]: set(match[2].split(", ")) for match in reported if match}
    assert f"player {signed_out.id}" in named.pop("a sign-out")
    key = OperatorKey.objects.latest("id")
    assert named == {
        "a self-exclusion": {f"player {excluded.id}"},
        "a change of limits": {f"player {limited.id}"},
        "a closure": {f"player {erased.id}"},
        "an erasure": {f"player {erased.id}"},
        "a revocation": {f"operator key {key.id} {key.prefix}"},
        "an end of access": {"staff leaver"},
    }


def details():
    return list(Incident.objects.values_list("detail", flat=True))


@pytest.mark.parametrize(
    ("mishaps", "days_lost", "reason"),
    [
        ([lose_redis], 30, None),
        ([lose_redis], 40, "reaches back only 35 days"),
        ([lose_the_file], 1, None),
        ([lose_the_file], 10, "reaches back only 7 days"),
        ([lose_redis, lose_the_file], 0, "is missing"),
        ([lose_redis, copy_the_folder], 0, "may have gone back"),
    ],
)
def test_staff_are_told_when_the_journal_cannot_bring_safeguards_back(mishaps, days_lost, reason):
    CommitCounter.objects.update(counted_at=(since := clock.now() - timedelta(days=days_lost)))
    for mishap in mishaps:
        mishap()
    KnownDatabase.objects.update(database_oid=1), work()
    warning = f"Self-exclusions, limits and blocks that were set since {since:%Y-%m-%d %H:%M:%S} UTC may be lost"
    assert [reason in each for each in details() if each.startswith(warning)] == ([True] if reason else [])


@pytest.mark.parametrize("server", [A_FAILOVER, {"database_oid": 1}])
def test_a_lost_exclusion_returns_with_or_without_lost_play_and_whatever_a_clock_said(superuser, player, server):
    put_accounts_back = copy_accounts(superuser)
    player.post("self-exclusion", {"days": 30}), put_accounts_back()
    CommitCounter.objects.filter(id=9).update(counted_at=clock.now() + timedelta(days=400))
    KnownDatabase.objects.update(**server), work()
    assert player.bet().refusal == (403, "self_excluded")
    assert len(causes()) == (server is not A_FAILOVER)
    assert not Retirement.objects.filter(last_commit_at__gt=clock.now()).exists()


def test_an_old_entry_never_undoes_a_later_change_that_this_host_did_not_journal(player, settings, tmp_path):
    player.put("limits/stake/day", {"amount": 500})
    first_host, settings.ANCHOR_FOLDER = settings.ANCHOR_FOLDER, str(tmp_path)
    player.put("limits/stake/day", {"amount": 50})
    settings.ANCHOR_FOLDER = first_host
    lose_redis(), KnownDatabase.objects.update(database_oid=1), work()
    assert player.bet(100).refusal == (403, "limit_reached")


def test_a_journal_that_cannot_be_read_is_reported_and_play_resumes(player, settings, tmp_path):
    settings.ANCHOR_FOLDER = str(tmp_path)
    (tmp_path / "journal-2999-01-01").mkdir()
    KnownDatabase.objects.update(database_oid=1), work()
    assert player.bet().status == 202
    assert Incident.objects.filter(detail__contains="journal-2999-01-01 cannot be read").exists()


def test_an_action_is_counted_and_a_tables_step_is_marked_before_it_is_announced(monkeypatch):
    table, mines, order = LiveTable(), Mines(), []
    before = counts()
    assert mines.send(0, opening(0)).status == 202
    assert sum(counts().values()) == sum(before.values()) + 1
    monkeypatch.setattr(commit_marks, "keep", lambda *_: order.append("mark"))
    monkeypatch.setattr(notifications, "_publish", lambda _: order.append("announce"))
    table.end_phase()
    assert order == ["mark", "announce"]
