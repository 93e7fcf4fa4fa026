"""What the feed's items say. An external id is looked up each time, so that erasing a player still works."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated
from uuid import UUID

import msgspec
from msgspec import Struct

from casino.core.sql import Rows, Statement, array, run, send
from casino.integrations.models import ItemType
from casino.integrations.settlements import Settlement, settlements_sql
from casino.players.limits import Limit
from games.rounds.events import RoundOpenedV2
from games.rounds.schemas import PlayerStatus, one_of
from ledger.currencies import COIN

_EXTERNAL_IDS = "SELECT id, external_id FROM players_player WHERE id = ANY($1)"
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
    """Return the items by id, given each one's type and id. An item whose subject cannot be read is left out."""
    if not subjects:
        return {}
    ids = {each: [subject for kind, subject in subjects if kind == each] for each in ItemType}
    send(
        settlements := settlements_sql(ids[ItemType.ROUND_SETTLED]),
        transfers := Statement(_TRANSFERS, array(ids[ItemType.TRANSFER_MADE]), then=_transfers),
        changes := Statement(_CHANGES, array(ids[ItemType.PLAYER_CHANGED]), then=_changes),
    )
    return {item.id: item for item in (*_rounds(settlements.result), *transfers.result, *changes.result)}


def _rounds(settlements: Mapping[UUID, Settlement]) -> Iterator[AnyItem]:
    players = {each.opened.player for each in settlements.values()}
    external_ids: dict[UUID, str | None] = dict(run(_EXTERNAL_IDS, array(players))) if players else {}
    for round_id, settlement in settlements.items():
        opened = settlement.opened
        data = SettledRound(
            id=round_id,
            player=opened.player,
            external_id=external_ids.get(opened.player),
            game=opened.game,
            rules_version=opened.rules_version,
            currency=opened.currency if isinstance(opened, RoundOpenedV2) else COIN,
            stake=opened.stake,
            payout=settlement.payout,
            free_rounds=opened.free_rounds if isinstance(opened, RoundOpenedV2) else None,
            table_spin=opened.table_spin,
            created_at=settlement.opened_at,
        )
        yield RoundSettledItem(round_id, settlement.settled_at, data)


def _transfers(rows: Rows) -> list[AnyItem]:
    return [TransferMadeItem(key, at, MadeTransfer(key, *rest)) for key, at, *rest in rows]


def _changes(rows: Rows) -> list[AnyItem]:
    return [
        PlayerChangedItem(
            key, at, ChangedPlayer(player, player, name, status, until, msgspec.convert(limits, list[Limit]))
        )
        for key, at, player, name, status, until, limits in rows
    ]
