"""Noticing that the database has lost commits, before anything is played on it.

A restore brings back seeds whose rounds players have already seen, so they could foresee results. Every commit that
takes a bet, draws or reveals therefore raises a counter, and the new count is kept outside the database before any
player is told (`games.seeds.commit_marks`). Every transaction of play first compares the two, and checks that it is on
the server that was last examined. A new server is examined once, and its seeds are retired unless the evidence shows
that nothing was lost.

When a server is accepted, its counters jump to the current time in microseconds, which no earlier server can have
counted up to. A mark that was slow to arrive, from another host, is then still recognised: it falls in the gap.
"""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Max
from msgspec import Struct, structs

from casino.core import clock, incidents, journal
from casino.core.database import advisory_lock, query
from casino.core.refusals import Unavailable
from casino.core.sql import Statement, pipelined_transaction, send_and_commit
from games.seeds import commit_marks
from games.seeds.commit_marks import Counts, MarkFile
from games.seeds.models import CommitCounter, KnownDatabase, Retirement

AUTOMATIC = "(automatic)"  # who starts a retirement after a restore. No member of staff can have this name
REDIS_PATIENCE_SECONDS = 5

RETIRING = "Play is paused while every seed is replaced, as it is after a restore. Try again shortly."
UNEXAMINED = "The database has restarted, and a worker has yet to check that it lost nothing. Try again shortly."

_DATABASE_OID = "(SELECT oid::bigint FROM pg_database WHERE datname = current_database())"
_STATE = f"""
    SELECT lineage, counts_inherited, first_count, mark_files,
        ARRAY(SELECT count FROM seeds_commitcounter WHERE id >= 0 ORDER BY id),
        (server_started_at, database_oid, table_oid) = (pg_postmaster_start_time(), {_DATABASE_OID}, tableoid::bigint),
        EXISTS (SELECT FROM seeds_retirement WHERE finished_at IS NULL)
    FROM seeds_knowndatabase WHERE id = 1
"""
_SERVER = f"""
    SELECT system_identifier, {_DATABASE_OID}, 'seeds_knowndatabase'::regclass::oid::bigint,
        ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint, pg_postmaster_start_time()
    FROM pg_control_system()
"""
# This takes the first free counter from $1 on, and waits for counter $1 if none is free.
_COUNT_COMMIT = """
    UPDATE seeds_commitcounter SET count = count + 1, counted_at = clock_timestamp()
    WHERE id = coalesce(
        (SELECT id FROM seeds_commitcounter WHERE id >= $1 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED), $1
    )
    RETURNING (SELECT lineage FROM seeds_knowndatabase WHERE id = 1), id, count
"""


class _State(Struct, frozen=True):
    """What the database says of itself: `KnownDatabase`, and the counters as they now stand."""

    lineage: UUID
    counts_inherited: list[int]
    first_count: int
    mark_files: list[str]
    counts: list[int]
    is_same_server: bool
    is_retiring: bool

    def lacks(self, mark: Counts) -> bool:
        """Return whether the mark holds a commit that the database does not. The mark must have been read first."""
        return any(
            count > self.counts[counter] or self.counts_inherited[counter] < count < self.first_count
            for counter, count in mark.items()
        )

    def is_in_order(self, file: MarkFile | None) -> bool:
        """Return whether this host can play on the database without examining it."""
        if file and (not file.is_original or file.fingerprint not in self.mark_files or self.lacks(file.counts)):
            return False
        return self.is_same_server


class _Server(Struct, frozen=True):
    """The server that is answering, in the fields of `KnownDatabase`."""

    system_identifier: int
    database_oid: int
    table_oid: int
    timeline: int
    server_started_at: datetime


@dataclass
class _Process:
    lineage: UUID | None = None  # as last seen, so that the mark can be read before the database is


_this = _Process()


@contextmanager
def play_transaction(*first: Statement[Any]) -> Iterator[None]:
    """Begin a transaction in which seeds may be used. Raise `Unavailable` if they cannot be trusted just now.

    The `first` statements share the round trip in which the database is checked, and their results are ready in the
    block. They must only lock and read, because they are rolled back and sent again if the database has to be examined.
    """
    for _ in range(2):
        file = commit_marks.read_file(_this.lineage) if _this.lineage else None
        with pipelined_transaction(read := _state_sql(), *first):
            if (state := read.result) and state.lineage == _this.lineage and state.is_in_order(file):
                if state.is_retiring:
                    raise Unavailable(RETIRING)
                yield
                return
        examine(settle_doubt=False)
    raise Unavailable(UNEXAMINED)


