"""The only code that moves coins. A caller locks the wallets, and then posts one move or a whole batch of them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct, structs

from casino.core.database import id_array, insert_rows
from casino.core.documents import MAX_INTEGER
from casino.core.ids import new_id
from casino.core.notifications import notify, player_channel
from casino.core.refusals import InsufficientFunds, Invalid, InvalidStake
from casino.core.sql import Statement, nothing, recordset
from ledger.currencies import COINS, Currency
from ledger.models import ENTRY_NUMBERS, OF_POTS, House, Kind, Wallet
from ledger.totals import Totals

Locked = dict[UUID, Totals]
"""The wallets that this transaction has locked, with their current totals."""

ROOM_FOR_WINS = 2**52  # A wallet that plays keeps this much free below 2^53, because a win is never refused.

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
    Kind.JACKPOT: House.JACKPOTS,
    **dict.fromkeys(OF_POTS, House.JACKPOTS),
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
    """A request for one transfer."""

    wallet: UUID
    kind: Kind
    change: int  # negative if the coins leave the wallet
    round: UUID | None = None
    reason: str = ""
    id: UUID | None = None
    number: int | None = None  # within the round; by default, that of the round's first transfer of this kind
    days_ahead: int | None = None  # as in `Transfer`


def open_wallets(wallet_ids: Collection[UUID]) -> Locked:
    """Create empty wallets. No other transaction can see them yet, so they are returned as locked."""
    wallets = {wallet_id: Totals(wallet_id) for wallet_id in wallet_ids}
    insert_rows(Wallet, [structs.asdict(each) for each in wallets.values()])
    return wallets


def lock(wallet_ids: Collection[UUID], *, skip_busy: bool = False) -> Locked:
    """Lock wallets in a round trip of its own. See `lock_sql`."""
    return lock_sql(wallet_ids, skip_busy=skip_busy).run() if wallet_ids else {}


def lock_sql(wallet_ids: Collection[UUID], *, skip_busy: bool = False) -> Statement[Locked]:
    """Lock wallets until the transaction ends. With `skip_busy`, leave out those that another transaction holds.

    The caller must not go on to lock a player or an existing round, because those locks come earlier in the order.
    """
    sql = _LOCK + " SKIP LOCKED" * skip_busy
    return Statement(sql, id_array(wallet_ids), then=lambda rows: {row[0]: Totals(*row) for row in rows})


def require_funds(wallet: Totals, amount: int, currency: Currency = COINS) -> None:
    if amount > wallet.balance:
        needed, held = currency.in_words(amount), currency.figure(wallet.balance)
        raise InsufficientFunds(f"That takes {needed}, and the balance is {held}.")


def require_room_to_win(wallet: Totals, stake: int, largest_payout: int) -> None:
    if wallet.balance - stake + max(largest_payout, ROOM_FOR_WINS) > MAX_INTEGER:
        raise InvalidStake("Your balance is so high that a win could take it past what can be counted exactly.")


def post(wallets: Locked, moves: Sequence[Move], *, now: datetime) -> None:
    """Write one transfer for each move, and notify the players after the commit. The wallets must be locked."""
    post_sql(wallets, moves, now=now).run()
    notify(*(player_channel(move.wallet) for move in moves))


def post_sql(wallets: Locked, moves: Sequence[Move], *, now: datetime) -> Statement[None]:
    """Build the statement that writes one transfer for each move, and update the totals in `wallets` at once.

    The caller must hold the wallets' locks, and must notify their players.
    """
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
        "number": move.number or ENTRY_NUMBERS.get(move.kind),
        "reason": move.reason,
        "days_ahead": move.days_ahead,
        "seq": after.seq,
        "balance": after.balance,
        "staked": after.staked,
        "won": after.won,
        "minutes": after.minutes,
        "created_at": after.last_moved_at,
    }
