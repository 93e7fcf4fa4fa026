"""The runner's own events, which no engine sees, and how any event is recorded and read back."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

import msgspec

from casino.core.documents import canonical, digest
from games.engines.contract import Event, OptionPicked, SpinsRequested
from games.engines.ruleset import ENGINES

NO_PREVIOUS = ""


@dataclass(frozen=True, slots=True)
class RoundOpened(Event):
    player: UUID
    game: str
    rules_version: int
    rules_hash: str
    bet: dict[str, Any]  # the engine's own document
    stake: int
    server_seed_hash: str
    client_seed: str  # the player's own, also at a table, where it may go into the spin's
    nonce: int
    table_spin: int | None = None  # set where the seed is a table's, shared with other rounds
    table_seq: int | None = None  # the order in which live bets were accepted


@dataclass(frozen=True, slots=True)
class SpinJoined(Event):
    """Betting at the table has closed, so the client seed that the whole spin draws from is known."""

    client_seed: str


@dataclass(frozen=True, slots=True)
class TableAwaited(Event):
    """The round has no choice to make, and waits while others at its table make theirs."""

    expires_at: datetime


@dataclass(frozen=True, slots=True)
class PlayerAwaited(Event):
    """The round has reached a step that is the player's. If they stay away, it is finished for them."""

    expires_at: datetime


@dataclass(frozen=True, slots=True)
class FinishOrdered(Event):
    """The rest is played without the player. The actor says on whose word."""


@dataclass(frozen=True, slots=True)
class RoundResumed(Event):
    """Support has handed it back to the workers or, if `expires_at` is set, given the player more time."""

    expires_at: datetime | None


@dataclass(frozen=True, slots=True)
class RoundSetAside(Event):
    error: str  # only its type: a message could quote what is still hidden
    retry_at: datetime


@dataclass(frozen=True, slots=True)
class RoundSettled(Event):
    payout: int


RUNNER_EVENTS = (
    RoundOpened,
    SpinJoined,
    TableAwaited,
    PlayerAwaited,
    FinishOrdered,
    RoundResumed,
    RoundSetAside,
    RoundSettled,
)


class Record(msgspec.Struct, frozen=True):
    """A row of `RoundEvent`."""

    round: UUID
    seq: int
    type: str
    version: int
    data: str
    actor: str
    at: datetime
    hash: str

    def event(self) -> Event:
        return _decoders()[self.type, self.version].decode(self.data)

    def follows(self, previous: str) -> bool:
        content = (self.round, self.seq, self.type, self.version, self.data, self.actor, self.at)
        return self.hash == _hash(previous, *content)


def record(event: Event, *, round_id: UUID, seq: int, previous: str, actor: str, at: datetime) -> Record:
    content = (round_id, seq, type(event).__name__, event.version, canonical(event).decode(), str(actor), at)
    return Record(*content, _hash(previous, *content))


def event_types() -> list[type[Event]]:
    of_engines = [kind for engine in ENGINES.values() for kind in engine.event_types]
    return [*RUNNER_EVENTS, OptionPicked, SpinsRequested, *of_engines]


@cache
def _decoders() -> dict[tuple[str, int], msgspec.json.Decoder[Event]]:
    return {(kind.__name__, kind.version): msgspec.json.Decoder(kind) for kind in event_types()}


def _hash(previous: str, round_id: UUID, seq: int, kind: str, version: int, data: str, actor: str, at: datetime) -> str:
    position = {"previous": previous, "round": round_id, "seq": seq}
    return digest(position | {"type": kind, "version": version, "data": msgspec.Raw(data), "actor": actor, "at": at})
