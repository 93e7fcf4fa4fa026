"""Attempts to take a stake from an operator's own wallet: what is stored before the call, and after it.

An attempt is committed before the wallet is called, so a crash at any point leaves something to roll back. Only one
that still stands can open a round, and whoever ends it holds its row, so no bet is both played and rolled back.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from msgspec import Struct

from casino.core.encryption import reencrypt_column
from casino.core.refusals import Invalid, Refusal, WalletUnavailable
from casino.core.sql import Rows, Statement, array, nothing, recordset, run, send
from games.rounds.models import OPEN, UNFINISHED_STATUSES, DebitStatus, RoundRow, WalletDebit
from ledger.currencies import Currency

ABANDONED_AFTER = timedelta(seconds=6)  # the call's three seconds, and time to open the round
UNAVAILABLE = "Your wallet is not answering, so the bet was not placed. Anything that it took is given back."

_STANDING = """
    SELECT player_id, id, key, game, table_spin, currency, stake FROM rounds_attempt
    WHERE player_id = ANY($1) AND status = 'standing' ORDER BY id FOR NO KEY UPDATE
"""
_BEGIN = "INSERT INTO rounds_attempt SELECT * FROM json_populate_recordset(NULL::rounds_attempt, $1)"
_OPEN = "UPDATE rounds_attempt SET status = 'opened' WHERE id = ANY($1) AND status = 'standing'"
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
_RESULTS = "SELECT id, status, refusal FROM rounds_attempt WHERE id = ANY($1)"
_LOG = """
    INSERT INTO rounds_walletcall SELECT * FROM json_populate_recordset(NULL::rounds_walletcall, $1)
    ON CONFLICT DO NOTHING
"""


class WalletRequest(Struct, frozen=True):
    """All that the wallet is told of an attempt."""

    id: UUID
    brand: str
    external_id: str | None
    wallet_token: str
    game: str
    currency: Currency
    stake: int
    free_rounds: UUID | None


class Call(Struct, frozen=True):
    """A row of `WalletCall`, and the balance that came with its answer."""

    attempt: UUID
    request_uuid: UUID
    at: datetime
    milliseconds: int
    kind: str
    answer: str
    balance: int | None


class Standing(Struct, frozen=True):
    id: UUID
    key: str
    game: str
    table_spin: int | None
    currency: str
    stake: int


def standing_sql(player_ids: Collection[UUID]) -> Statement[defaultdict[UUID, list[Standing]]]:
    """It locks them, so send it behind the locks on their players and wallets."""

    def by_player(rows: Rows) -> defaultdict[UUID, list[Standing]]:
        found = defaultdict(list)
        for player_id, *rest in rows:
            found[player_id].append(Standing(*rest))
        return found

    return Statement(_STANDING, array(player_ids), then=by_player)


def begin_sql(rows: Sequence[dict[str, object]]) -> Statement[None]:
    initial = {"status": DebitStatus.STANDING, "in_doubt": False}
    return Statement(_BEGIN, recordset([row | initial for row in rows]), then=nothing)


def open_sql(debit_ids: Collection[UUID]) -> Statement[None]:
    return Statement(_OPEN, array(debit_ids), then=nothing)


def end_sql(debit_id: UUID, refusal: Refusal, *, roll_back: bool = True) -> Statement[None]:
    """It does nothing to one that no longer stands."""
    status = DebitStatus.DEAD if roll_back else DebitStatus.REFUSED
    told: list[object] = [refusal.code, refusal.detail]
    if "balance" in refusal.facts:
        told.append({"balance": refusal.facts["balance"]})
    return Statement(_END, debit_id, status.value, recordset(told), then=nothing)


def log_sql(calls: Sequence[Call]) -> Statement[None]:
    return Statement(_LOG, recordset(calls), then=nothing)


def give_up(call: Call, refusal: Refusal, *, roll_back: bool) -> None:
    with transaction.atomic():
        send(end_sql(call.attempt, refusal, roll_back=roll_back), log_sql([call]))


def abandon_stale(now: datetime) -> None:
    """Those that a crash has left behind."""
    run(_ABANDON, now - ABANDONED_AFTER)


def mark_in_doubt() -> None:
    """Mark the attempts that may have ended differently in commits which the database has lost.

    Call this after a restore, before any round is finished and before any attempt is abandoned. An attempt that was
    waiting for its stake may have been played, and an open round may have paid another amount. The wallet remembers
    those calls. A win or a rollback that was already queued cannot differ, so its attempt is not marked.
    """
    is_open = Exists(RoundRow.objects.filter(OPEN, id=OuterRef("id")))
    undecided = Q(status=DebitStatus.STANDING) | Q(is_open, status=DebitStatus.OPENED)
    WalletDebit.objects.filter(undecided, status__in=UNFINISHED_STATUSES).update(in_doubt=True)


def reencrypt_wallet_tokens() -> None:
    """Encrypt every unfinished attempt's wallet token again, under the first key. The others have none."""
    reencrypt_column(WalletDebit.objects.filter(status__in=UNFINISHED_STATUSES), "wallet_token")


def results(debit_ids: Sequence[UUID], _now: datetime) -> list[Refusal | bool]:
    """For each: why it failed, or else whether it is over."""
    found = {key: _result(status, told) for key, status, told in run(_RESULTS, array(debit_ids))}
    return [found.get(each, True) for each in debit_ids]


def _result(status: str, told: list[Any] | None) -> Refusal | bool:
    if told is None:
        is_dead = status in (DebitStatus.DEAD, DebitStatus.ROLLED_BACK)
        return WalletUnavailable(UNAVAILABLE) if is_dead else status != DebitStatus.STANDING
    code, detail, *facts = told
    kind = next(each for each in Refusal.__subclasses__() if each.code == code)
    return Invalid({"bet": [detail]}) if kind is Invalid else kind(detail, **dict(*facts))
