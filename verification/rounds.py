"""Checking rounds: their events against the seeds, and their rows and transfers against their events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from uuid import UUID

from msgspec.structs import replace

from games.rounds import store
from games.rounds.events import Record
from games.rounds.runner import POSTPONEMENT
from games.rounds.state import Round, Summary, fold
from games.rules.models import RulesVersion
from games.seeds.models import SeedPair
from games.seeds.vault import SeedUnreadable, Vault
from games.tables.models import Spin
from ledger.models import Kind, Transfer
from verification.findings import Finding, differences, unreadable
from verification.replay import check_chain, replay
from verification.spins import is_bet_on

Moved = dict[str, tuple[UUID, int]]
"""A round's transfers: for each kind, the wallet and the amount."""


def check_rounds(round_ids: Sequence[UUID], now: datetime) -> Iterator[Finding]:
    """Call it inside a snapshot, or a round that settles meanwhile will seem wrong."""
    histories, rows, moved = store.histories(round_ids), store.summaries(round_ids), transfers_of(round_ids)
    rounds = []
    for round_id, records in histories.items():
        yield from check_chain(records)
        folded = try_fold(round_id, records)
        if isinstance(folded, Finding):
            yield folded
        else:
            rounds.append(folded)

    commitments = {round_.opened.server_seed_hash for round_ in rounds}
    vault = Vault(commitments)
    pairs, spins = SeedPair.objects.in_bulk(commitments), Spin.objects.in_bulk(commitments)
    published = set(RulesVersion.objects.values_list("game", "number", "rules_hash"))
    for round_ in rounds:
        summary, opened = round_.summary, round_.opened
        if (opened.game, opened.rules_version, opened.rules_hash) not in published:
            yield Finding("rules_mismatch", summary.id, "Its rules are not those published as its version.")
        pair, spin = pairs.get(opened.server_seed_hash), spins.get(opened.server_seed_hash)
        if opened.table_spin:
            if not (spin and is_bet_on(round_, spin)):
                yield Finding("seed_mismatch", summary.id, "Its seeds and rules are not those of its table's spin.")
        elif not pair or (pair.player_id, pair.client_seed) != (opened.player, opened.client_seed):
            yield Finding("seed_mismatch", summary.id, "Its seeds are not a pair of its player's.")
        try:
            yield from replay(histories[summary.id], vault.server_seed(opened.server_seed_hash))
        except SeedUnreadable as error:
            yield Finding("seed_mismatch", summary.id, str(error))
        yield from check_transfers(summary, moved[summary.id])
        yield from check_row(summary, rows.get(summary.id), now)


def try_fold(round_id: UUID, records: Sequence[Record]) -> Round | Finding:
    if not records:
        return Finding("event_missing", round_id, "The round has no events.")
    try:
        return fold(records)
    except Exception as error:
        return Finding("events_unreadable", round_id, f"Its events cannot be read: {unreadable(error)}.")


def transfers_of(round_ids: Sequence[UUID]) -> defaultdict[UUID, Moved]:
    moved: defaultdict[UUID, Moved] = defaultdict(dict)
    rows = Transfer.objects.filter(round__in=round_ids).values_list("round", "kind", "wallet", "amount")
    for round_id, kind, wallet, amount in rows:
        if round_id:
            moved[round_id][kind] = wallet, amount
    return moved


def check_transfers(summary: Summary, moved: Moved) -> Iterator[Finding]:
    for kind, expected in ((Kind.STAKE, summary.stake), (Kind.PAYOUT, summary.payout or 0)):
        wallet, amount = moved.get(kind, (summary.player_id, 0))
        if amount != expected:
            yield Finding(f"{kind}_mismatch", summary.id, f"Its {kind} is {expected}, but the ledger moved {amount}.")
        elif wallet != summary.player_id:
            yield Finding(f"{kind}_mismatch", summary.id, f"Its {kind} is in another player's wallet, {wallet}.")


def check_row(expected: Summary, row: Summary | None, now: datetime) -> Iterator[Finding]:
    if row is None:
        yield Finding("round_row_mismatch", expected.id, "It has events but no row.")
        return
    if expected.due_at and row.due_at and expected.due_at < row.due_at <= now + POSTPONEMENT:
        row = replace(row, due_at=expected.due_at)  # postponed for a moment, which leaves no event
    if row != expected:
        detail = "; ".join(differences(expected, row))
        yield Finding("round_row_mismatch", expected.id, f"Its row differs from its events: {detail}.")
