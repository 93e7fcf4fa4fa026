"""What an export holds. Files are kept for years, so any change but a field with a default needs a new `FORMAT`."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from casino.core.documents import canonical
from games.rounds.events import Record
from games.rounds.live_bets import Bettor
from games.rounds.schemas import Beacon
from games.tables.drand import Chain
from ledger.currencies import COIN
from verification.checkpoints.merkle import Step
from verification.checkpoints.signatures import SignedCheckpoint, as_hashed

FORMAT = "evenhand-export/1"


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
        except ValueError:  # damaged, and exported as it is for `verify` to say so
            data = record.data
        return cls(record.seq, record.type, record.version, data, record.actor, record.at, record.hash)

    def record(self, round_id: UUID) -> Record:
        data = canonical(self.data).decode()
        return Record(round_id, self.seq, self.type, self.version, data, self.actor, as_hashed(self.at), self.hash)


@dataclass(frozen=True, slots=True)
class ExportedSeeds:
    server_seed_hash: str
    client_seed: str | None
    nonce: int
    server_seed: str | None
    beacon: Beacon | None = None


@dataclass(frozen=True, slots=True)
class ExportedReceipt:
    checkpoint: int
    path: list[Step]


@dataclass(frozen=True, slots=True)
class ExportedRound:
    """The events are the record. The fields beside them repeat what they say, for people to read.

    A bet on a spin that has been drawn without a beacon has that spin's `first_bettors`.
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


@dataclass(frozen=True, slots=True)
class Export:
    """Rounds are oldest first, and `rules` and the beacons' `chains` are by their hashes."""

    format: str
    exported_at: datetime
    rounds: list[ExportedRound]
    rules: dict[str, dict[str, Any]]
    checkpoints: list[SignedCheckpoint]
    chains: dict[str, Chain] = field(default_factory=dict)
