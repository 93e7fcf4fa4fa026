"""Wallet debits: what is stored before and after an operator's own wallet is asked to take a stake.

A debit is committed before the wallet is called, so a crash at any point leaves something to roll back. Only a debit
that is still in progress ("standing") can open a round or add a further stake to one, and whoever ends a debit holds
its row. So no stake is both played and rolled back.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Exists, OuterRef, Q
from msgspec import Struct

from casino.core.database import id_array
from casino.core.encryption import encrypt_text, reencrypt_column
from casino.core.refusals import Invalid, Refusal, WalletUnavailable
from casino.core.sql import Rows, Statement, nothing, recordset, run
from games.rounds.models import UNFINISHED_STATUSES, DebitStatus, OpenRound, WalletDebit
from ledger.currencies import Currency

ABANDONED_AFTER = timedelta(seconds=6)  # the call's three seconds, and time to open the round
UNAVAILABLE = "Your wallet is not answering, so the bet was not placed. Anything that it took is given back."

_COLUMNS = [field.attname for field in WalletDebit._meta.fields]
_LOCK = "SELECT FROM rounds_attempt WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE"
_IN_PROGRESS = f"SELECT {', '.join(_COLUMNS)} FROM rounds_attempt WHERE player_id = ANY($1) AND status = 'standing'"
_BEGIN = "INSERT INTO rounds_attempt SELECT * FROM json_populate_recordset(NULL::rounds_attempt, $1)"
# Nothing more is sent for a further stake once it has been played, so its token is not kept.
_MARK_PLAYED = """
    UPDATE rounds_attempt SET status = CASE WHEN adds_to IS NULL THEN 'opened' ELSE 'added' END,
        wallet_token = CASE WHEN adds_to IS NULL THEN wallet_token ELSE '' END
    WHERE id = ANY($1) AND status = 'standing'
"""
_END = """
    UPDATE rounds_attempt SET status = $2, refusal = $3,
        wallet_token = CASE $2 WHEN 'dead' THEN wallet_token ELSE '' END
    WHERE id = $1 AND status = 'standing'
"""
_ABANDON = """
    UPDATE rounds_attempt SET status = 'dead' WHERE id = ANY(ARRAY(
        SELECT id FROM rounds_attempt WHERE status = 'standing' AND created_at < $1 FOR NO KEY UPDATE SKIP LOCKED
    ))
"""
_LOG = """
    INSERT INTO rounds_walletcall SELECT * FROM json_populate_recordset(NULL::rounds_walletcall, $1)
    ON CONFLICT DO NOTHING
"""


class WalletRequest(Struct, frozen=True):
    """What a call to an operator's wallet says about a player and a bet. A request for a balance has no bet."""

    id: UUID  # of the debit, and so of its round unless that is `adds_to`
    brand: str
    external_id: str | None
    wallet_token: str
    game: str
    currency: Currency
    stake: int
    free_rounds: UUID | None
    adds_to: UUID | None = None  # the round, for a further stake


class Call(Struct, frozen=True):
    """A call that has been made to a wallet: a row of `WalletCall`, and the balance that came with the answer."""

    attempt: UUID  # the debit's id
    request_uuid: UUID
    at: datetime
    milliseconds: int
    kind: str
    answer: str
    balance: int | None


def new_debit(
    request: WalletRequest, *, player_id: UUID, key: str, table_spin: int | None, now: datetime
) -> WalletDebit:
    """Return the unsaved debit for a request that is about to be sent."""
    return WalletDebit(
        id=request.id,
        player_id=player_id,
        key=key,
        game=request.game,
        table_spin=table_spin,
        currency=request.currency.code,
        stake=request.stake,
        free_rounds=request.free_rounds,
        adds_to=request.adds_to,
        wallet_token=encrypt_text(request.wallet_token),
        created_at=now,
        status=DebitStatus.STANDING,
        in_doubt=False,
    )