def require_intact() -> None:
    """Raise `Unavailable` from the moment that commits may have been lost until the seeds have been retired."""
    with play_transaction():
        pass


def commit(*writes: Statement[Any]) -> None:
    """End a `play_transaction`: send its last writes, count its commit, commit it, and keep the count as the mark.

    Call this before announcing any result. Nothing in the block may write after it. In a nested block, the commit and
    the mark wait for the outermost block to end.
    """
    # While a long snapshot is open, a counter's old versions pile up. Spreading the commits keeps each pile short.
    counted = Statement(_COUNT_COMMIT, random.randrange(commit_marks.COUNTERS // 2), then=list)
    is_committed = send_and_commit(*writes, counted)
    [(lineage, counter, count)] = counted.result
    if is_committed:
        commit_marks.keep(lineage, {counter: count})
    else:
        transaction.on_commit(partial(commit_marks.keep, lineage, {counter: count}))


def watch() -> None:
    """Compare the database with both marks, and then bring them up to date with all hosts' commits.

    Each worker for play does this once a second. It is also what refills a Redis that has forgotten its mark.
    """
    if lineage := _this.lineage:
        file, in_redis = commit_marks.read_file(lineage), commit_marks.read_redis(lineage)
        state = _state_sql().run()
        if state and state.lineage == lineage and state.is_in_order(file) and not state.lacks(in_redis or {}):
            counts = dict(enumerate(state.counts))
            commit_marks.keep_in_file(lineage, counts, durably=True)
            if in_redis is not None and in_redis != counts:
                commit_marks.keep_in_redis(lineage, counts)
            return
    examine(settle_doubt=True)


def examine(*, settle_doubt: bool) -> None:
    """Weigh all the evidence, and either accept the database or begin a retirement.

    A web process may be on a host whose file is stale or missing, so it passes `settle_doubt=False`. Where its
    evidence is not conclusive it then changes nothing, and leaves the decision to a worker or to `casino setup`.
    """
    in_redis = _read_redis_patiently(settle_doubt)
    with transaction.atomic():
        known = _lock()
        file = commit_marks.read_file(known.lineage)
        state, server = _state_sql().run(), _Server(*query(_SERVER)[0])
        assert state
        shared_mark = in_redis.get(known.lineage) or {}
        if cause := _proof_of_loss(known, server, state, file, shared_mark):
            _report_gap_in_journal(_last_commit_at(), file, shared_mark)
            _begin_retirement(known, started_by=AUTOMATIC, cause=cause)
        elif not state.is_same_server:
            original = file if file and file.is_original else None
            is_only_file = original is not None and state.mark_files == [original.fingerprint]
            has_every_commit = bool(shared_mark) or is_only_file
            if not (has_every_commit or settle_doubt):
                return
            if has_every_commit or (original and server.timeline == known.timeline):
                _accept(known, server, inherited=state.counts)
            else:
                cause = "PostgreSQL has restarted or failed over, and no commit mark shows that it lost nothing."
                _report_gap_in_journal(_last_commit_at(), file, shared_mark)
                _begin_retirement(known, started_by=AUTOMATIC, cause=cause)
    _join()


def begin_retirement(*, started_by: str, cause: str = "", restored_to: datetime | None = None) -> None:
    """Stop play until every seed has been replaced. `games.rounds.seed_retirement` does that work.

    `restored_to` is the time of a backup that is too old to hold the commit counters, which would otherwise tell it.
    Such a backup is also older than the journal.
    """
    with transaction.atomic():
        if restored_to:
            _report_gap_in_journal(restored_to, file=None, shared_mark={})
        _begin_retirement(_lock(), started_by=started_by, cause=cause, restored_to=restored_to)


def _proof_of_loss(
    known: KnownDatabase, server: _Server, state: _State, file: MarkFile | None, shared_mark: Counts
) -> str:
    """Return the reason to retire the seeds, as a sentence for staff, or an empty string if there is none."""
    identity = server.system_identifier, server.database_oid, server.table_oid
    if identity != (known.system_identifier, known.database_oid, known.table_oid):
        return "The data has been loaded from a dump, or copied into another database."
    if state.lacks(shared_mark) or (file and state.lacks(file.counts)):
        if server.timeline != known.timeline:
            return "The database has lost commits in a point-in-time recovery or a failover."
        return "The database has lost commits, as it does when its disk is restored."
    if file and file.is_copy and not state.is_same_server:
        return "The database has restarted beside a commit mark that is a copy, so both may come from a backup."
    return ""


def _report_gap_in_journal(since: datetime, file: MarkFile | None, shared_mark: Counts) -> None:
    """Tell staff if the journal may not reach back to the time that the database has gone back to.

    The journal is kept beside each commit mark, so it has been lost or taken back wherever the mark has.
    """
    days_in_redis = journal.DAYS_IN_REDIS if shared_mark else 0
    days_kept = journal.DAYS_IN_FILES if file and file.is_original else days_in_redis
    if days_kept and clock.now() - since <= timedelta(days=days_kept):
        return
    reason = f"reaches back only {days_kept} days" if days_kept else "is missing, or may have gone back with the data"
    incidents.report(
        "commits_lost",
        f"Self-exclusions, limits and blocks that were set since {since:%Y-%m-%d %H:%M:%S} UTC may be lost, and so may "
        f"closures, erasures, new passwords and revocations. The journal that would bring them back {reason}. "
        "Set them again from your own records, and ask players to check their limits and breaks.",
        clock.now(),
    )


def _read_redis_patiently(may_wait: bool) -> dict[UUID, Counts | None]:
    """Return Redis's mark under its lineage. After a failover, a moment of silence must not be taken for doubt."""
    if not (known := KnownDatabase.objects.filter(id=1).first()):
        return {}
    waits = may_wait and _Server(*query(_SERVER)[0]).timeline != known.timeline
    deadline = time.monotonic() + REDIS_PATIENCE_SECONDS
    while (counts := commit_marks.read_redis(known.lineage)) is None and waits and time.monotonic() < deadline:
        time.sleep(0.1)
    return {known.lineage: counts}


def _state_sql() -> Statement[_State | None]:
    return Statement(_STATE, then=lambda rows: _State(*rows[0]) if rows else None)


def _lock() -> KnownDatabase:
    """Keep other examiners out until this transaction ends. A database that has never been examined is accepted."""
    advisory_lock("examining the database")
    if known := KnownDatabase.objects.filter(id=1).select_for_update().first():
        return known
    counters = (CommitCounter(id=each, count=0, counted_at=clock.now()) for each in range(commit_marks.COUNTERS))
    CommitCounter.objects.bulk_create(counters, ignore_conflicts=True)
    _accept(known := KnownDatabase(id=1, lineage=uuid4()), _Server(*query(_SERVER)[0]), inherited=None)
    return known


def _accept(
    known: KnownDatabase, server: _Server, *, inherited: list[int] | None, restored_to: datetime | None = None
) -> None:
    """Record this server as the database's. `inherited` is None in a new lineage, which has no earlier marks."""
    highest = CommitCounter.objects.aggregate(highest=Max("count"))["highest"]
    known.first_count = max(int(clock.timestamp() * 10**6), highest + 1)
    known.counts_inherited, known.mark_files = inherited or [0] * commit_marks.COUNTERS, []
    first_day = (restored_to or _last_commit_at()).date() - timedelta(days=1)
    known.journal_due_from = min(first_day, known.journal_due_from or first_day)
    for name, value in structs.asdict(server).items():
        setattr(known, name, value)
    known.save()
    CommitCounter.objects.update(count=known.first_count)


def _begin_retirement(
    known: KnownDatabase, *, started_by: str, cause: str, restored_to: datetime | None = None
) -> None:
    counters = list(CommitCounter.objects.select_for_update().order_by("id"))
    # The old seeds are about to be revealed, so the old lineage's mark must accuse any copy that still has them.
    commit_marks.keep(known.lineage, {counter.id: counter.count + 1 for counter in counters})
    Retirement.objects.create(
        started_at=clock.now(),
        started_by=started_by,
        cause=cause,
        last_commit_at=restored_to or _last_commit_at(),
    )
    known.lineage = uuid4()
    _accept(known, _Server(*query(_SERVER)[0]), inherited=None, restored_to=restored_to)


def _last_commit_at() -> datetime:
    """Return the time of the latest play that the database holds, passing over any that a fast clock dated."""
    past = CommitCounter.objects.filter(counted_at__lte=(now := clock.now()))
    latest: datetime = past.aggregate(latest=Max("counted_at", default=now))["latest"]
    return latest


def _join() -> None:
    """Start this host's file and Redis's mark for the server that has been accepted, and list the file as in use."""
    with transaction.atomic():
        known, state = _lock(), _state_sql().run()
        if not (state and state.is_same_server):
            return
        commit_marks.keep_in_file(known.lineage, counts := dict(enumerate(state.counts)), durably=True)
        if (file := commit_marks.read_file(known.lineage)) and file.fingerprint not in known.mark_files:
            known.mark_files.append(file.fingerprint)
            known.save(update_fields=["mark_files"])
    commit_marks.keep_in_redis(known.lineage, counts)
    _this.lineage = known.lineage
