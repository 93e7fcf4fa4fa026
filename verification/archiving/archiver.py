"""Takes a month from PostgreSQL to the archive, one short step at a time.

The files are written and read back, read once more, and listed in a signed manifest. Only then are the partitions
dropped. A step first does what is safe to repeat, and then records its result in one transaction, unless another
process has already done so. A file's name includes its hash. So a kill, or two archivers, can lose or double nothing.
"""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

import pyarrow.compute as pc
from django.db import OperationalError, ProgrammingError, transaction
from psycopg.errors import InsufficientPrivilege, LockNotAvailable

from casino.archive import layout, reader, storage
from casino.archive.errors import ArchiveUnavailable, FileDamaged
from casino.archive.models import Kind, Month, Part, Stage
from casino.core import clock, heartbeat, leases, staff_log
from casino.core.database import bounded_snapshot, bounded_transaction, query
from verification import finding_store
from verification.archiving import carried, checks, manifests, months, sources
from verification.archiving.months import HeldUp
from verification.archiving.sources import Span
from verification.models import Bundle

LEASE = timedelta(seconds=60)
FILES_CONFIRMED_AT_A_TIME = 20
PAGES_OF_KEYS_AT_A_TIME = 1000
TRIES_FOR_LOCKS = 10
STAFF_NAME = "(archiver)"


@dataclass(frozen=True, slots=True)
class _Step:
    """What a step has done. Unless it gives a `position`, its stage is over."""

    position: int | None = None
    changes: dict[str, Any] = field(default_factory=dict)  # to the month's row
    record: Callable[[], object] = lambda: None  # It runs in the transaction that makes those changes.


def carry_on(now: datetime) -> bool:
    """Take one step, unless another worker is at it, and return whether there may be more to do at once."""
    if not (month := months.next_to_archive(now)):
        return False
    if not (month := leases.take(Month.objects.filter(id=month.id), now + LEASE, now)):
        return False
    try:
        take_step(month)
    except HeldUp:
        return False  # The lease is left to run out, which spaces the tries.
    leases.release(Month.objects.filter(id=month.id))
    return True


def take_step(month: Month) -> None:
    """Take a month's next step. If it cannot be taken now, note the reason on the month, and raise `HeldUp`."""
    try:
        if not month.dropped_at:
            months.require_trusted_clock(clock.now())
        if month.stage != Stage.DONE:
            _record(month, _STEPS[month.stage](month))
    except (HeldUp, ArchiveUnavailable) as error:
        reason = error.cause if isinstance(error, ArchiveUnavailable) else str(error)
        Month.objects.filter(id=month.id).update(held_up_by=reason)
        raise HeldUp(reason) from None


def _record(month: Month, step: _Step) -> None:
    place = {"stage": month.stage + 1, "position": 0} if step.position is None else {"position": step.position}
    unchanged = Month.objects.filter(id=month.id, stage=month.stage, position=month.position, is_disturbed=False)
    for tries_left in reversed(range(TRIES_FOR_LOCKS)):
        try:
            with _as_owner(), transaction.atomic():
                if unchanged.update(**place, **step.changes, held_up_by=""):
                    step.record()
            return
        except OperationalError as error:
            if not isinstance(error.__cause__, LockNotAvailable):
                raise
            time.sleep(0.3 if tries_left else 0)  # Play queues behind each try, for up to 0.1 seconds a table.
    raise HeldUp("The tables are in use for longer than a moment, as they are during a backup.")


@contextmanager
def _as_owner() -> Iterator[None]:
    """Explain a refusal to call one of the SQL functions that run with the owner's rights."""
    try:
        yield
    except ProgrammingError as error:
        if not isinstance(error.__cause__, InsufficientPrivilege) or "for function" not in str(error):
            raise
        reason = "The application may not remove history yet. Run `casino setup` with CASINO_ARCHIVE_URL set."
        raise HeldUp(reason) from None


def _begin(month: Month) -> _Step:
    manifests.require_earlier_month(month)
    months.require_finished(month)

    def watch() -> None:
        query("SELECT watch_old_month(%s)", [month.below])
        months.require_finished(month)  # again, now that nothing can be added unnoticed

    return _Step(record=watch)


def _write_rows(kind: Kind, month: Month) -> _Step:
    whole = Span(month.lowest, month.below)
    last = month.parts.filter(kind=kind).order_by("highest").values_list("highest", flat=True).last()
    table = sources.next_rows(kind, Span(UUID(int=last.int + 1), month.below) if last else whole, whole)
    if table is None:
        return _Step()
    changes = {
        kind.value: getattr(month, kind.value) + len(table),
        "last_bundle": max(month.last_bundle, pc.max(table["bundle"]).as_py()),
    }
    return _write_file(month, kind, table, _Step(month.position + 1, changes))


