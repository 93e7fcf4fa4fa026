"""Reconciling the ledger: each transfer with the one before it, and each wallet with its last."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from casino.core.ids import last_id
from casino.core.sql import array, run, text_array
from ledger.currencies import wallet_id_of
from ledger.models import Kind, Wallet
from ledger.totals import Totals
from verification import scanning
from verification.findings import Finding, differing
from verification.ledger_constraints import check_constraints

LOOK_BACK = 100


class Entry(Struct, frozen=True):
    """A row of `Transfer`, whole. A checkpoint signs these fields, so they never change."""

    id: UUID
    wallet_id: UUID
    seq: int
    kind: str
    house: str
    into_wallet: bool
    amount: int
    balance: int
    staked: int
    won: int
    minutes: int
    round: UUID | None
    reason: str
    created_at: datetime

    @property
    def change(self) -> int:
        return self.amount if self.into_wallet else -self.amount


class _Running(Struct, frozen=True):
    seq: int
    balance: int
    staked: int
    won: int
    minutes: int
    time: datetime | None


@dataclass(frozen=True, slots=True)
class Sum:
    """What a wallet's transfers add up to, as far as one of them."""

    totals: Totals
    first_fault: Finding | None = None  # the first transfer whose own running totals disagree
    last_read: tuple[int, UUID] = (-(2**63), UUID(int=0))  # that transfer's `seq` and id


# A wallet's totals as its transfers below `asked.below` leave them. The last bet is sought only among the latest few.
_TOTALS_BELOW = """
    LEFT JOIN LATERAL (
        SELECT balance, seq, staked, won, minutes, (
            SELECT created_at FROM (
                SELECT seq, kind, created_at FROM ledger_transfer
                WHERE wallet_id = asked.wallet AND seq < asked.below ORDER BY seq DESC LIMIT $2
            ) AS latest WHERE kind IN ('stake', 'minute') ORDER BY seq DESC LIMIT 1
        ), created_at
        FROM ledger_transfer WHERE wallet_id = asked.wallet AND seq < asked.below ORDER BY seq DESC LIMIT 1
    ) AS totals ON true
"""
_ENTRIES = f"SELECT {', '.join(Entry.__struct_fields__)} FROM ledger_transfer WHERE id = ANY($1)"
# The id breaks ties, since whoever can write a second transfer with one `seq` can drop the constraint against it.
_NEXT_ENTRIES = f"""
    SELECT {", ".join(Entry.__struct_fields__)} FROM ledger_transfer
    WHERE wallet_id = $1 AND seq >= $2 AND (seq > $2 OR id > $3) ORDER BY seq, id LIMIT $4
"""
_ACCOUNTS = "SELECT wallet_id, player_id, currency FROM players_account WHERE wallet_id = ANY($1)"
_BEFORE = f"""
    SELECT totals.* FROM unnest($1::uuid[], $3::bigint[]) WITH ORDINALITY AS asked (wallet, below, place)
    {_TOTALS_BELOW} ORDER BY place
"""
# In one statement, so that a wallet and its last transfer are of one moment.
_WALLETS = f"""
    SELECT {", ".join(f"asked.{name}" for name in Totals.__struct_fields__)}, totals.*
    FROM (SELECT *, id AS wallet, {2**63 - 1} AS below FROM ledger_wallet WHERE id = ANY($1)) AS asked {_TOTALS_BELOW}
"""


def entries(transfer_ids: Collection[UUID]) -> list[Entry]:
    return [Entry(*row) for row in run(_ENTRIES, array(transfer_ids))]


def check_entries(found: Collection[Entry]) -> Iterator[Finding]:
    """Check that each transfer's running totals follow from those of the one before it, and that it repeats none."""
    for entry, before in zip(found, _totals_below([(entry.wallet_id, entry.seq) for entry in found]), strict=True):
        is_bet = entry.kind in (Kind.STAKE, Kind.MINUTE)
        if finding := _step(_with_last_bet(before) if is_bet else before, entry)[1]:
            yield finding
    yield from check_constraints([entry.id for entry in found])


