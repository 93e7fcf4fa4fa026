"""The full audit: all of history, a slice at a time, each as it stood at one moment, on any number of workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q

from casino.archive.models import ClosingNonce, ClosingTransfer, Kind, Month, Part
from casino.core import clock, leases, staff_log
from casino.core.database import bounded_snapshot
from games.books.models import BookFile
from games.jackpots.models import Jackpot, Tally
from games.rules.models import RulesVersion
from games.rules.queries import hash_of
from games.seeds.models import SeedPair
from games.tables.models import Spin
from ledger.models import Transfer, Wallet
from verification import books, finding_store, jackpots, key_ranges, wallets
from verification.checkpoints import checks, coverage, report_checks, signed_totals
from verification.findings import Finding, isolating
from verification.key_ranges import PrimaryKeys
from verification.models import AuditRun, AuditSlice, Bundle, Checkpoint, SignedTotals
from verification.rounds import Rounds
from verification.seeds import check_pairs
from verification.spins import check_spins

SCHEDULE = "(schedule)"
CLOCK_TOLERANCE = timedelta(minutes=1)
LEASE = timedelta(seconds=20)


Check = Callable[[Sequence[Any]], Iterable[Finding]]


@dataclass(frozen=True, slots=True)
class Stage:
    """One pass over one kind of row. A check may read only what belongs to the rows whose keys it is given."""

    name: str
    row_name: str
    keys: key_ranges.Keys
    checks: Sequence[Check]
    weight: int = 1  # what a row costs, beside a round

    @property
    def slice_size(self) -> int:
        return max(key_ranges.BATCH_SIZE // self.weight, 1)


def _check_rules(ids: Sequence[int]) -> Iterator[Finding]:
    for version in RulesVersion.objects.filter(id__in=ids):
        if (found := hash_of(version.document)) != version.rules_hash:
            detail = f"The document of {version} does not match its hash."
            yield Finding("rules_mismatch", None, detail, version.rules_hash, found)


def _check_rounds(ids: Sequence[UUID]) -> Iterator[Finding]:
    return Rounds(ids).check(clock.now())


def _check_transfers(ids: Sequence[UUID]) -> Iterator[Finding]:
    return wallets.check_entries(wallets.entries(ids))


def _check_months(ids: Sequence[int]) -> Iterator[Finding]:
    from verification.archiving.checks import check_months  # which loads pyarrow

    return check_months(ids)


def _check_parts(ids: Sequence[int]) -> Iterator[Finding]:
    from verification.archiving.checks import check_parts  # which loads pyarrow

    return check_parts(ids)


STAGES = (
    Stage("rules", "rules version", PrimaryKeys(RulesVersion), [_check_rules, books.check_versions]),
    Stage("rounds", "round", key_ranges.ROUND_IDS, [_check_rounds, coverage.check_rounds]),
    Stage("transfers", "transfer", PrimaryKeys(Transfer), [_check_transfers, coverage.check_transfers]),
    Stage("wallets", "wallet", PrimaryKeys(Wallet), [wallets.check_wallets]),
    Stage("seeds", "seed pair", PrimaryKeys(SeedPair), [check_pairs], weight=5),
    Stage("live spins", "spin", PrimaryKeys(Spin), [check_spins], weight=5),
    Stage(
        "checkpoints' leaves",
        "bundle",
        PrimaryKeys(Bundle),
        [checks.check_bundles, signed_totals.check_checkpoints_of_bundles],
        weight=25,
    ),
    Stage("checkpoints", "checkpoint", PrimaryKeys(Checkpoint), [checks.check_checkpoints], weight=5),
    Stage("signed totals", "signed totals", PrimaryKeys(SignedTotals), [signed_totals.check_checkpoints_of_totals]),
    Stage("reports", "report", report_checks.BRAND_DAYS, [report_checks.check], weight=5),
    Stage("the archive's manifests", "month", PrimaryKeys(Month), [_check_months], weight=key_ranges.BATCH_SIZE),
    Stage("the archive's files", "file", PrimaryKeys(Part), [_check_parts], weight=key_ranges.BATCH_SIZE),
    Stage("tallies", "tally", PrimaryKeys(Tally), [jackpots.check_tallies, jackpots.check_listed_rounds], weight=25),
    Stage("jackpots", "jackpot", PrimaryKeys(Jackpot), [jackpots.check_pots], weight=5),
    Stage("book files", "book file", PrimaryKeys(BookFile), [books.check_files]),
)


def audit(run: AuditRun, progress: key_ranges.Progress = key_ranges.no_progress) -> Iterator[Finding]:
    """Carry out a new run in this process. It is saved when it has finished."""
    recurring: set[Finding] = set()  # Many slices meet the same broken engine, or the same damaged file.
    while not run.finished_at:
        found = check_slice(slice_ := next_slice(run))
        _count(slice_, run)
        found = [each for each in found if each not in recurring]
        recurring.update(each for each in found if each.code.startswith(("engine_", "archive_")))
        finding_store.record(found, clock.now())
        run.findings += len(found)
        progress(run.done, run.total)
        yield from found
    run.save()


def audit_round(round_id: UUID) -> list[Finding]:
    with bounded_snapshot(Transfer):
        found = isolating(_check_rounds, [round_id], lambda key: ("round", key))
    finding_store.record(found, clock.now())
    return found


def start(*, staff: str, now: datetime) -> bool:
    """Create a run for the workers to carry out. Return False if one is under way already."""
    try:
        with transaction.atomic():
            AuditRun.objects.create(started_by=staff, started_at=now)
            if staff != SCHEDULE:
                staff_log.record(staff=staff, action="Started a full audit", now=now)
    except IntegrityError:
        return False
    return True


def start_if_due(now: datetime) -> None:
    """Start a run unless one is under way or has finished lately. One dated in the future was timed by a fast clock."""
    lately = Q(finished_at__gt=now - settings.FULL_AUDIT_INTERVAL, finished_at__lte=now + CLOCK_TOLERANCE)
    if not AuditRun.objects.filter(lately | Q(finished_at=None)).exists():
        start(staff=SCHEDULE, now=now)


def is_under_way() -> bool:
    """Return whether a run has yet to finish."""
    return AuditRun.objects.filter(finished_at=None).exists()


def carry_on(now: datetime) -> bool:
    """Check one slice of the run that is under way, and return whether there was one to take."""
    if not (slice_ := _lease(now)):
        return False
    found = check_slice(slice_)
    with transaction.atomic():
        run = AuditRun.objects.select_for_update().filter(id=slice_.run_id).first()
        if run and slice_.delete()[0]:  # or its lease ran out, and another worker finished it first
            finding_store.record(found, now)
            run.findings += len(found)
            _count(slice_, run)
            run.save()
    return True


def _lease(now: datetime) -> AuditSlice | None:
    with transaction.atomic():
        if not (run := AuditRun.objects.filter(finished_at=None).select_for_update().first()):
            return None
        if not leases.available(run.slices.all(), now).exists():
            slice_ = next_slice(run)
            run.save()
            if slice_.stage == len(STAGES) and run.slices.exists():
                return None  # The last slice ends the run, so it waits for all the others.
            slice_.save()
        return leases.take(run.slices.all(), now + LEASE, now)


def next_slice(run: AuditRun) -> AuditSlice:
    """Return the run's next slice, and move the run past it. The caller saves both.

    Each stage stops at the highest key that there was when it began, or a run could chase new play for ever. The last
    slice has no keys. It checks the anchor, and the reports that no stage can list.
    """
    run.total = run.total or sum(stage.keys.estimate() * stage.weight for stage in STAGES)
    while run.stage < len(STAGES):
        stage = STAGES[run.stage]
        if run.after is None:
            run.through = stage.keys.highest()
        if keys := list(map(str, stage.keys.between(run.after, run.through, stage.slice_size))):
            run.after = keys[-1]
            return AuditSlice(run=run, stage=run.stage, keys=keys)
        run.stage, run.after = run.stage + 1, None
    return AuditSlice(run=run, stage=run.stage, keys=[])


def check_slice(slice_: AuditSlice) -> list[Finding]:
    """Check a slice's rows as they stood at one moment, and return the findings without recording them."""
    if slice_.stage == len(STAGES):
        of_anchor = list(checks.check_anchor())  # a file, which a snapshot would not hold still
        with bounded_snapshot():
            return [*of_anchor, *report_checks.check_unlisted(), *_check_nothing_is_carried_from_no_file()]
    stage, found = STAGES[slice_.stage], []
    keys = list(map(stage.keys.parse, slice_.keys))
    with bounded_snapshot(Transfer):
        for check in stage.checks:
            found += isolating(check, keys, lambda key: (stage.row_name, key))
    return list(dict.fromkeys(found))


def _check_nothing_is_carried_from_no_file() -> Iterator[Finding]:
    """Report closing totals in a casino with no archive. Where there are files, the checks of those do this."""
    if not Part.objects.exists() and (ClosingTransfer.objects.exists() or ClosingNonce.objects.exists()):
        yield Finding("archive_mismatch", None, "The database has closing totals that come from no archived file.")


def _count(slice_: AuditSlice, run: AuditRun) -> None:
    """Add this slice to the run's progress. The caller saves the run."""
    if slice_.stage == len(STAGES):
        run.finished_at, run.total = clock.now(), run.done
        return
    stage, rows = STAGES[slice_.stage], len(slice_.keys)
    run.done += rows * stage.weight
    run.total = max(run.total, run.done)
    if stage.name == "rounds":
        run.rounds += rows
    elif stage.name == "wallets":
        run.wallets += rows
    elif stage.row_name == "file":
        files = Part.objects.filter(id__in=slice_.keys, kind=Kind.ROUNDS, month__dropped_at__isnull=False)
        run.archived_rounds += sum(files.values_list("rows", flat=True))
