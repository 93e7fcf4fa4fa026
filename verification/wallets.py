"""Reconciling the ledger: each transfer with the one before it, and each wallet with its last."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from msgspec import Struct

from casino.core.ids import last_id
from casino.core.sql import array, run, text_array
from ledger.currencies import wallet_id_of
from ledger.models import Transfer, Wallet
from ledger.totals import Totals
from verification.findings import Finding, differing
from verification.scanning import BATCH_SIZE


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


# A wallet's totals as its transfers below `asked.below` leave them.
_TOTALS_BELOW = """
    LEFT JOIN LATERAL (
        SELECT balance, seq, staked, won, minutes, (
            SELECT created_at FROM ledger_transfer
            WHERE wallet_id = asked.wallet AND seq < asked.below AND kind IN ('stake', 'minute')
            ORDER BY seq DESC LIMIT 1
        ), created_at
        FROM ledger_transfer WHERE wallet_id = asked.wallet AND seq < asked.below ORDER BY seq DESC LIMIT 1
    ) AS totals ON true
"""
_ENTRIES = f"SELECT {', '.join(Entry.__struct_fields__)} FROM ledger_transfer WHERE id = ANY($1)"
_ACCOUNTS = "SELECT wallet_id, player_id, currency FROM players_account WHERE wallet_id = ANY($1)"
_BEFORE = f"""
    SELECT totals.* FROM unnest($1::uuid[], $2::bigint[]) WITH ORDINALITY AS asked (wallet, below, place)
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
    rows = run(_BEFORE, array(entry.wallet_id for entry in found), text_array(str(entry.seq) for entry in found))
    for entry, before in zip(found, rows, strict=True):
        if finding := _step(_totals(entry.wallet_id, before), entry)[1]:
            yield finding


def check_wallets(wallet_ids: Collection[UUID]) -> Iterator[Finding]:
    width = len(Totals.__struct_fields__)
    for row in run(_WALLETS, array(wallet_ids)):
        yield from _compare(_totals(row[0], row[width:]), Totals(*row[:width]))
    for wallet_id, player_id, currency in run(_ACCOUNTS, array(wallet_ids)):
        if wallet_id != wallet_id_of(player_id, currency):
            yield Finding("balance_mismatch", None, f"Wallet {wallet_id} is shown as another player's or currency's.")


def add_up(wallet: Wallet) -> tuple[Totals, Finding | None]:
    """What all its transfers add up to, and the first of them whose own running totals disagree."""
    totals, first = Totals(wallet.id), None
    rows = Transfer.objects.filter(wallet=wallet).order_by("seq").values_list(*Entry.__struct_fields__)
    for row in rows.iterator(BATCH_SIZE):
        totals, finding = _step(totals, Entry(*row))
        first = first or finding
    return totals, first


def check_row(wallet: Wallet, expected: Totals) -> Iterator[Finding]:
    return _compare(expected, Totals(**{name: getattr(wallet, name) for name in Totals.__struct_fields__}))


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
        yield Finding("balance_mismatch", None, detail, *differing(expected, stored))
