import json
import time
from uuid import uuid4

import pytest
from django.db import DataError, OperationalError, connection, transaction

from casino.core.database import close_pool
from casino.core.failures import refusal_for
from casino.core.sql import (
    PLANNER_SETTINGS,
    Statement,
    first_value,
    nothing,
    pipelined_transaction,
    run,
    send,
    send_and_commit,
    text_array,
)
from casino.players.models import HouseSettings
from games.rounds import store
from tests.support.play import at_once, play_rounds
from tests.support.tables import LiveTable

pytestmark = pytest.mark.usefixtures("casino")


def setting_daily_coins(coins):
    sql = "INSERT INTO players_housesettings VALUES (1, 0, $1, true) ON CONFLICT (id) DO UPDATE SET daily_coins = $1"
    return Statement(sql, coins, then=nothing)


def test_values_go_there_and_back():
    values = (uuid4(), "it's 🎲 %s $1", b"\0\xff", 2**53, None, ['a"b', "c,d"])
    assert run("SELECT $1::uuid, $2::text, $3::bytea, $4::bigint, $5::int, $6::text[]", *values) == [values]


def test_more_than_a_sockets_buffer_goes_there_and_back():
    echoes = [Statement("SELECT $1::text", letter * 3_000_000, then=first_value) for letter in "abc"]
    send(*echoes)
    assert [echo.result for echo in echoes] == [letter * 3_000_000 for letter in "abc"]


def test_a_failure_undoes_the_whole_round_trip_and_leaves_the_connection_usable():
    with pytest.raises(DataError):
        send(setting_daily_coins(5), Statement("SELECT 1 / $1::int", 0, then=nothing))
    assert not HouseSettings.objects.exists()
    assert run("SELECT 1") == [(1,)]


def test_an_outer_transaction_is_not_committed_early():
    with transaction.atomic():
        with transaction.atomic():
            send(setting_daily_coins(5))
        transaction.set_rollback(True)
    assert not HouseSettings.objects.exists()


def test_a_pipelined_transaction_commits_with_its_last_statements_unless_it_is_nested(superuser):
    def stored():
        return superuser("SELECT daily_coins FROM players_housesettings")

    with pipelined_transaction():
        with transaction.atomic():
            assert (send_and_commit(setting_daily_coins(5)), stored()) == (False, [])
        assert (send_and_commit(setting_daily_coins(6)), stored()) == (True, [(6,)])


def test_a_failure_among_the_last_statements_commits_nothing():
    failing = Statement("SELECT 1 / $1::int", 0, then=nothing)
    with pytest.raises(DataError), pipelined_transaction(setting_daily_coins(5)):
        send_and_commit(setting_daily_coins(6), failing)
    assert not HouseSettings.objects.exists()


def test_the_settings_hold_throughout_a_pipelined_transaction_and_are_sent_again_after_it():
    show = "SELECT current_setting('enable_seqscan'), current_setting('statement_timeout')"
    with pipelined_transaction():
        assert run(show) == run(show) == [("off", "8s")]
    assert run(show) == [("off", "8s")]


def test_reading_a_result_sends_nothing():
    with pytest.raises(RuntimeError, match="not been sent"):
        _ = setting_daily_coins(5).result
    assert not HouseSettings.objects.exists()


def test_the_planners_settings_do_not_reach_the_connections_next_user():
    assert run("SELECT current_setting('enable_seqscan')") == [("off",)]
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('enable_seqscan'), current_setting('plan_cache_mode')")
        assert cursor.fetchall() == [("on", "auto")]


def test_any_text_survives_in_an_array():
    texts = ['a"b', "c,d", "\\", "{}", "NULL", " ", ""]
    assert run("SELECT $1::text[], $2::text[]", text_array(texts), text_array([])) == [(texts, [])]


def test_a_read_sent_behind_a_lock_sees_what_its_last_holder_wrote():
    def holder():
        with transaction.atomic():
            send(Statement("SELECT pg_advisory_xact_lock(1)", then=nothing), setting_daily_coins(7))
            while not run("SELECT FROM pg_locks WHERE NOT granted"):
                time.sleep(0.01)

    def waiter():
        while not run("SELECT FROM pg_locks WHERE locktype = 'advisory'"):
            time.sleep(0.01)
        read = Statement("SELECT daily_coins FROM players_housesettings", then=first_value)
        send(Statement("SELECT pg_advisory_xact_lock(1)", then=nothing), read)
        return read.result

    assert at_once(holder, waiter) == [None, 7]


def test_a_cut_connection_is_unavailable_once(superuser):
    [(backend,)] = run("SELECT pg_backend_pid()")
    superuser("SELECT pg_terminate_backend(%s, 5000)", backend)
    with pytest.raises(OperationalError) as lost:
        run("SELECT pg_backend_pid()")
    assert refusal_for(lost.value).code == "unavailable"
    assert run("SELECT pg_backend_pid()") != [(backend,)]


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr("casino.core.sql.SILENCE_SECONDS", 0.1)
    with pytest.raises(OperationalError, match="stopped answering") as silent:
        run("SELECT pg_sleep(2)")
    assert refusal_for(silent.value).code == "unavailable"


def test_a_full_pool_is_busy(player):
    connection.close()
    taken = [connection.pool.getconn(timeout=30) for _ in range(connection.pool.max_size)]
    try:
        assert player.get("wallet").refusal == (503, "busy")
    finally:
        for each in taken:
            connection.pool.putconn(each)


def scans(plan):
    if "Index Name" in plan or plan["Node Type"] == "Seq Scan":
        yield plan
    for child in plan.get("Plans", ()):
        yield from scans(child)


def test_no_statement_of_a_bet_reads_a_whole_table_or_index(player, monkeypatch):
    """Plans are made once, perhaps on empty tables, and must stay quick as those fill."""
    sent = set()
    made = Statement.__init__
    monkeypatch.setattr(Statement, "__init__", lambda self, sql, *a, **k: sent.add(sql) or made(self, sql, *a, **k))
    play_rounds(player, 12)
    table = LiveTable("hunt")
    table.bet(player), table.run_to("settled")
    assert {store._SAVE_OPEN_AND_SETTLED, store._CLAIM_LIVE} <= sent
    close_pool()
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(PLANNER_SETTINGS)
        for sql in sent - {"BEGIN", "COMMIT"}:
            cursor.execute(f"EXPLAIN (GENERIC_PLAN, FORMAT JSON) {sql}")
            plan = cursor.fetchone()[0][0]["Plan"]
            assert all("Index Cond" in scan for scan in scans(plan)), sql + json.dumps(plan, indent=1)
