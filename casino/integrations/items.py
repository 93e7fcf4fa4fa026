"""What the feed's items say. An external id is looked up each time, so that erasing a player still works."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated
from uuid import UUID

import msgspec
from msgspec import Struct

from casino.core.sql import Rows, Statement, array, send
from casino.integrations.models import ItemType
from casino.players.limits import Limit
from games.rounds.schemas import PlayerStatus, one_of

_ROUNDS = """
    SELECT id, settled_at, player_id, (SELECT external_id FROM players_player WHERE id = player_id),
        game, rules_version, currency, stake, payout, free_rounds, table_spin, created_at
    FROM rounds_round WHERE id = ANY($1)
"""
_TRANSFERS = """
    SELECT id, created_at, player_id, (SELECT external_id FROM players_player WHERE id = player_id),
        kind, currency, CASE WHEN into_wallet THEN amount ELSE -amount END, balance, reason
    FROM ledger_transfer moved,
        LATERAL (SELECT player_id, currency FROM players_account WHERE wallet_id = moved.wallet_id LIMIT 1) AS account
    WHERE id = ANY($1)
"""
_CHANGES = """
    SELECT id, at, player_id, (SELECT external_id FROM players_player WHERE id = player_id),
        status, excluded_until, limits
    FROM players_playerchange WHERE id = ANY($1)
"""


class SettledRound(Struct, frozen=True):
    """With `free_rounds` it cost nothing, and `stake` is what it was played at."""

    id: UUID
    player: UUID
    external_id: str | None
    game: str
    rules_version: int
    currency: str
    stake: int
    payout: int
    free_rounds: UUID | None
    table_spin: int | None
    created_at: datetime


class MadeTransfer(Struct, frozen=True):
    """`amount` is signed, and `balance` is the account's after it."""

    id: UUID
    player: UUID
    external_id: str | None
    kind: Annotated[str, one_of("welcome", "daily_bonus", "credit", "debit", "adjustment")]
    currency: str
    amount: int
    balance: int
    reason: str


class ChangedPlayer(Struct, frozen=True):
    """As they were just after the change. `id` and `player` are the same."""

    id: UUID
    player: UUID
    external_id: str | None
    status: PlayerStatus
    excluded_until: datetime | None
    limits: list[Limit]


class _Item(Struct, frozen=True, tag_field="type"):
    id: UUID
    created_at: datetime


class RoundSettledItem(_Item, frozen=True, tag=ItemType.ROUND_SETTLED.value):
    data: SettledRound


class TransferMadeItem(_Item, frozen=True, tag=ItemType.TRANSFER_MADE.value):
    data: MadeTransfer


class PlayerChangedItem(_Item, frozen=True, tag=ItemType.PLAYER_CHANGED.value):
    data: ChangedPlayer


AnyItem = RoundSettledItem | TransferMadeItem | PlayerChangedItem


def render(subjects: Sequence[tuple[str, UUID]]) -> dict[UUID, AnyItem]:
    """Given each one's type and id. In one round trip."""
    reads = [
        Statement(sql, array(ids), then=make)
        for item_type, (sql, make) in _READERS.items()
        if (ids := [subject for kind, subject in subjects if kind == item_type])
    ]
    if reads:
        send(*reads)
    return {item.id: item for read in reads for item in read.result}


def _rounds(rows: Rows) -> list[AnyItem]:
    return [RoundSettledItem(key, at, SettledRound(key, *rest)) for key, at, *rest in rows]


def _transfers(rows: Rows) -> list[AnyItem]:
    return [TransferMadeItem(key, at, MadeTransfer(key, *rest)) for key, at, *rest in rows]


def _changes(rows: Rows) -> list[AnyItem]:
    return [
        PlayerChangedItem(
            key, at, ChangedPlayer(player, player, name, status, until, msgspec.convert(limits, list[Limit]))
        )
        for key, at, player, name, status, until, limits in rows
    ]


_READERS = {
    ItemType.ROUND_SETTLED: (_ROUNDS, _rounds),
    ItemType.TRANSFER_MADE: (_TRANSFERS, _transfers),
    ItemType.PLAYER_CHANGED: (_CHANGES, _changes),
}
