"""Advancing a table while things race and fail."""

import threading
import time
from datetime import timedelta
from functools import partial

import psycopg
import pytest
from django.apps import apps

from casino.core import clock
from casino.core.refusals import Unavailable, WrongState
from games.rounds import runner, store, table_scheduler, tasks
from games.rounds.models import RoundRow
from games.rounds.support import finish, resume
from games.seeds import restores
from games.tables import cutoff
from games.tables.models import Spin, Table
from ledger.models import Kind, Transfer
from tests.support.api import new_player
from tests.support.play import at_once, command
from tests.support.processes import eventually
from tests.support.tables import GAME, LiveTable
from tests.support.tampering import all_events, tamper

pytestmark = pytest.mark.usefixtures("room_for_races")


def bet_caught_by_the_close(player, monkeypatch):
    """The bet has found betting open, and has yet to commit, when a worker tries to close it."""
    table, admitted, tried = LiveTable(), threading.Event(), threading.Event()
    save_sql = store.save_sql
    monkeypatch.setattr(store, "save_sql", lambda rounds: (admitted.set(), tried.wait(5), save_sql(rounds))[-1])

    def close():
        admitted.wait(5)
        phase = table.end_phase()["phase"]
        tried.set()
        return phase

    bet, phase = at_once(partial(table.bet, player), close)
    assert bet.status == 201
    return table, phase


def test_the_close_waits_for_a_bet_that_is_on_its_way_in(player, monkeypatch):
    table, phase = bet_caught_by_the_close(player, monkeypatch)
    assert phase == "betting"
    assert table.end_phase()["fairness"]["client_seed"] == table.seeds.client_seed


def test_without_the_cutoff_lock_a_bet_gets_in_after_the_draw(player, monkeypatch):
    monkeypatch.setattr(cutoff, "try_close", lambda _: True)
    assert bet_caught_by_the_close(player, monkeypatch)[1] == "spinning"


def test_a_bet_that_waited_for_the_close_is_refused(player, monkeypatch, superuser):
    table, shut, close_betting = LiveTable(), threading.Event(), table_scheduler._close_betting

    def close_slowly(*given):
        shut.set()
        while not superuser("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"):
            time.sleep(0.01)
        close_betting(*given)

    monkeypatch.setattr(table_scheduler, "_close_betting", close_slowly)
    bet, _ = at_once(lambda: shut.wait(5) and table.bet(player), table.end_phase)
    assert (bet.refusal, player.balance) == ((409, "betting_closed"), 10_000)


def test_bets_racing_the_close_are_each_in_the_spin_or_refused():
    players = [new_player() for _ in range(30)]
    table = LiveTable()
    first, *racing = players
    table.bet(first)

    def bet_after(delay, player):
        time.sleep(delay)
        return table.bet(player)

    def close():
        time.sleep(0.1)
        eventually(lambda: table.end_phase()["phase"] == "spinning")
        return RoundRow.objects.count()

    *answers, in_the_draw = at_once(*(partial(bet_after, n / 100, p) for n, p in enumerate(racing)), close)
    accepted = 1 + sum(answer.status == 201 for answer in answers)
    assert {answer.refusal for answer in answers if answer.status != 201} <= {(409, "betting_closed")}
    table.run_to("settled")
    assert in_the_draw == accepted == RoundRow.objects.filter(status="settled").count()
    assert command("audit")[0] == 0


def test_many_workers_at_once_spin_once_and_pay_once(monkeypatch):
    monkeypatch.setattr(runner, "SPIN_BATCH_SIZE", 2)
    players = [new_player() for _ in range(9)]
    table = LiveTable("hunt")
    for player in players:
        table.bet(player)
    while table.row.number == 1:
        table.now = max(table.now, table.row.ends_at)
        assert at_once(*[table.turn] * 4) == [None] * 4
    assert (Spin.objects.count(), table.row.phase) == (2, "betting")
    assert len(all_events("WheelSpun")) == Transfer.objects.filter(kind=Kind.PAYOUT).count() == 9
    assert command("audit")[0] == 0


