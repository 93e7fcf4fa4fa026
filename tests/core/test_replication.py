"""Reading synchronous_standby_names as PostgreSQL's manual describes it."""

import pytest

from casino.core.replication import Replication


@pytest.mark.parametrize(
    ("setting", "senders", "can_commit"),
    [
        ("", [], True),
        ("standby", ["standby"], True),
        ("standby", ["pg_receivewal", "standby2"], False),
        ("East, west", ["WEST"], True),
        ("first, any", ["any"], True),
        ('"db-1", "a ""b"", c"', ['a "b", c'], True),
        ('"a, b"', ["a"], False),
        ("*", ["walreceiver"], True),
        ("*", [], False),
        ("2 (a, b, c)", ["a", "c"], True),
        ("FIRST 2 (a, b, c)", ["a", "d"], False),
        ("any 2(a,b)", ["b"], False),
        ("ANY 2 (*)", ["x", "y"], True),
    ],
)
def test_commits_need_enough_of_the_named_standbys(setting, senders, can_commit):
    assert (Replication(setting, "on", senders, has_stuck_commit=False).commit_problem() is None) == can_commit


def test_local_commits_wait_for_no_standby():
    replication = Replication("standby", "local", ["another"], has_stuck_commit=False)
    assert (replication.commit_problem(), replication.has_asynchronous_standby) == (None, True)
