"""Checks the archive's files against their hashes, and their rows against the signed checkpoints.

The archiver makes these checks on each file that it has just written, and the full audit makes them again.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any
from uuid import UUID

from casino.archive import catalogue, layout, reader
from casino.archive.models import Carried, Kind, Month, Part
from casino.core import clock, heartbeat
from games.rounds import history
from games.rounds.events import FinishOrdered, FurtherStakeTaken, Record, RoundSettled
from games.rounds.state import opening_of
from ledger import history as ledger_history
from verification.archiving import carried, manifests
from verification.checkpoints import bundles, checks, merkle, signed_totals
from verification.findings import Finding, unreadable
from verification.models import Bundle, Checkpoint
from verification.rounds import Rounds
from verification.wallets import Entry

ROUNDS_REPLAYED = 20  # of each file, at random. Every round was replayed while it was hot, and has not changed since.
ROWS_AT_A_TIME = 2000
BUNDLES_AT_A_TIME = 100

_COLUMNS_OF_OPENING = (
    *("game", "rules_version", "currency", "external"),
    *("server_seed_hash", "nonce", "table_spin", "table_seq"),
)


def check_months(ids: Collection[int]) -> Iterator[Finding]:
    for month in Month.objects.filter(id__in=ids).exclude(dropped_at=None):
        yield from manifests.check(month)


def check_parts(ids: Collection[int]) -> Iterator[Finding]:
    """Check each file, its entry in the index and the rows that are carried from it, and replay some of its rounds."""
    for part in Part.objects.filter(id__in=ids).select_related("month"):
        table = reader.whole_table(part)
        yield from check_rows(part.kind, table)
        if part.mentions != layout.mentions_in(part.kind, table) or not _is_carried_rightly(part, table):
            yield Finding("archive_mismatch", None, f"What the database keeps of {part} is not what that file says.")
        if part.kind == Kind.ROUNDS and part.month.dropped_at:
            sample = random.sample(table["id"].to_pylist(), min(ROUNDS_REPLAYED, len(table)))
            yield from Rounds(list(map(UUID, sample))).check_histories(clock.now())


def check_rows(kind: str, table: Any) -> Iterator[Finding]:
    """Check a file's rows against their bundles' leaves, those against their roots, and those against signatures."""
    leaves = defaultdict[int, dict[UUID, bytes]](dict)
    if kind == Kind.BUNDLES:
        yield from _check_bundles(table)
        return
    for batch in table.to_batches(ROWS_AT_A_TIME):
        for row in batch.to_pylist():
            if kind == Kind.TRANSFERS:
                entry = Entry(**ledger_history.fields_of(row, Entry.__struct_fields__))
                leaves[row["bundle"]][entry.id] = merkle.leaf(entry)
            else:
                records, round_id = history.records_of(row), UUID(row["id"])
                leaves[row["bundle"]][round_id] = merkle.round_leaf(round_id, records[-1].hash if records else "")
                if not _agrees_with_events(row, records):
                    yield Finding("round_row_mismatch", round_id, "Its row differs from its events.", mendable=True)
        heartbeat.note_progress()
    ids = sorted(leaves)
    for start in range(0, len(ids), BUNDLES_AT_A_TIME):
        yield from _check_leaves(kind, {key: leaves[key] for key in ids[start : start + BUNDLES_AT_A_TIME]})
        heartbeat.note_progress()


def _agrees_with_events(row: dict[str, Any], records: Sequence[Record]) -> bool:
    """Return whether a round's other columns are what its events give. Its leaf covers only the events."""
    try:
        opened, settled = opening_of(records), records[-1].event()
        further = [record.event() for record in records if record.type == FurtherStakeTaken.__name__]
    except Exception as error:
        unreadable(error)
        return True  # Such events do not have their leaf, and that is the finding.
    finishers = [record.actor for record in records if record.type == FinishOrdered.__name__]
    expected = {
        **{name: getattr(opened, name) for name in _COLUMNS_OF_OPENING},
        "player_id": str(opened.player),
        "free_rounds": opened.free_rounds and str(opened.free_rounds),
        "stake": opened.stake + sum(each.amount for each in further if isinstance(each, FurtherStakeTaken)),
        "payout": settled.payout if isinstance(settled, RoundSettled) else None,
        "created_at": records[0].at,
        "settled_at": records[-1].at,
        "finisher": finishers[-1] if finishers else None,
    }
    return expected.items() <= row.items()


def _check_leaves(kind: str, expected: Mapping[int, Mapping[UUID, bytes]]) -> Iterator[Finding]:
    """Check that these bundles have these leaves, and are signed."""
    bundles.fill((found := Bundle.objects.defer("totals").in_bulk(expected)).values())
    for bundle_id, of_rows in expected.items():
        bundle, signed = found.get(bundle_id), {}
        if bundle and merkle.Tree(leaves := bundles.leaves_of(bundle)).root == bytes(bundle.root):
            signed = dict(zip([*bundle.rounds, *bundle.transfers], leaves, strict=False))
        for subject in (subject for subject, leaf in of_rows.items() if signed.get(subject) != leaf):
            name, round_id = ("It", subject) if kind == Kind.ROUNDS else (f"Transfer {subject}", None)
            yield Finding("checkpoint_mismatch", round_id, f"{name} is not what bundle {bundle_id} signed.")
    yield from _check_signed(found.values())


def _check_signed(found: Iterable[Bundle]) -> Iterator[Finding]:
    """Check that these bundles' roots lead to the roots of checkpoints that have a trusted signature."""
    numbers = {bundle.checkpoint or 0 for bundle in found}
    checkpoints, trees = Checkpoint.objects.in_bulk(numbers), signed_totals.trees_of(numbers)
    for number in sorted(numbers):
        if row := checkpoints.get(number):
            yield from (*checks.check_signature(row), *checks.check_root(row, trees[number].tree))
        else:
            yield Finding("archive_mismatch", None, f"Archived rows name checkpoint {number}, which does not exist.")


def _check_bundles(table: Any) -> Iterator[Finding]:
    """Check that each bundle in a file has its root, and that the archive has all of its rounds and transfers."""
    rows = table.to_pylist()
    roots = dict(Bundle.objects.filter(id__in=[row["id"] for row in rows]).values_list("id", "root"))
    for row in rows:
        bundle = Bundle(id=row["id"], leaves=row["leaves"], root=roots.get(row["id"], b""))
        yield from checks.check_archived_leaves(bundle)
    for kind in (Kind.ROUNDS, Kind.TRANSFERS):
        heartbeat.note_progress()
        if absent := catalogue.absent(kind, [UUID(key) for row in rows for key in row[kind]]):
            yield Finding(
                "archive_mismatch", None, f"The archive lacks {kind} that were signed, such as {min(absent)}."
            )


def _is_carried_rightly(part: Part, table: Any) -> bool:
    """Compare the carried rows with the file. Those that name no file count against the next file, or the last."""
    before = Part.objects.filter(id__lt=part.id).order_by("id").values_list("id", flat=True).last()
    share = {"part__gt": before} if before is not None else {}
    if Part.objects.filter(id__gt=part.id).exists():
        share["part__lte"] = part.id
    stored = (row for model in carried.MODELS for row in model._default_manager.filter(**share))
    return _counted(stored) == _counted(carried.rows_of(part.kind, table))


def _counted(rows: Iterable[Carried]) -> Counter[tuple[object, ...]]:
    values_of = {model: attrgetter(*carried.columns_of(model)) for model in carried.MODELS}
    return Counter((type(row), *values_of[type(row)](row)) for row in rows)