def begin_sql(debits: Sequence[WalletDebit]) -> Statement[None]:
    """Store new debits. The caller must hold their players' locks."""
    rows = [{column: getattr(debit, column) for column in _COLUMNS} for debit in debits]
    return Statement(_BEGIN, recordset(rows), then=nothing)


def lock_sql(debit_ids: Collection[UUID]) -> Statement[None]:
    """Keep these debits from being ended until the transaction ends. Send this after any locks on wallets."""
    return Statement(_LOCK, id_array(debit_ids), then=nothing)


def in_progress_sql(player_ids: Collection[UUID]) -> Statement[defaultdict[UUID, dict[UUID, WalletDebit]]]:
    """Read the debits that have neither opened a round nor failed yet, by their player's id and then by their own."""

    def by_player(rows: Rows) -> defaultdict[UUID, dict[UUID, WalletDebit]]:
        found = defaultdict[UUID, dict[UUID, WalletDebit]](dict)
        for debit in (WalletDebit.from_db(DEFAULT_DB_ALIAS, _COLUMNS, row) for row in rows):
            found[debit.player_id][debit.id] = debit
        return found

    return Statement(_IN_PROGRESS, id_array(player_ids), then=by_player)


def mark_played_sql(debit_ids: Collection[UUID]) -> Statement[None]:
    """Record that these debits have opened their rounds, or been added to them. The caller must hold their locks."""
    return Statement(_MARK_PLAYED, id_array(debit_ids), then=nothing)


def fail_sql(debit_id: UUID, refusal: Refusal, *, roll_back: bool) -> Statement[None]:
    """End a debit without a round, and store what its player was told. A debit that has already ended is unchanged."""
    status = DebitStatus.DEAD if roll_back else DebitStatus.REFUSED
    told: list[object] = [refusal.code, refusal.detail]
    if "balance" in refusal.facts:
        told.append({"balance": refusal.facts["balance"]})
    return Statement(_END, debit_id, status.value, recordset(told), then=nothing)


def refusal_of(debit: WalletDebit) -> Refusal | None:
    """Rebuild the refusal that a failed debit's player was given. Return None if the debit has not failed."""
    if debit.refusal is None:
        was_abandoned = debit.status in (DebitStatus.DEAD, DebitStatus.ROLLED_BACK)
        return WalletUnavailable(UNAVAILABLE) if was_abandoned else None
    code, detail, *facts = debit.refusal
    kind = next(each for each in Refusal.__subclasses__() if each.code == code)
    return Invalid({"bet": [detail]}) if kind is Invalid else kind(detail, **dict(*facts))


def log_sql(calls: Sequence[Call]) -> Statement[None]:
    """Add calls to the history of calls to wallets. Logging a call twice is harmless."""
    return Statement(_LOG, recordset(calls), then=nothing)


def abandon_stale(now: datetime) -> None:
    """End the debits that a crashed web process has left in progress, so that they are rolled back."""
    run(_ABANDON, now - ABANDONED_AFTER)


def mark_in_doubt() -> None:
    """Mark the debits that may have ended differently in commits which the database has lost.

    Call this after a restore, before any round is finished and before any debit is abandoned. A debit that was
    waiting for its stake may have been played, and an open round may have paid another amount. The wallet remembers
    those calls. A win or a rollback that was already queued cannot differ, so its debit is not marked.
    """
    is_open = Exists(OpenRound.objects.filter(id=OuterRef("id")))
    undecided = Q(status=DebitStatus.STANDING) | Q(is_open, status=DebitStatus.OPENED)
    WalletDebit.objects.filter(undecided, status__in=UNFINISHED_STATUSES).update(in_doubt=True)


def reencrypt_wallet_tokens() -> None:
    """Encrypt every unfinished debit's wallet token again, under the first key. Other debits have no token."""
    reencrypt_column(WalletDebit.objects.filter(status__in=UNFINISHED_STATUSES), "wallet_token")
