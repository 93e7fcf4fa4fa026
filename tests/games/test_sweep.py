"""How a round reaches a worker: by its task, or else by the sweep."""

from datetime import timedelta
from unittest.mock import Mock
from uuid import UUID

import psycopg
import pytest
from django.db import transaction

from casino.core import clock, redis
from casino.core.database import query
from games.rounds import runner, store, sweep, tasks
from games.rounds.models import RoundRow
from tests.support.api import new_player
from tests.support.play import play_all, play_rounds
from tests.support.tables import LiveTable
from tests.support.workers import sweep_play, waiting

pytestmark = pytest.mark.usefixtures("casino")


def bet():
    return UUID(new_player().bet()["id"]).hex


def settled():
    return {each.hex for each in RoundRow.objects.filter(status="settled").values_list("id", flat=True)}


def test_a_bet_sends_a_task_that_holds_only_its_rounds_id():
    round_id = bet()
    assert waiting("play") == [("games.rounds.tasks.play_rounds", [[round_id]])]


def test_a_live_bet_sends_no_task(player):
    assert LiveTable("1").bet(player)
    assert waiting("play") == []


def test_a_task_is_sent_only_once_its_transaction_has_committed():
    rounds = store.summaries([UUID(bet())]).values()
    redis.client().delete("play")
    with transaction.atomic():
        tasks.play_after_commit(rounds)
        transaction.set_rollback(True)
    with transaction.atomic():
        tasks.play_after_commit(rounds)
        assert waiting("play") == []
    assert len(waiting("play")) == 1


def test_a_task_plays_its_own_rounds_and_no_others():
    named, _ = bet(), bet()
    redis.client().delete("play")
    tasks.play_rounds([named])
    assert settled() == {named}


def test_a_worker_that_is_behind_plays_the_waiting_messages_in_full_batches(monkeypatch):
    monkeypatch.setattr(runner, "BATCH_SIZE", 3)
    monkeypatch.setattr(runner, "play_rounds", play := Mock(wraps=runner.play_rounds))
    first, *others = (bet() for _ in range(5))
    redis.client().rpop("play")
    tasks.play_rounds([first])
    assert [len(call.args[0]) for call in play.call_args_list] == [3, 2]
    assert (settled(), waiting("play")) == ({first, *others}, [])


def test_a_bet_stands_when_redis_refuses_its_task():
    redis.client().set("play", "not a list")
    assert (new_player().bet().status, RoundRow.objects.count(), redis._outage.until > 0) == (202, 1, True)


def test_the_sweep_leaves_a_round_to_its_task_until_it_is_overdue_or_redis_is_away(monkeypatch):
    overdue = bet()
    monkeypatch.setattr(sweep, "GRACE", timedelta())
    sweep_play()
    assert settled() == {overdue}

    fresh = bet()
    monkeypatch.setattr(sweep, "GRACE", timedelta(hours=1))
    sweep_play()
    assert settled() == {overdue}
    monkeypatch.setattr(redis, "is_away", lambda: True)
    sweep_play()
    assert settled() == {overdue, fresh}


@pytest.fixture
def due_rounds(monkeypatch):
    """A counter that has made its full count, and makes no other."""
    monkeypatch.setattr(sweep, "FULL_COUNT_SECONDS", 3600)
    counter = sweep.DueRounds()
    assert counter.count(clock.now(), most=9) == 0
    return counter


def test_a_round_is_counted_for_as_long_as_it_stays_due(due_rounds):
    bet(), bet()
    later = [clock.now() + timedelta(minutes=minutes) for minutes in range(3)]
    assert [due_rounds.count(moment, most=9) for moment in later] == [2, 2, 2]
    assert due_rounds.count(later[-1], most=1) == 1
    play_all()
    assert due_rounds.count(later[-1], most=9) == 0


def test_a_round_that_commits_long_after_its_due_time_is_found_by_the_next_full_count(due_rounds):
    bet()
    earlier_count_at = clock.now() + 2 * sweep.LATE_COMMIT
    due_rounds._empty_before = earlier_count_at
    assert due_rounds.count(earlier_count_at, most=9) == 0
    due_rounds._full_count_at = 0
    assert due_rounds.count(earlier_count_at, most=9) == 1


def test_counting_under_an_open_snapshot_does_not_read_the_played_rounds_again(due_rounds, player, postgres, superuser):
    def entries_read(counter):
        counted = "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index WHERE indrelid = ANY(%s)"
        tables = [oid for (oid,) in query("SELECT oid FROM pg_class WHERE relname LIKE 'rounds_%round'")]
        with transaction.atomic():
            [(before,)] = query(counted, [tables])
            assert counter.count(later, most=1) == 0
            return query(counted, [tables])[0][0] - before

    superuser("VACUUM (INDEX_CLEANUP ON) rounds_openround")  # or earlier tests' dead entries would be counted too
    with psycopg.connect(postgres.url(postgres.APPLICATION)) as snapshot:
        snapshot.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        snapshot.execute("SET idle_in_transaction_session_timeout = 0")
        play_rounds(player, 10)
        due_rounds.count(later := clock.now() + 2 * sweep.LATE_COMMIT, most=1)
        assert (entries_read(due_rounds), entries_read(sweep.DueRounds())) == (0, 10)
