"""Rebuilding round rows from events, wallets from transfers, and reports from signed totals. It never moves a coin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from casino.core.database import snapshot
from casino.players.locking import lock_player
from games.rounds import store
from games.rounds.state import Summary
from games.seeds.models import CurrentPair
from ledger import operations as ledger
from ledger.models import Wallet
from verification import rounds, scanning, seeds, wallets
from verification.checkpoints import signed_totals
from verification.findings import Finding
from verification.replay import check_chain


@dataclass
class Differences:
    rounds_compared: int = 0
    wallets_compared: int = 0
    findings: list[Finding] = field(default_factory=list)
    # What to mend: rounds' rows, wallets' rows, and players' next nonces.
    rounds: list[UUID] = field(default_factory=list)
    wallets: list[UUID] = field(default_factory=list)
    counters: list[UUID] = field(default_factory=list)
    has_wrong_reports: bool = False


def compare(progress: scanning.Progress = scanning.no_progress) -> Differences:
    """Reads one snapshot, and changes nothing."""
    found = Differences()
    with snapshot():
        for batch in scanning.round_ids(progress):
            found.rounds_compared += len(batch)
            for round_id, finding in _compare_rounds(batch):
                found.findings.append(finding)
                found.rounds.append(round_id)
        for wallet in scanning.wallets():
            found.wallets_compared += 1
            for finding in wallets.check_row(wallet, wallets.add_up(wallet)[0]):
                found.findings.append(finding)
                found.wallets.append(wallet.id)
        for player_id, nonce in seeds.counters_behind():
            detail = f"The next nonce of player {player_id} is one already used. It should be {nonce}."
            found.findings.append(Finding("nonce_mismatch", None, detail))
            found.counters.append(player_id)
        found.findings += (of_reports := list(signed_totals.check_reports()))
        found.has_wrong_reports = bool(of_reports)
    return found


def mend(found: Differences) -> list[Finding]:
    """Each row is worked out again under its lock, so play can go on. Returns what cannot be mended."""
    attempts = [*map(_mend_round, found.rounds), *map(_mend_wallet, found.wallets)]
    attempts += [signed_totals.mend_reports()] if found.has_wrong_reports else []
    for player_id in found.counters:
        _mend_counter(player_id)
    return [blocker for blocker in attempts if blocker]


def _compare_rounds(round_ids: Sequence[UUID]) -> Iterator[tuple[UUID, Finding]]:
    rows, now = store.summaries(round_ids), timezone.now()
    for round_id, records in store.histories(round_ids).items():
        folded = rounds.try_fold(round_id, records)
        findings = (
            [folded] if isinstance(folded, Finding) else rounds.check_row(folded.summary, rows.get(round_id), now)
        )
        yield from ((round_id, finding) for finding in findings)


def _mend_round(round_id: UUID) -> Finding | None:
    try:
        with transaction.atomic():
            store.lock(round_id)
            expected = _trusted_summary(round_id)
            if isinstance(expected, Finding):
                return expected
            store.write(expected)
    except IntegrityError:
        return Finding("round_row_mismatch", round_id, "The row that its events give clashes with another row.")
    return None


def _trusted_summary(round_id: UUID) -> Summary | Finding:
    """Events that were altered, or that the ledger contradicts, are not copied into a row."""
    records = store.histories([round_id])[round_id]
    folded = rounds.try_fold(round_id, records)
    if isinstance(folded, Finding):
        return folded
    moved = rounds.transfers_of([round_id])[round_id]
    doubts = [*check_chain(records), *rounds.check_transfers(folded.summary, moved)]
    return doubts[0] if doubts else folded.summary


def _mend_wallet(wallet_id: UUID) -> Finding | None:
    with transaction.atomic():
        ledger.lock([wallet_id])
        totals, bad_transfer = wallets.add_up(Wallet.objects.get(id=wallet_id))
        if not bad_transfer:
            ledger.correct(totals)
        return bad_transfer


def _mend_counter(player_id: UUID) -> None:
    """It is only ever raised: a nonce used again would repeat a round that the player has seen."""
    with transaction.atomic():
        lock_player(player_id)
        for _, nonce in seeds.counters_behind().filter(player=player_id):
            CurrentPair.objects.filter(player=player_id).update(nonce=nonce)
