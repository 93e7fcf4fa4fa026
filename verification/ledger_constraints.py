"""Checking the ledger's constraints across its monthly partitions, which PostgreSQL cannot do."""

from collections.abc import Collection, Iterator
from uuid import UUID

from casino.archive import catalogue
from casino.core.database import id_array, query
from ledger import history
from ledger.models import Kind
from verification.findings import Finding

# Each test is a subquery with a LIMIT, which holds the planner to one look-up in each partition's index.
_VIOLATIONS = """
    SELECT wallet_id, seq, round, number,
        (SELECT true FROM ledger_wallet WHERE id = own.wallet_id LIMIT 1) IS NULL,
        (SELECT true FROM ledger_transfer WHERE wallet_id = own.wallet_id AND seq = own.seq OFFSET 1 LIMIT 1),
        (SELECT true FROM ledger_transfer WHERE round = own.round AND number = own.number OFFSET 1 LIMIT 1),
        CASE WHEN kind = 'daily_bonus' THEN (
            SELECT true FROM ledger_transfer WHERE kind = 'daily_bonus' AND wallet_id = own.wallet_id
                AND date_pli((created_at AT TIME ZONE 'UTC')::date, coalesce(days_ahead, 0))
                    = date_pli((own.created_at AT TIME ZONE 'UTC')::date, coalesce(own.days_ahead, 0))
            OFFSET 1 LIMIT 1
        ) END,
        kind
    FROM ledger_transfer AS own WHERE id = ANY(%s)
"""
# Only a transfer that was made at the turn of a month, dated by a wrong clock, or forged, has a later one archived.
_BEFORE_AN_ARCHIVED_ONE = """
    SELECT wallet_id, seq FROM ledger_transfer AS own WHERE id = ANY(%s) AND (
        SELECT true FROM archive_closingtransfer AS closing
            JOIN archive_part AS part ON part.id = part_id
        WHERE wallet_id = own.wallet_id AND closing.seq >= own.seq AND part.highest < %s LIMIT 1
    )
"""


def check_constraints(transfer_ids: Collection[UUID]) -> Iterator[Finding]:
    """Check that each transfer has a wallet, and shares with no other a value that must be unique."""
    rows, repeated = query(_VIOLATIONS, [id_array(transfer_ids)]), _repeated_in_archive(transfer_ids)
    for wallet_id, seq, round_id, number, lacks_wallet, repeats_seq, repeats_number, repeats_bonus, kind in rows:
        if lacks_wallet:
            yield Finding("ledger_mismatch", None, f"Wallet {wallet_id} has transfers, but does not exist.")
        if repeats_seq or (wallet_id, seq) in repeated:
            yield Finding("ledger_mismatch", None, f"Wallet {wallet_id} has more than one transfer {seq}.")
        if repeats_bonus:
            yield Finding("ledger_mismatch", None, f"Transfer {seq} of wallet {wallet_id} repeats a day's daily coins.")
        if repeats_number:
            code = "stake_mismatch" if kind in (Kind.STAKE, Kind.FROM_OPERATOR) else "payout_mismatch"
            yield Finding(code, round_id, f"The round's entry number {number} was posted more than once.")


def _repeated_in_archive(transfer_ids: Collection[UUID]) -> set[tuple[UUID, int]]:
    """Return the wallet and the `seq` of each of these transfers that an archived transfer has too."""
    below = catalogue.boundary()
    suspects = query(_BEFORE_AN_ARCHIVED_ONE, [id_array(transfer_ids), below]) if below else []
    return {(wallet, seq) for wallet, seq in suspects if any(history.archived_of_wallet(wallet, iter([seq])))}
