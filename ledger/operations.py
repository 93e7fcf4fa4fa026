"""The only code that moves coins: lock the wallets, then post. One bet and a whole batch take the same path."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from casino.core.documents import MAX_INTEGER
from casino.core.ids import new_id
from casino.core.notifications import notify, player_channel
from casino.core.refusals import InsufficientFunds, Invalid, InvalidStake
from casino.core.sql import Statement, array, nothing, recordset
from ledger.currencies import COINS, Currency
from ledger.models import House, Kind, Wallet
from ledger.totals import Totals

Locked = dict[UUID, Totals]
"""Wallets that this transaction holds, as they now stand."""

ROOM_FOR_WINS = 2**52  # a wallet that plays keeps this much free below 2^53, since a win is never refused

_HOUSE = {
    Kind.WELCOME: House.PROMOTIONS,
    Kind.CREDIT: House.PROMOTIONS,
    Kind.DAILY_BONUS: House.PROMOTIONS,
    Kind.STAKE: House.GAMES,
    Kind.PAYOUT: House.GAMES,
    Kind.ADJUSTMENT: House.ADJUSTMENTS,
    Kind.DEBIT: House.PROMOTIONS,
    Kind.FREE_PAYOUT: House.PROMOTIONS,
    Kind.MINUTE: House.GAMES,
    Kind.FROM_OPERATOR: House.OPERATORS,
    Kind.TO_OPERATOR: House.OPERATORS,
    Kind.CLOSED_DEBT: House.ADJUSTMENTS,
}

_LOCK = """
    SELECT id, balance, seq, staked, won, minutes, last_bet_at, last_moved_at
    FROM ledger_wallet WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE
"""

# An upsert always goes by the primary key, whatever the planner guesses of the recordset's size.
_WRITE = """
    WITH transfers AS (
        INSERT INTO ledger_transfer SELECT * FROM json_populate_recordset(NULL::ledger_transfer, $1)
    )
    INSERT INTO ledger_wallet SELECT * FROM json_populate_recordset(NULL::ledger_wallet, $2)
    ON CONFLICT (id) DO UPDATE SET
        balance = excluded.balance, seq = excluded.seq, staked = excluded.staked, won = excluded.won,
        minutes = excluded.minutes, last_bet_at = excluded.last_bet_at, last_moved_at = excluded.last_moved_at
"""


class Move(Struct, frozen=True):
    wallet: UUID
    kind: Kind
    change: int  # signed, as the wallet sees it
    round: UUID | None = None
    reason: str = ""
    id: UUID | None = None


def open_wallet(wallet_id: UUID) -> Locked:
    Wallet.objects.create(id=wallet_id)
    return {wallet_id: Totals(wallet_id)}


def lock(wallet_ids: Collection[UUID], *, skip_busy: bool = False) -> Locked:
    return lock_sql(wallet_ids, skip_busy=skip_busy).run() if wallet_ids else {}


def lock_sql(wallet_ids: Collection[UUID], *, skip_busy: bool = False) -> Statement[Locked]:
    """Holds wallets until the transaction ends. Whoever does must not go on to lock a player or an existing round."""
    sql = _LOCK + " SKIP LOCKED" * skip_busy
    return Statement(sql, array(wallet_ids), then=lambda rows: {row[0]: Totals(*row) for row in rows})


def require_funds(wallet: Totals, amount: int, currency: Currency = COINS) -> None:
    if amount > wallet.balance:
        needed, held = currency.in_words(amount), currency.figure(wallet.balance)
        raise InsufficientFunds(f"That takes {needed}, and the balance is {held}.")


def require_room_to_win(wallet: Totals, stake: int, largest_payout: int) -> None:
    if wallet.balance - stake + max(largest_payout, ROOM_FOR_WINS) > MAX_INTEGER:
        raise InvalidStake("Your balance is so high that a win could take it past what can be counted exactly.")


def post(wallets: Locked, moves: Sequence[Move], *, now: datetime) -> None:
    post_sql(wallets, moves, now=now).run()
    notify(*(player_channel(move.wallet) for move in moves))


def post_sql(wallets: Locked, moves: Sequence[Move], *, now: datetime) -> Statement[None]:
    """Writes one transfer for each move. `wallets` is brought up to date at once. The caller notifies their players."""
    transfers = []
    for move in moves:
        before = wallets[move.wallet]
        after = before.after(move.kind, move.change, before.time_of_next(now))
        require_funds(before, -move.change)
        highest = MAX_INTEGER - ROOM_FOR_WINS * (before.last_bet_at is not None)
        if after.balance > highest and move.change > 0 and move.round is None:
            raise Invalid({"amount": ["The balance must stay below 2^53, and below 2^52 once the player has bet."]})
        wallets[move.wallet] = after
        transfers.append(_transfer(move, after, now))
    return _write_sql(transfers, [wallets[wallet] for wallet in {move.wallet for move in moves}])


def correct(totals: Totals) -> None:
    """Overwrite a locked wallet's row with what its transfers add up to. No coin moves."""
    _write_sql([], [totals]).run()


def _write_sql(transfers: Sequence[object], wallets: Sequence[Totals]) -> Statement[None]:
    return Statement(_WRITE, recordset(transfers), recordset(wallets), then=nothing)


def _transfer(move: Move, after: Totals, now: datetime) -> dict[str, object]:
    return {
        "id": move.id or new_id(now),
        "wallet_id": move.wallet,
        "kind": move.kind,
        "house": _HOUSE[move.kind],
        "into_wallet": move.change > 0,
        "amount": abs(move.change),
        "round": move.round,
        "reason": move.reason,
        "seq": after.seq,
        "balance": after.balance,
        "staked": after.staked,
        "won": after.won,
        "minutes": after.minutes,
        "created_at": after.last_moved_at,
    }
