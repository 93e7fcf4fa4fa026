"""The commit log misses nothing, and stays cheap to read while PostgreSQL has to keep its deleted entries."""

from uuid import UUID, uuid4

import psycopg
import pytest
from django.db import transaction

from benchmarks.history.bounded_work import cost_of
from casino.core import clock, commit_log
from casino.core.models import LogEntry, LogKind, LogStart
from casino.integrations import publishing
from casino.integrations.models import FeedRun
from ledger import operations as ledger
from ledger.models import Kind
from tests.support.audit import audit_what_is_new, findings
from tests.support.play import play_rounds
from verification import continuous_audit

ADD_ENTRIES = """
    INSERT INTO core_logentry (logged_at, is_published, kind, subjects)
    SELECT now(), false, 'set_aside', ARRAY[gen_random_uuid()::text] FROM generate_series(1, %s) RETURNING id
"""


def play_and_audit(player, times):
    for _ in range(times):
        play_rounds(player, 1)
        assert audit_what_is_new() == set()


def test_a_statement_is_logged_in_order_in_entries_of_forty_rows(player):
    audit_what_is_new()
    wallet = UUID(player.id)
    with transaction.atomic():
        ledger.post(ledger.lock([wallet]), [ledger.Move(wallet, Kind.CREDIT, 1)] * 81, now=clock.now())
    entries = list(commit_log.unpublished())
    assert [(each.kind, len(each.subjects)) for each in entries] == [("transfer", 40)] * 2 + [("transfer", 1)]
    publishing.catch_up(clock.now())
    run = FeedRun.objects.latest("first_number")
    assert list(map(str, run.subjects)) == [subject for each in entries for subject in each.subjects]
    assert (run.first_number, commit_log.unpublished().count(), commit_log.entries().count()) == (2, 0, 3)


@pytest.mark.parametrize("waits_for_older_transactions", [True, False])
def test_the_start_never_passes_an_entry_that_has_yet_to_commit(
    player, postgres, monkeypatch, waits_for_older_transactions
):
    if not waits_for_older_transactions:
        monkeypatch.setattr(commit_log, "_TRANSACTION_IDS", "SELECT 2, 1")
    with psycopg.connect(postgres.url(postgres.SUPERUSER)) as slow:
        slow.execute("SELECT pg_current_xact_id()")  # A trigger's transaction has always written something already.
        [(late_id,)] = slow.execute(ADD_ENTRIES, [1])
        play_and_audit(player, 3)
    assert commit_log.entries().filter(id=late_id).exists() == waits_for_older_transactions
    play_and_audit(player, 3)
    assert (LogStart.objects.get().entry_id > late_id, LogEntry.objects.exists()) == (
        True,
        not waits_for_older_transactions,
    )


def test_the_start_never_passes_an_entry_that_another_worker_holds(player, postgres, superuser):
    [(held_id,)] = superuser(ADD_ENTRIES, 1)
    publishing.catch_up(clock.now())
    with psycopg.connect(postgres.url(postgres.SUPERUSER)) as other_worker:
        other_worker.execute("SELECT FROM core_logentry WHERE id = %s FOR UPDATE", [held_id])
        play_and_audit(player, 2)
    commit_log.advance_start(held_id + 100), commit_log.advance_start(held_id + 100)
    assert LogStart.objects.get().entry_id == held_id


def test_the_start_moves_on_after_a_dump_from_a_server_with_higher_transaction_ids(player):
    play_and_audit(player, 1)
    noted_id = LogStart.objects.get().noted_entry_id
    LogStart.objects.update(noted_by_transaction=2**40)
    play_and_audit(player, 1)
    assert LogStart.objects.get().entry_id == noted_id


@pytest.mark.parametrize("has_a_start", [True, False])
def test_polling_under_a_long_snapshot_does_not_reread_deleted_entries(player, postgres, superuser, has_a_start):
    with psycopg.connect(postgres.url(postgres.SUPERUSER)) as report:
        report.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        report.execute("SELECT FROM core_logentry")
        superuser(ADD_ENTRIES, 3000)
        audit_what_is_new()
        play_and_audit(player, 2)
        if not has_a_start:
            LogStart.objects.all().delete()
        polls = cost_of(lambda: (continuous_audit.audit_batch(clock.now()), continuous_audit.backlog()))
    assert (polls.rows < 100) == has_a_start, polls


def test_rows_hidden_by_moving_the_start_are_found_by_the_full_audit(player):
    [round_id] = play_rounds(player, 1)
    LogStart.objects.update_or_create(id=1, defaults={"entry_id": 2**62})
    assert findings() == {("not_covered", round_id), ("not_covered", None)}


def test_an_entry_that_names_no_row_jams_neither_reader(player):
    for subject in ("not an id", str(uuid4())):
        LogEntry.objects.create(logged_at=clock.now(), kind=LogKind.TRANSFER, subjects=[subject])
    assert (audit_what_is_new(), LogEntry.objects.count()) == ({("row_unreadable", None)}, 0)
