"""Checking the ledger's constraints across its monthly partitions, which PostgreSQL cannot do."""

from collections.abc import Collection, Iterator
from uuid import UUID

from casino.core.database import id_array, query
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


def check_constraints(transfer_ids: Collection[UUID]) -> Iterator[Finding]:
    """Check that each transfer has a wallet, and shares with no other a value that must be unique."""
    rows = query(_VIOLATIONS, [id_array(transfer_ids)])
    for wallet_id, seq, round_id, number, lacks_wallet, repeats_seq, repeats_number, repeats_bonus, kind in rows:
        if lacks_wallet:
            yield Finding("ledger_mismatch", None, f"Wallet {wallet_id} has transfers, but does not exist.")
        if repeats_seq:
            yield Finding("ledger_mismatch", None, f"Wallet {wallet_id} has more than one transfer {seq}.")
        if repeats_bonus:
            yield Finding("ledger_mismatch", None, f"Transfer {seq} of wallet {wallet_id} repeats a day's daily coins.")
        if repeats_number:
            code = "stake_mismatch" if kind in (Kind.STAKE, Kind.FROM_OPERATOR) else "payout_mismatch"
            yield Finding(code, round_id, f"The round's entry number {number} was posted more than once.")
