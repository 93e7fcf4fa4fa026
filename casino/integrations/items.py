"""Defines what the feed's items show, and reads them from the rows that they report.

A player's external id is looked up each time, so that erasing the player also removes it from the feed.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated
from uuid import UUID

import msgspec
from msgspec import Struct

from casino.core.database import bounded_transaction
from casino.integrations.models import ItemType
from casino.integrations.settlements import Settlement, settlements_of
from casino.players.limits import Limit
from casino.players.models import Account, Player, PlayerChange
from games.rounds.events import ProgressiveJackpotWon
from games.rounds.schemas import PlayerStatus, one_of
from ledger import history
from ledger.models import Transfer


class SettledRound(Struct, frozen=True):
    """A round that has been paid. `stake` is all that it staked, and `first_stake` is the bet that opened it.

    A round with `free_rounds` cost nothing, and its `stake` is the stake that it was played at. `payout`
    includes the progressive `jackpots` that the round won.
    """

    id: UUID
    player: UUID
    external_id: str | None
    game: str
    rules_version: int
    currency: str
    stake: int
    first_stake: int
    payout: int
    free_rounds: UUID | None
    table_spin: int | None
    created_at: datetime
    jackpots: tuple[ProgressiveJackpotWon, ...]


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
    # These two may open the archive, which no transaction should wait for.
    settlements = settlements_of(ids[ItemType.ROUND_SETTLED])
    transfers = list(history.by_id(ids[ItemType.TRANSFER_MADE]).values())
    with bounded_transaction():
        found = [*_rounds(settlements), *_transfers(transfers), *_changes(ids[ItemType.PLAYER_CHANGED])]
    return {item.id: item for item in found}


def _rounds(settlements: Mapping[UUID, Settlement]) -> Iterator[AnyItem]:
    players = Player.objects.filter(id__in={each.opened.player for each in settlements.values()})
    external_ids = dict(players.values_list("id", "external_id"))
    for round_id, settlement in settlements.items():
        opened = settlement.opened
        data = SettledRound(
            id=round_id,
            player=opened.player,
            external_id=external_ids.get(opened.player),
            game=opened.game,
            rules_version=opened.rules_version,
            currency=opened.currency,
            stake=settlement.stake,
            first_stake=opened.stake,
            payout=settlement.payout,
            free_rounds=opened.free_rounds,
            table_spin=opened.table_spin,
            created_at=settlement.opened_at,
            jackpots=settlement.jackpots,
        )
        yield RoundSettledItem(round_id, settlement.settled_at, data)


def _transfers(transfers: Sequence[Transfer]) -> Iterator[AnyItem]:
    accounts = Account.objects.select_related("player").in_bulk({each.wallet_id for each in transfers})
    for transfer in transfers:
        if not (account := accounts.get(transfer.wallet_id)):
            continue
        data = MadeTransfer(
            id=transfer.id,
            player=account.player_id,
            external_id=account.player.external_id,
            kind=transfer.kind,
            currency=account.currency,
            amount=transfer.change,
            balance=transfer.balance,
            reason=transfer.reason,
        )
        yield TransferMadeItem(transfer.id, transfer.created_at, data)


def _changes(change_ids: Sequence[UUID]) -> Iterator[AnyItem]:
    for change in PlayerChange.objects.filter(id__in=change_ids).select_related("player"):
        data = ChangedPlayer(
            id=change.player_id,
            player=change.player_id,
            external_id=change.player.external_id,
            status=change.status,
            excluded_until=change.excluded_until,
            limits=msgspec.convert(change.limits, list[Limit]),
        )
        yield PlayerChangedItem(change.id, change.at, data)
