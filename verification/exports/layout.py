"""Defines what an export holds.

Exports are kept for years, so every change needs a new `FORMAT`, except adding a field that has a default.
"""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from casino.core.documents import canonical
from games.rounds.events import ProgressiveJackpotWon, Record
from games.rounds.live_bets import Bettor
from games.rounds.schemas import Beacon
from games.sdk.tables import PotEntry
from games.tables.drand import Chain
from games.tables.hash_chains import ChainStart
from ledger.currencies import COIN
from verification.checkpoints.merkle import Step
from verification.checkpoints.signatures import SignedCheckpoint, as_hashed

FORMAT = "evenhand-export/1"
POTS_REMEMBERED = 1000  # by a reader. No page of an export has more rounds than this
BOOK_FILES_REMEMBERED = 5000  # by a reader. No page of an export lists more than this


@dataclass(frozen=True, slots=True)
class ExportedEvent:
    seq: int
    type: str
    version: int
    data: Any
    actor: str
    at: datetime
    hash: str

    @classmethod
    def of(cls, record: Record) -> "ExportedEvent":
        try:
            data = json.loads(record.data)
        except ValueError:  # Damaged data is exported as it is, so that `casino verify` reports it.
            data = record.data
        return cls(record.seq, record.type, record.version, data, record.actor, record.at, record.hash)

    def record(self, round_id: UUID) -> Record:
        """Return the event as it was stored, so that its hash can be checked."""
        data = canonical(self.data).decode()
        return Record(round_id, self.seq, self.type, self.version, data, self.actor, as_hashed(self.at), self.hash)


@dataclass(frozen=True, slots=True)
class ExportedSeeds:
    server_seed_hash: str
    client_seed: str | None
    nonce: int
    server_seed: str | None
    beacon: Beacon | None = None
    hash_chain: ChainStart | None = None


@dataclass(frozen=True, slots=True)
class ExportedReceipt:
    checkpoint: int
    path: list[Step]


@dataclass(frozen=True, slots=True)
class ExportedRound:
    """A round. Its events are the record, and the other fields repeat what they say for people to read.

    A bet on a spin that was drawn with neither a hash chain nor a beacon also has that spin's `first_bettors`.
    A bet in a pot has the `pot`'s entries, unless one of the thousand rounds before it has listed the same pot.
    A round of a game of books has the `book_files` that prove its book, less any that were listed shortly before it.
    """

    id: UUID
    game: str
    rules_version: int
    stake: int
    payout: int | None
    outcome: Any
    fairness: ExportedSeeds
    events: list[ExportedEvent]
    receipt: ExportedReceipt | None
    currency: str = COIN
    free_rounds: UUID | None = None
    first_bettors: list[Bettor] | None = None
    first_stake: int | None = None  # the bet that opened the round. `stake` includes any further stakes
    jackpots: tuple[ProgressiveJackpotWon, ...] = ()  # that the round won. `payout` includes them
    pot: tuple[PotEntry, ...] | None = None
    book_files: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Export:
    """A whole export. Rounds are oldest first, and `rules` and the beacons' `chains` are keyed by their hashes.

    `hash_chain_starts` has, for each game in the export that has a table, the first spin of each of its hash chains.
    """

    format: str
    exported_at: datetime
    rounds: list[ExportedRound]
    rules: dict[str, dict[str, Any]]
    checkpoints: list[SignedCheckpoint]
    chains: dict[str, Chain] = field(default_factory=dict)
    hash_chain_starts: dict[str, list[int]] = field(default_factory=dict)
