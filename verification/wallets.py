"""Reconciles the ledger: each transfer with the one before it, and each wallet with its last transfer."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db.models import Q
from msgspec import Struct
from msgspec.structs import replace

from casino.core.database import bounded_transaction, id_array, query
from casino.core.ids import last_id
from casino.players.models import Account
from ledger import history
from ledger.currencies import wallet_id_of
from ledger.models import Kind, Transfer, Wallet
from ledger.totals import Totals
from verification import key_ranges
from verification.findings import Finding, differing
from verification.ledger_constraints import check_constraints

LOOK_BACK = 100


class Entry(Struct, frozen=True):
    """A transfer, as a checkpoint signs it. These fields must therefore never change."""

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

    @classmethod
    def of(cls, transfer: Transfer) -> "Entry":
        return cls(*(getattr(transfer, name) for name in cls.__struct_fields__))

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


# The archive leaves behind each wallet's last transfer and last bet, which stand in for all the transfers before them.
_COLUMNS = "seq, kind, balance, staked, won, minutes, created_at"
_LATEST_BELOW = f"""
    SELECT * FROM (
        (SELECT {_COLUMNS} FROM ledger_transfer
            WHERE wallet_id = asked.wallet AND seq < asked.below ORDER BY seq DESC LIMIT {{count}})
        UNION ALL (SELECT {_COLUMNS} FROM archive_closingtransfer
            WHERE wallet_id = asked.wallet AND seq < asked.below ORDER BY seq DESC LIMIT {{count}})
    ) AS either ORDER BY seq DESC LIMIT {{count}}
"""
# A wallet's totals as its transfers below `asked.below` leave them. The last bet is sought only among the latest few.
_TOTALS_BELOW = f"""
    LEFT JOIN LATERAL (
        SELECT balance, seq, staked, won, minutes, CASE WHEN kind IN ('stake', 'minute') THEN created_at ELSE (
            SELECT created_at FROM ({_LATEST_BELOW.format(count="%(look_back)s")}) AS latest
            WHERE kind IN ('stake', 'minute') ORDER BY seq DESC LIMIT 1
        ) END, created_at
        FROM ({_LATEST_BELOW.format(count=1)}) AS last
    ) AS totals ON true
"""
_ENTRIES = f"SELECT {', '.join(Entry.__struct_fields__)} FROM ledger_transfer WHERE id = ANY(%s)"
_BEFORE = f"""
    SELECT totals.* FROM unnest(%(wallets)s::uuid[], %(seqs)s::bigint[]) WITH ORDINALITY AS asked (wallet, below, place)
    {_TOTALS_BELOW} ORDER BY place
"""
# This is one statement, so that a wallet and its last transfer are read at the same moment.
_WALLETS = f"""
    SELECT {", ".join(f"asked.{name}" for name in Totals.__struct_fields__)}, totals.*
    FROM (SELECT *, id AS wallet, {2**63 - 1} AS below FROM ledger_wallet WHERE id = ANY(%(wallets)s)) AS asked
    {_TOTALS_BELOW}
"""


def entries(transfer_ids: Collection[UUID]) -> list[Entry]:
    """Return those of these transfers that exist."""
    return [Entry(*row) for row in query(_ENTRIES, [id_array(transfer_ids)])]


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
    for row in query(_WALLETS, {"wallets": id_array(wallet_ids), "look_back": LOOK_BACK}):
        yield from _compare(_with_last_bet(_totals(row[0], row[width:])), Totals(*row[:width]))
    accounts = Account.objects.filter(wallet__in=wallet_ids)
    for wallet_id, player_id, currency in accounts.values_list("wallet", "player", "currency"):
        if wallet_id != wallet_id_of(player_id, currency):
            yield Finding("balance_mismatch", None, f"Wallet {wallet_id} is shown as another player's or currency's.")


def add_up(wallet_id: UUID, so_far: Sum | None = None) -> Sum:
    """Add up a wallet's transfers since the archive's closing totals. Given an earlier result, go on from that."""
    so_far = so_far or _closing_sum(wallet_id)
    totals, first_fault, last_read = so_far.totals, so_far.first_fault, so_far.last_read
    while True:
        batch = _entries_after(wallet_id, *last_read)
        for entry in batch:
            totals, fault = _step(totals, entry)
            first_fault, last_read = first_fault or fault, (entry.seq, entry.id)
        if len(batch) < key_ranges.BATCH_SIZE:
            return Sum(totals, first_fault, last_read)


def check_row(wallet: Wallet, expected: Totals) -> Iterator[Finding]:
    """Report a wallet whose row differs from the totals that its transfers give."""
    return _compare(expected, Totals(**{name: getattr(wallet, name) for name in Totals.__struct_fields__}))


def _closing_sum(wallet_id: UUID) -> Sum:
    if not (last := history.last_archived_seq(wallet_id)):
        return Sum(Totals(wallet_id))
    return Sum(_with_last_bet(_totals_below([(wallet_id, last + 1)])[0]), last_read=(last, UUID(int=2**128 - 1)))


@bounded_transaction()
def _entries_after(wallet_id: UUID, seq: int, transfer_id: UUID) -> list[Entry]:
    """Return the next batch of a wallet's transfers. The id breaks ties, since a forged transfer can repeat a `seq`."""
    later = Transfer.objects.filter(Q(seq__gt=seq) | Q(id__gt=transfer_id), wallet=wallet_id, seq__gte=seq)
    rows = later.order_by("seq", "id").values_list(*Entry.__struct_fields__)
    return [Entry(*row) for row in rows[: key_ranges.BATCH_SIZE]]


def _totals_below(places: Sequence[tuple[UUID, int]]) -> list[Totals]:
    """Return, for each wallet and `seq`, the totals that the wallet's earlier transfers leave."""
    wallet_ids, seqs = id_array(wallet for wallet, _ in places), [seq for _, seq in places]
    rows = query(_BEFORE, {"wallets": wallet_ids, "seqs": seqs, "look_back": LOOK_BACK})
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
    """Return a wallet's totals after this transfer, and a finding if the transfer itself records other totals."""
    at = before.time_of_next(entry.created_at)
    if entry.id > last_id(at):  # Its id is later than its date, so no fast clock explains the date.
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
