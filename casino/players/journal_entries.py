"""What is journalled of players and operator keys, so that a restore does not undo it. See `casino.core.journal`."""

from datetime import datetime
from functools import partial
from uuid import UUID

from msgspec import Struct

from casino.core import journal
from casino.players.models import Account, LimitRow, Player


class LimitState(Struct, frozen=True):
    """A row of `LimitRow`."""

    wallet_id: UUID
    kind: str
    period: str
    amount: int
    pending_amount: int | None
    pending_at: datetime | None


class AccountChanged(journal.Entry, frozen=True):
    """All that protects a player's account, as it stood after a change."""

    player_id: UUID
    status: str
    excluded_until: datetime | None
    password_hash: str
    is_erased: bool
    limits: frozenset[LimitState]
    ended_sessions: bool


class KeyRevoked(journal.Entry, frozen=True):
    key_hash: bytes


def limit_states(player_id: UUID) -> frozenset[LimitState]:
    wallet_ids = Account.objects.filter(player=player_id).values_list("wallet", flat=True)
    rows = LimitRow.objects.filter(wallet__in=[player_id, *wallet_ids])
    return frozenset(LimitState(*row) for row in rows.values_list(*LimitState.__struct_fields__))


def journal_account(player_id: UUID, *, ended_sessions: bool = False) -> None:
    """Journal a player's account as it now stands. Call this in the transaction that changed it, after the change."""
    journal.write(f"player {player_id}", partial(_describe_account, player_id, ended_sessions))


def _describe_account(player_id: UUID, ended_sessions: bool, *, subject: str, version: int) -> AccountChanged:
    player = Player.objects.get(id=player_id)
    return AccountChanged(
        subject=subject,
        version=version,
        player_id=player_id,
        status=player.status,
        excluded_until=player.excluded_until,
        password_hash=player.password_hash,
        is_erased=player.date_of_birth is None,
        limits=limit_states(player_id),
        ended_sessions=ended_sessions,
    )
