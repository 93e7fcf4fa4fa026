"""The full audit: all of history, a slice at a time, each as it stood at one moment, on any number of workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Model
from django.utils import timezone

from casino.core import staff_log
from casino.core.database import snapshot
from games.rounds.models import RoundRow
from games.rules.models import RulesVersion
from games.rules.queries import hash_of
from games.seeds.models import SeedPair
from games.tables.models import Spin
from ledger.models import Transfer, Wallet
from verification import recording, scanning, wallets
from verification.checkpoints import checks, signed_totals
from verification.findings import Finding, isolating
from verification.models import AuditRun, AuditSlice, Bundle, Checkpoint
from verification.rounds import Rounds
from verification.seeds import check_pairs
from verification.spins import check_spins

SCHEDULE = "(schedule)"
LEASE = timedelta(seconds=20)


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    model: type[Model]
    check: Callable[[Sequence[Any]], Iterable[Finding]]
    weight: int = 1  # what a row costs, beside a round

    def keys_after(self, last: str | None) -> Sequence[Any]:
        if self.model is RoundRow:
            return scanning.rounds_after(last)
        return scanning.keys_after(self.model, last, max(scanning.BATCH_SIZE // self.weight, 1))


def _check_rules(ids: Sequence[int]) -> Iterator[Finding]:
    for version in RulesVersion.objects.filter(id__in=ids):
        if (found := hash_of(version.document)) != version.rules_hash:
            detail = f"The document of {version} does not match its hash."
            yield Finding("rules_mismatch", None, detail, version.rules_hash, found)


STAGES = (
    Stage("rules", RulesVersion, _check_rules),
    Stage("rounds", RoundRow, lambda ids: Rounds(ids).check(timezone.now())),
    Stage("transfers", Transfer, lambda ids: wallets.check_entries(wallets.entries(ids))),
    Stage("wallets", Wallet, wallets.check_wallets),
    Stage("seeds", SeedPair, check_pairs, weight=5),
    Stage("live spins", Spin, check_spins, weight=5),
    Stage("checkpoints' leaves", Bundle, checks.check_bundles, weight=25),
    Stage("checkpoints", Checkpoint, checks.check_checkpoints, weight=5),
)


def audit(run: AuditRun, progress: scanning.Progress = scanning.no_progress) -> Iterator[Finding]:
    """Carry out a new run in this process. It is saved when it has finished."""
    of_engines: set[Finding] = set()  # every slice meets them again
    while not run.finished_at:
        found = _check(slice_ := _next_slice(run))
        _count(slice_, run)
        found = [each for each in dict.fromkeys(found) if each not in of_engines]
        of_engines.update(each for each in found if each.code.startswith("engine_"))
        recording.record(found, timezone.now())
        run.findings += len(found)
        progress(run.done, run.total)
        yield from found
    run.save()


def audit_round(round_id: UUID) -> list[Finding]:
    with snapshot():
        found = isolating(lambda ids: Rounds(ids).check(timezone.now()), [round_id], lambda key: ("round", key))
    recording.record(found, timezone.now())
    return found


def start(*, staff: str, now: datetime) -> bool:
    """Leave a new run to the workers. False if one is under way."""
    try:
        with transaction.atomic():
            AuditRun.objects.create(started_by=staff, started_at=now)
            if staff != SCHEDULE:
                staff_log.record(staff=staff, action="Started a full audit", now=now)
    except IntegrityError:
        return False
    return True


def start_if_due(now: datetime) -> None:
    last = AuditRun.objects.order_by("id").last()
    if last is None or (last.finished_at and last.finished_at + settings.FULL_AUDIT_INTERVAL <= now):
        start(staff=SCHEDULE, now=now)


def carry_on(now: datetime) -> bool:
    """One slice of the run under way. False if there was none to take."""
    if not (slice_ := _lease(now)):
        return False
    found = _check(slice_)
    with transaction.atomic():
        run = AuditRun.objects.select_for_update().filter(id=slice_.run_id).first()
        if run and slice_.delete()[0]:  # or its lease ran out, and another worker finished it first
            recording.record(found, now)
            run.findings += len(found)
            _count(slice_, run)
            run.save()
    return True


def _lease(now: datetime) -> AuditSlice | None:
    with transaction.atomic():
        if not (run := AuditRun.objects.filter(finished_at=None).select_for_update().first()):
            return None
        slice_ = run.slices.filter(leased_until__lt=now).first() or _next_slice(run)
        run.save()
        if slice_.stage == len(STAGES) and run.slices.exclude(id=slice_.id).exists():
            return None  # the last slice ends the run, so it waits for all others
        slice_.leased_until = now + LEASE
        slice_.save()
    return slice_


def _next_slice(run: AuditRun) -> AuditSlice:
    """Moves the run on. Neither is saved. The last slice has no keys: it checks the checkpoints and reports."""
    run.total = run.total or sum(stage.model._default_manager.count() * stage.weight for stage in STAGES)
    while run.stage < len(STAGES):
        if keys := list(map(str, STAGES[run.stage].keys_after(run.after))):
            run.after = keys[-1]
            return AuditSlice(run=run, stage=run.stage, keys=keys)
        run.stage, run.after = run.stage + 1, None
    return AuditSlice(run=run, stage=run.stage, keys=[])


def _check(slice_: AuditSlice) -> list[Finding]:
    if slice_.stage == len(STAGES):
        of_anchor = list(checks.check_anchor())  # a file, which a snapshot would not hold still
        with snapshot():
            of_reports = isolating(lambda _: signed_totals.check_reports(), ["totals"], lambda key: ("signed", key))
            return [*of_anchor, *checks.check_coverage(), *signed_totals.check_all_signed(), *of_reports]
    stage = STAGES[slice_.stage]
    keys, name = list(map(stage.model._meta.pk.to_python, slice_.keys)), str(stage.model._meta.verbose_name)
    with snapshot():
        return isolating(stage.check, keys, lambda key: (name, key))


def _count(slice_: AuditSlice, run: AuditRun) -> None:
    """As done. The run is not saved."""
    if slice_.stage == len(STAGES):
        run.finished_at, run.total = timezone.now(), run.done
        return
    stage, rows = STAGES[slice_.stage], len(slice_.keys)
    run.done += rows * stage.weight
    run.total = max(run.total, run.done)
    run.rounds += rows * (stage.model is RoundRow)
    run.wallets += rows * (stage.model is Wallet)
