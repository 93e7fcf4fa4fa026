"""A connection that ends is a 503, under whatever class psycopg reports it."""

import time

import pytest
from django.db import Error as DatabaseError
from django.db import connection, transaction

from casino.core.failures import refusal_for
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