def check_wallets(wallet_ids: Collection[UUID]) -> Iterator[Finding]:
    """Check each wallet's row against its last transfer, and its account against its id."""
    width = len(Totals.__struct_fields__)
    for row in run(_WALLETS, array(wallet_ids), LOOK_BACK):
        yield from _compare(_with_last_bet(_totals(row[0], row[width:])), Totals(*row[:width]))
    for wallet_id, player_id, currency in run(_ACCOUNTS, array(wallet_ids)):
        if wallet_id != wallet_id_of(player_id, currency):
            yield Finding("balance_mismatch", None, f"Wallet {wallet_id} is shown as another player's or currency's.")


def add_up(wallet_id: UUID, so_far: Sum | None = None) -> Sum:
    """Add up all of a wallet's transfers, a batch at a time. Given an earlier result, add only those made since."""
    so_far = so_far or Sum(Totals(wallet_id))
    totals, first_fault, last_read = so_far.totals, so_far.first_fault, so_far.last_read
    while True:
        rows = run(_NEXT_ENTRIES, wallet_id, *last_read, scanning.BATCH_SIZE)
        for entry in (Entry(*row) for row in rows):
            totals, fault = _step(totals, entry)
            first_fault, last_read = first_fault or fault, (entry.seq, entry.id)
        if len(rows) < scanning.BATCH_SIZE:
            return Sum(totals, first_fault, last_read)


def check_row(wallet: Wallet, expected: Totals) -> Iterator[Finding]:
    return _compare(expected, Totals(**{name: getattr(wallet, name) for name in Totals.__struct_fields__}))


def _totals_below(places: Sequence[tuple[UUID, int]]) -> list[Totals]:
    """Return, for each wallet and `seq`, the totals that the wallet's earlier transfers leave."""
    wallet_ids, seqs = array(wallet for wallet, _ in places), text_array(str(seq) for _, seq in places)
    rows = run(_BEFORE, wallet_ids, LOOK_BACK, seqs)
    return [_totals(wallet, row) for (wallet, _), row in zip(places, rows, strict=True)]


def _with_last_bet(totals: Totals) -> Totals:
    """Fill in the time of the wallet's last bet, if that bet is further back than `LOOK_BACK` transfers.

    Only a bet raises `staked` or `minutes`, and nothing lowers them. So the last bet is the first transfer that has
    their present values, and a binary search finds it without reading the transfers in between.
    """
    if totals.last_bet_at or not (totals.staked or totals.minutes):
        return totals

    def after(seq: int) -> Totals:
        return _totals_below([(totals.id, seq + 1)])[0]

    progress = attrgetter("staked", "minutes")
    last_bet = bisect_left(range(totals.seq), progress(totals), key=lambda seq: progress(after(seq)))
    return replace(totals, last_bet_at=after(last_bet).last_bet_at)


def _totals(wallet_id: UUID, row: tuple[Any, ...]) -> Totals:
    return Totals(wallet_id) if row[0] is None else Totals(wallet_id, *row)


def _step(before: Totals, entry: Entry) -> tuple[Totals, Finding | None]:
    at = before.time_of_next(entry.created_at)
    if entry.id > last_id(at):  # its id was made later than its date, so it is not a return from a fast clock
        at = max(at, before.last_moved_at or at)
    after = before.after(entry.kind, entry.change, at)
    expected = _Running(after.seq, after.balance, after.staked, after.won, after.minutes, after.last_moved_at)
    recorded = _Running(entry.seq, entry.balance, entry.staked, entry.won, entry.minutes, entry.created_at)
    if expected == recorded:
        return after, None
    detail = f"Transfer {entry.seq} of wallet {entry.wallet_id} does not follow from those before it."
    return after, Finding("ledger_mismatch", entry.round, detail, *differing(expected, recorded))


def _compare(expected: Totals, stored: Totals) -> Iterator[Finding]:
    if stored != expected:
        detail = f"Wallet {stored.id} differs from its transfers."
        yield Finding("balance_mismatch", None, detail, *differing(expected, stored), mendable=True)
