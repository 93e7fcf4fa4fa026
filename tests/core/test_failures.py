"""A connection that ends is a 503, under whatever class psycopg reports it."""

import time

import pytest
from django.db import Error as DatabaseError
from django.db import connection, transaction

from casino.core.connections import Connection
from casino.core.failures import TIMED_OUT, refusal_for
from casino.core.sql import run


def refusal_of(work):
    with pytest.raises(DatabaseError) as raised, transaction.atomic():
        work()
    return refusal_for(raised.value)


@pytest.mark.parametrize(
    "then", [lambda: None, lambda: run("SELECT 1"), lambda: connection.cursor().execute("SELECT 1")]
)
def test_a_transaction_that_the_server_ended_for_standing_idle(casino, then):
    def stand_idle():
        connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 20")
        time.sleep(0.3)
        then()

    assert refusal_of(stand_idle).status == 503


def test_a_commit_whose_answer_is_followed_by_a_second(casino):
    """As when the connection ends in that instant. Two statements give the same without the race."""

    def commit():
        with connection.wrap_database_errors:
            connection.connection.wait(connection.connection._exec_command(b"SELECT 1; SELECT 2"))

    assert refusal_of(commit).status == 503


@pytest.mark.parametrize("sql", ["SELECT 1 / 0", "SELECT FROM nowhere", "DO $$ BEGIN RAISE SQLSTATE 'XX000'; END $$"])
def test_a_statements_own_error_is_a_fault(casino, sql):
    assert refusal_of(lambda: connection.cursor().execute(sql)) is None


def test_a_slow_statement_is_ended_by_the_server_and_reported_as_timed_out(casino, monkeypatch):
    [(backend,)] = run("SELECT pg_backend_pid()")
    with monkeypatch.context() as impatient:
        impatient.setattr("casino.core.sql.STATEMENT_SECONDS", 0.05)
        assert refusal_of(lambda: run("SELECT pg_sleep(5)")).detail == TIMED_OUT
    assert run("SELECT pg_backend_pid()") == [(backend,)]


def test_the_time_limit_does_not_reach_the_rest_of_the_transaction(casino):
    with transaction.atomic(), connection.cursor() as cursor:
        assert run("SELECT current_setting('statement_timeout')") == [("8s",)]
        cursor.execute("SELECT current_setting('statement_timeout')")
        assert cursor.fetchall() == [("0",)]


def test_a_statement_that_a_web_process_gives_up_on_is_reported_as_timed_out(casino, monkeypatch):
    connection.ensure_connection()
    monkeypatch.setattr(Connection, "longest_wait", 0.2)
    with pytest.raises(DatabaseError) as raised:
        connection.cursor().execute("SELECT pg_sleep(2)")
    monkeypatch.undo()
    assert refusal_for(raised.value).detail == TIMED_OUT
