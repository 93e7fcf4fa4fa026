"""Finds what has changed in players' rounds, balances and free rounds since their streams last sent anything."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from casino.core.database import id_array
from casino.core.sql import run
from casino.players.wallets import balances_sql
from games.rounds import free_rounds, store, updates
from games.rounds.updates import RoundUpdate
from ledger.currencies import wallet_id_of

MOST_REMEMBERED = 100  # settled rounds whose last event a cursor keeps, so as not to send them twice

_OPEN_OR_NEW = """
    SELECT place, found.id FROM unnest($1::uuid[], $2::uuid[]) WITH ORDINALITY AS asked (player, newest, place),
    LATERAL (
        SELECT id FROM rounds_openround WHERE player_id = player
        UNION ALL SELECT id FROM rounds_settledround WHERE player_id = player AND id > newest
    ) AS found
"""


@dataclass(frozen=True, slots=True)
class FreeRoundsLeft:
    id: UUID
    game: str
    left: int


@dataclass(frozen=True, slots=True)
class Changes:
    """The rounds that one stream has yet to send, and its player's balance and free rounds as they now stand."""

    rounds: list[RoundUpdate]
    still_open: set[UUID]
    balance: int
    free_rounds: list[FreeRoundsLeft]


@dataclass(slots=True)
class Cursor:
    """What one stream has sent so far."""

    player_id: UUID
    wallet_id: UUID
    newest: UUID  # rounds with a later id are new
    watched: set[UUID] = field(default_factory=set)  # rounds that were open, or that a notification has named
    seqs: dict[UUID, int] = field(default_factory=dict)  # the last event sent, for each recent round
    balance: int | None = None
    free_rounds: list[FreeRoundsLeft] = field(default_factory=list)

    def is_behind(self, round_id: UUID, seq: int) -> bool:
        """Return whether the stream has yet to send this round as far as this event."""
        return seq > self.seqs.get(round_id, 0)

    def advance(self, changes: Changes) -> None:
        """Record that these changes have been sent."""
        self.watched, self.balance = changes.still_open, changes.balance
        self.free_rounds = changes.free_rounds
        self.seqs |= {each.id: each.seq for each in changes.rounds}
        self.newest = max([self.newest, *self.seqs])
        for round_id in sorted(self.seqs.keys() - self.watched)[:-MOST_REMEMBERED]:
            del self.seqs[round_id]


def changes_since(cursors: Sequence[Cursor], now: datetime) -> list[Changes | None]:
    """Return the changes for each of a batch of streams, with the same few queries however many there are.

    A stream gets None if a restore has taken its wallet away.
    """
    players, candidates = [cursor.player_id for cursor in cursors], [set(cursor.watched) for cursor in cursors]
    for place, round_id in run(_OPEN_OR_NEW, id_array(players), id_array(cursor.newest for cursor in cursors)):
        candidates[place - 1].add(round_id)
    rows = store.summaries(set().union(*candidates))
    own = [[rows[each] for each in sorted(ids) if each in rows] for ids in candidates]
    changed = [
        [row.id for row in found if at.is_behind(row.id, row.seq)] for at, found in zip(cursors, own, strict=True)
    ]
    latest = updates.read(set().union(*changed))
    grants = _free_rounds_by_wallet(players, now)
    # The balances are read last, so that they include the payout of every round that was read above.
    balances = balances_sql([cursor.wallet_id for cursor in cursors]).run()
    return [
        Changes(
            [latest[each] for each in ids],
            {row.id for row in found if not row.settled_at},
            balances[at.wallet_id],
            grants[at.wallet_id],
        )
        if at.wallet_id in balances
        else None
        for at, found, ids in zip(cursors, own, changed, strict=True)
    ]


def _free_rounds_by_wallet(player_ids: Sequence[UUID], now: datetime) -> defaultdict[UUID, list[FreeRoundsLeft]]:
    found = defaultdict(list)
    for grant in free_rounds.playable_by_any(player_ids, now):
        wallet_id = wallet_id_of(grant.player_id, grant.currency)
        found[wallet_id].append(FreeRoundsLeft(grant.id, grant.game, grant.left(now)))
    return found
