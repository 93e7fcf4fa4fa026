"""Rebuilds round rows from events, wallets from transfers, and reports from signed totals. It never moves a coin."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from uuid import UUID

from django.db import IntegrityError

from casino.core import clock
from casino.core.database import bounded_snapshot, bounded_transaction
from casino.players.locking import lock_player
from games.jackpots.models import Jackpot, Tally
from games.rounds import history, store
from games.rounds.state import Summary
from games.seeds.models import CurrentPair
from ledger import operations as ledger
from ledger.models import Transfer, Wallet
from verification import finding_store, jackpots, key_ranges, rounds, seeds, wallets
from verification.checkpoints import report_checks
from verification.findings import Finding, isolating

# A round that cannot be replayed here, as when this host lacks its seed's key, is not thereby in doubt.
_NOT_DOUBTS = ("round_row_mismatch", "seed_mismatch", "engine_failed")


@dataclass(frozen=True, slots=True)
class Repair:
    """Differences that one step mends. The step returns None, or the finding that says why it changed nothing."""

    findings: Sequence[Finding]
    carry_out: Callable[[], Finding | None]


@dataclass
class Comparison:
    """How many rows were compared with their history, and the repairs for those that differ."""

    rounds_compared: int = 0
    wallets_compared: int = 0
    repairs: list[Repair] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [finding for repair in self.repairs for finding in repair.findings]


@dataclass
class Outcome:
    """The differences that a rebuild mended, and why it left the others."""

    mended: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)  # why each of the other repairs was not made


def compare(progress: key_ranges.Progress = key_ranges.no_progress) -> Comparison:
    """Compare every row with its history, and change nothing. Each batch is read in its own snapshot."""
    found, rounds_in_all = Comparison(), key_ranges.ROUND_IDS.estimate()
    for batch in key_ranges.batches(key_ranges.ROUND_IDS):
        found.repairs += compare_rounds(batch)
        found.rounds_compared += len(batch)
        progress(found.rounds_compared, max(found.rounds_compared, rounds_in_all))
    for batch in key_ranges.batches(key_ranges.PrimaryKeys(Wallet)):
        found.repairs += _compare_wallets(batch)
        found.wallets_compared += len(batch)
    for batch in key_ranges.batches(key_ranges.PrimaryKeys(CurrentPair)):
        for counter in seeds.counters_behind(batch):
            found.repairs.append(Repair([counter.finding], partial(_mend_counter, counter.player_id)))
    found.repairs += _compare_jackpots()
    if of_reports := list(report_checks.check_since(None)):
        found.repairs.append(Repair(of_reports, report_checks.mend))
    return found


def compare_rounds(round_ids: Sequence[UUID]) -> list[Repair]:
    """Return a repair for each of these rounds whose row differs from its events."""
    with bounded_snapshot(Transfer):
        findings = isolating(_differences_of_rows, round_ids, lambda key: ("round", key))
    return [Repair([finding], partial(_mend_round, finding)) for finding in findings]


def mend(repairs: Iterable[Repair], *, staff: str, now: datetime) -> Outcome:
    """Carry out the repairs, and resolve the audit's findings about what they mend.

    Each row is worked out again under its lock, so play can go on.
    """
    outcome = Outcome()
    for repair in repairs:
        if doubt := repair.carry_out():
            outcome.doubts.append(doubt)
        else:
            finding_store.resolve_mended(repair.findings, staff=staff, now=now)
            outcome.mended += repair.findings
    return outcome


def _differences_of_rows(round_ids: Sequence[UUID]) -> Iterator[Finding]:
    """Yield how each row differs from its events or, if those events are in doubt, the reason for the doubt."""
    rows, now = history.summaries(round_ids), clock.now()
    for round_id, records in history.histories(round_ids).items():
        folded = rounds.try_fold(round_id, records)
        if isinstance(folded, Finding):
            yield folded
        elif difference := next(rounds.check_row(folded.summary, rows.get(round_id), now), None):
            trusted = _trusted_summary(round_id)
            yield trusted if isinstance(trusted, Finding) else difference


def _compare_wallets(wallet_ids: Collection[UUID]) -> list[Repair]:
    with bounded_snapshot(Transfer):
        return [
            Repair([finding], partial(_mend_wallet, wallet.id))
            for wallet in Wallet.objects.filter(id__in=wallet_ids).order_by("id")
            for finding in wallets.check_row(wallet, wallets.add_up(wallet.id).totals)
        ]


def _compare_jackpots() -> Iterator[Repair]:
    """Check the jackpots' tallies and pots. Those are history, so a difference can only be reported."""
    for batch in key_ranges.batches(key_ranges.PrimaryKeys(Tally)):
        with bounded_snapshot(Transfer):
            findings = isolating(jackpots.check_tallies, batch, lambda key: ("tally", key))
        yield from (Repair([finding], partial(_leave, finding)) for finding in findings)
    for jackpot_id in Jackpot.objects.values_list("pk", flat=True):
        if finding := _check_pot(jackpot_id):  # It is checked again once the pot's own row has been mended.
            yield Repair([finding], partial(_check_pot, jackpot_id))


def _leave(finding: Finding) -> Finding:
    return finding


def _check_pot(jackpot_id: UUID) -> Finding | None:
    with bounded_snapshot():
        return next(jackpots.check_pots([jackpot_id]), None)


def _mend_round(difference: Finding) -> Finding | None:
    """Write a round's row again from its events, under the round's lock, or return why they are in doubt."""
    if not (difference.mendable and (round_id := difference.round)):
        return difference
    try:
        with bounded_transaction():
            store.lock(round_id)
            expected = _trusted_summary(round_id)
            if isinstance(expected, Finding):
                return expected
            store.write(expected)
    except IntegrityError:
        return Finding("round_row_mismatch", round_id, "The row that its events give clashes with another row.")
    return None


def _trusted_summary(round_id: UUID) -> Summary | Finding:
    """Return the row that a round's events give, unless their hashes, the seeds or the ledger contradict them."""
    batch = rounds.Rounds([round_id])
    doubts = (finding for finding in batch.check_histories(clock.now()) if finding.code not in _NOT_DOUBTS)
    return next(doubts, None) or batch.folded[0].summary


def _mend_wallet(wallet_id: UUID) -> Finding | None:
    """Add up the wallet's history before taking its lock, so that its player waits only for the newest transfers."""
    so_far = wallets.add_up(wallet_id)
    with bounded_transaction():
        ledger.lock([wallet_id])
        whole = wallets.add_up(wallet_id, so_far)
        if not whole.first_fault:
            ledger.correct(whole.totals)
        return whole.first_fault


def _mend_counter(player_id: UUID) -> None:
    """Raise the player's next nonce. It is never lowered, as a nonce used again would repeat a round already seen."""
    with bounded_transaction():
        lock_player(player_id)
        for counter in seeds.counters_behind([player_id]):
            CurrentPair.objects.filter(player=player_id).update(nonce=counter.first_unused)