def test_a_bad_bet_holds_up_neither_the_reveal_nor_the_next_spin(superuser):
    bad, good = new_player(), new_player()
    table = LiveTable("1")
    bad_id, good_id = table.bet(bad)["id"], table.bet(good)["id"]
    table.end_phase()
    tamper(superuser, "UPDATE events SET version = version + 9 WHERE round = %s", bad_id)
    assert table.run_to("settled")["fairness"]["server_seed"] == table.seeds.server_seed
    assert good.get(f"rounds/{good_id}")["status"] == "settled"
    assert table.end_phase()["spin"] == 2

    tamper(superuser, "UPDATE events SET version = version - 9 WHERE round = %s AND version > 9", bad_id)
    support = {"round_id": bad_id, "staff": "tests", "reason": "mended", "now": table.now}
    with pytest.raises(WrongState, match="finished by its table"):
        finish(**support)
    resume(**support)
    table.turn(1)
    assert bad.get(f"rounds/{bad_id}")["fairness"]["server_seed"] == table.seeds.server_seed
    assert bad.balance == good.balance
    assert command("audit")[0] == 0


def test_a_spin_that_cannot_be_drawn_holds_up_no_other_table(superuser, caplog):
    table = LiveTable()
    superuser("DELETE FROM seeds_encryptedseed")
    Table.objects.update(is_open=True)
    assert table.end_phase()["phase"] == "betting"
    assert f"{GAME}, spin 1 cannot advance" in caplog.text
    table.turn(17)  # Their betting began once their hash chains had been made.
    assert Spin.objects.filter(phase="spinning").count() == 4


def test_a_table_is_neither_blamed_nor_put_off_while_seeds_are_being_retired(caplog):
    due_at = LiveTable().row.due_at
    restores.begin_retirement(started_by="tests")
    with pytest.raises(Unavailable):
        table_scheduler.advance_tables(now=due_at)
    assert (Spin.objects.get().due_at, "cannot advance" in caplog.text) == (due_at, False)


def test_a_solo_round_does_not_wait_for_a_spins_bets(monkeypatch):
    monkeypatch.setattr(runner, "SPIN_BATCH_SIZE", 2)
    solo, *players = [new_player() for _ in range(7)]
    table = LiveTable("1")
    for player in players:
        table.bet(player)
    table.end_phase()
    Spin.objects.update(due_at=clock.now() - timedelta(minutes=1))
    solo_id = solo.bet()["id"]
    play, settled_meanwhile = runner._play, []

    def play_the_solo_round_meanwhile(*arguments):
        monkeypatch.setattr(runner, "_play", play)
        at_once(partial(tasks.play_rounds, [solo_id]))
        settled_meanwhile.extend(RoundRow.objects.filter(status="settled").values_list("id", flat=True))
        return play(*arguments)

    monkeypatch.setattr(runner, "_play", play_the_solo_round_meanwhile)
    while not table_scheduler.keep_time():
        pass
    assert (list(map(str, settled_meanwhile)), RoundRow.objects.filter(status="settled").count()) == ([solo_id], 7)


def test_a_table_nobody_bets_on_adds_three_rows_a_spin():
    def rows():
        return sum(model.objects.count() for model in apps.get_models() if not model._meta.proxy)

    table = LiveTable("hunt")
    before = rows()
    while table.row.number < 6:
        table.end_phase()
    assert rows() - before == 3 * 5


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM tables_spin",
        "TRUNCATE tables_spin CASCADE",
        *(f"UPDATE tables_spin SET {column} = 'other'" for column in ("rules_hash", "client_seed", "server_seed")),
        "UPDATE tables_spin SET outcome = '{}'",
        "UPDATE tables_spin SET number = 7",
        "UPDATE tables_spin SET phase = 'picking', server_seed = NULL",
    ],
)
def test_a_spin_only_moves_forward(postgres, change):
    LiveTable().run_to("settled")
    with psycopg.connect(postgres.url("casino_owner")) as owner, pytest.raises(psycopg.Error, match="is history"):
        owner.execute(change)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE tables_spin SET client_seed = 'steered'", "not its hash chain's commitment"),
        ("UPDATE tables_spin SET outcome = '{}'", "does not follow from its seeds"),
        ("UPDATE tables_spin SET server_seed = 'other'", "not the one committed"),
        ("UPDATE tables_spin SET rules_version = 2", "not those of its table's spin"),
        ("UPDATE tables_spin SET number = 2", "the spin before it is missing"),
        ("DELETE FROM tables_spin", "not those of its table's spin"),
    ],
)
def test_the_audit_names_a_tampered_spin(player, superuser, change, cause):
    table = LiveTable()
    table.bet(player), table.run_to("settled")
    superuser(change)
    status, printed = command("audit")
    assert (status, cause in printed) == (1, True), printed
