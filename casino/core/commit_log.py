"""The commit log: one ordered record of what has been committed, for everything that has to follow it.

A trigger adds each entry in the transaction that writes the rows which it names. So no row is missed, however late it
commits and whoever wrote it, and a dump of the database carries the work that is still to do. An entry is read twice:

1. `casino.integrations.publishing` adds it to the feed, queues its webhooks and debts, and marks it as published.
2. `verification.continuous_audit` checks the rows that it names, and deletes it.

While any long snapshot is open, PostgreSQL cannot remove deleted entries, and a reader that began at the lowest id
would step over all of them on every poll. Readers therefore begin at `LogStart`, which `advance_start` moves forward.
"""

from collections.abc import Collection

from django.db import migrations
from django.db.models import QuerySet, Subquery
from django.db.models.functions import Coalesce

from casino.core.database import bounded_transaction, query, try_advisory_lock
from casino.core.models import LogEntry, LogStart

ENTRIES_SEARCHED_AT_A_TIME = 2000

_TRANSACTION_IDS = "SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint, pg_current_xact_id()::text::bigint"


def entries() -> QuerySet[LogEntry]:
    """Return the entries that are still in the log, oldest first."""
    start = Coalesce(Subquery(LogStart.objects.values("entry_id")[:1]), 0)
    return LogEntry.objects.filter(id__gte=start).order_by("id")


def unpublished() -> QuerySet[LogEntry]:
    """Return the entries that have yet to reach the feed and the outbox, oldest first."""
    return entries().filter(is_published=False)


def absent_from(searched: QuerySet[LogEntry], kind: str, subjects: Collection[str]) -> set[str]:
    """Return those of the subjects that no searched entry of this kind names. The caller holds a snapshot.

    The log has no index on its subjects, because every bet would pay for one. It is read a page at a time, and it
    normally holds only the last second or two of play.
    """
    absent, rest = set(subjects), searched
    while absent and (page := list(rest.values_list("id", flat=True)[:ENTRIES_SEARCHED_AT_A_TIME])):
        matches = rest.filter(id__lte=page[-1], kind=kind, subjects__overlap=list(absent))
        absent.difference_update(*matches.values_list("subjects", flat=True))
        rest = searched.filter(id__gt=page[-1])
    return absent


def advance_start(deleted_id: int) -> None:
    """Move the log's start towards an entry whose deletion has been committed. Call this outside any transaction.

    The start cannot go there at once, because a transaction that is still running may hold a lower id. So this notes
    the id beside a new transaction id. A later call moves the start, once every older transaction has ended. Only
    transactions that write count for this, so a long report or a dump does not hold the start back.
    """
    with bounded_transaction():
        if not try_advisory_lock("commit log's start"):
            return
        [(oldest_running, own_transaction)] = query(_TRANSACTION_IDS)
        start, _ = LogStart.objects.get_or_create(id=1)
        # A noted transaction id that is above our own came in a dump from another server, and so has ended too.
        if oldest_running <= start.noted_by_transaction < own_transaction:
            return
        oldest_entry = entries().filter(id__lt=start.noted_entry_id).values_list("id", flat=True).first()
        start.entry_id = max(start.entry_id, oldest_entry or start.noted_entry_id)
        start.noted_entry_id, start.noted_by_transaction = deleted_id, own_transaction
        start.save()


def log_inserts(table: str, kind: str, *, column: str, where: str = "true") -> migrations.RunSQL:
    """Return a migration's operation that logs this column of the table's new rows, once for each statement."""
    return migrations.RunSQL(
        f"CREATE TRIGGER log_{kind} AFTER INSERT ON {table} REFERENCING NEW TABLE AS new_rows "
        f"FOR EACH STATEMENT EXECUTE FUNCTION add_to_commit_log('{kind}', '{column}', $${where}$$)",
        f"DROP TRIGGER log_{kind} ON {table}",
    )


def log_updates(table: str, kind: str, *, column: str, when: str) -> migrations.RunSQL:
    """Return a migration's operation that logs this column of each row whose update meets a condition.

    The condition can name OLD and NEW. An update that does not meet it never calls the trigger's function.
    """
    return migrations.RunSQL(
        f"CREATE TRIGGER log_{kind} AFTER UPDATE ON {table} "
        f"FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION add_to_commit_log('{kind}', '{column}')",
        f"DROP TRIGGER log_{kind} ON {table}",
    )