def _write_bundles(month: Month) -> _Step:
    table, last = sources.next_bundles(month.position, month.last_bundle)
    return _Step(last) if table is None else _write_file(month, Kind.BUNDLES, table, _Step(last))


def _write_file(month: Month, kind: Kind, table: Any, step: _Step) -> _Step:
    """Write a table, read it back from the store, and check what was read against the signed roots."""
    ends = pc.min_max(table["id"]).as_py()
    lowest, highest = (UUID(int=end) if kind == Kind.BUNDLES else UUID(end) for end in (ends["min"], ends["max"]))
    content = layout.encode(kind, table, lowest)
    sha256 = hashlib.sha256(content).hexdigest()
    name = f"{kind}/{month.name}/{ends['min']}-{sha256[:16]}.parquet"
    part = Part(month=month, kind=kind, name=name, lowest=lowest, highest=highest, rows=len(table), sha256=sha256)
    storage.write(name, content)
    stored = reader.whole_table(part)
    part.bytes, part.mentions = len(content), layout.mentions_in(kind, stored)
    with bounded_snapshot():
        findings = list(checks.check_rows(kind, stored))
    if findings:
        finding_store.record(findings, clock.now())
        raise HeldUp(f"History differs from what was signed, so it stays in the database. {findings[0]}")
    rows = list(carried.rows_of(kind, stored))

    def index() -> None:
        part.save(force_insert=True)
        for row in rows:
            row.part = part
        for model in carried.MODELS:
            model._default_manager.bulk_create([row for row in rows if isinstance(row, model)], batch_size=1000)

    return _Step(step.position, step.changes | {"bytes": month.bytes + len(content)}, index)


def _confirm_files(month: Month) -> _Step:
    """Read the files once more, since days can have passed."""
    parts = list(month.parts.filter(id__gt=month.position).order_by("id").defer("mentions")[:FILES_CONFIRMED_AT_A_TIME])
    with _beginning_again_if_damaged(month):
        for part in parts:
            reader.whole_file(part)
    return _Step(parts[-1].id if parts else None)


@contextmanager
def _beginning_again_if_damaged(month: Month) -> Iterator[None]:
    """Have the month written afresh if the block finds that one of its files has been lost or changed."""
    try:
        yield
    except FileDamaged:
        Month.objects.filter(id=month.id, dropped_at=None).update(is_disturbed=True)
        raise


def _sign(month: Month) -> _Step:
    return _Step(changes=manifests.sign_and_store(month))


def _forget_keys(month: Month) -> _Step:
    """Delete bets' keys before their rounds go, so that a repeated bet never has to wait for the archive."""
    with _as_owner(), transaction.atomic():
        parameters = [month.below, month.position, PAGES_OF_KEYS_AT_A_TIME]
        [(has_more,)] = query("SELECT forget_old_keys(%s, %s, %s)", parameters)
    return _Step(month.position + PAGES_OF_KEYS_AT_A_TIME if has_more else None)


def _drop(month: Month) -> _Step:
    """Drop the partitions, after a last look for every file. The month may have been held up since they were read."""
    months.require_finished(month)
    months.require_trusted_store()
    with _beginning_again_if_damaged(month):
        if finding := next(manifests.check(month), None):
            raise HeldUp(finding.in_full)
        for part in list(month.parts.defer("mentions")):
            reader.require_present(part)
            heartbeat.note_progress()
    now, after = clock.now(), {"rounds": month.rounds, "transfers": month.transfers, "manifest": month.manifest_hash}

    def drop() -> None:
        staff_log.record(staff=STAFF_NAME, action="Archived a month", subject=month.name, after=after, now=now)
        query("SELECT drop_old_month(%s)", [month.below])

    return _Step(changes={"dropped_at": now}, record=drop)


def _empty_bundles(month: Month) -> _Step:
    """Delete the ids and leaves of one file's bundles. Each keeps its root and its totals."""
    if not (part := month.parts.filter(kind=Kind.BUNDLES, id__gt=month.position).order_by("id").first()):
        return _Step()
    ids = reader.whole_table(part)["id"].to_pylist()

    def empty() -> None:
        with bounded_transaction():
            Bundle.objects.filter(id__in=ids).update(part=part.id, rounds=[], transfers=[], leaves=b"")

    return _Step(part.id, record=empty)


_STEPS: dict[int, Callable[[Month], _Step]] = {
    Stage.WAITING: _begin,
    Stage.ROUNDS: partial(_write_rows, Kind.ROUNDS),
    Stage.TRANSFERS: partial(_write_rows, Kind.TRANSFERS),
    Stage.BUNDLES: _write_bundles,
    Stage.CONFIRMING: _confirm_files,
    Stage.SIGNING: _sign,
    Stage.KEYS: _forget_keys,
    Stage.DROPPING: _drop,
    Stage.EMPTYING: _empty_bundles,
}
