"""The runner's own events, which no engine sees, and how any event is recorded and read back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import msgspec

from casino.core.documents import canonical, digest
from games.sdk.contract import Engine, decoders_of
from games.sdk.events import Event
from games.tables.drand import BeaconChosen
from ledger.currencies import COINS, Currency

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

    def describe(self, currency: Currency = COINS) -> str:
        return f"Bet {currency.in_words(self.stake)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundOpenedV2(RoundOpened):
    """For a round that is free, external or not in coins. Any other is in version 1, which every reader knows."""

    version = 2
    currency: str  # with the player, it names the account
    free_rounds: UUID | None
    external: bool  # played from the operator's own wallet

    def describe(self, currency: Currency = COINS) -> str:
        return f"{'Began a free round at' if self.free_rounds else 'Bet'} {currency.in_words(self.stake)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundOpenedV3(RoundOpenedV2):
    """For a bet on a spin that has committed to a public beacon."""

    version = 3
    beacon: BeaconChosen


@dataclass(frozen=True, slots=True)
class SpinJoined(Event):
    """Betting at the table has closed, so the client seed that the whole spin draws from is known."""

    client_seed: str

    def describe(self) -> str:
        return "Betting closed at the table"


@dataclass(frozen=True, slots=True)
class SpinJoinedV2(SpinJoined):
    """The client seed is the randomness of the beacon that has this signature."""

    version = 2
    signature: str

    def describe(self) -> str:
        return "Betting closed at the table, and its beacon came"


RoundOpenedV2.__name__ = RoundOpenedV3.__name__ = RoundOpened.__name__  # which an event is stored under
SpinJoinedV2.__name__ = SpinJoined.__name__


@dataclass(frozen=True, slots=True)
class TableAwaited(Event):
    """The round has no choice to make, and waits while others at its table make theirs."""

    expires_at: datetime

    def describe(self) -> str:
        return "Began to wait while others at the table chose"


@dataclass(frozen=True, slots=True)
class PlayerAwaited(Event):
    """The round has reached a step that is the player's. If they stay away, it is finished for them."""

    expires_at: datetime

    def describe(self) -> str:
        return f"Began to wait for the player, until {self.expires_at:%Y-%m-%d}"


@dataclass(frozen=True, slots=True)
class FinishOrdered(Event):
    """The rest is played without the player. The actor says on whose word."""

    def describe(self) -> str:
        return "Ordered the rest to be played without the player"


@dataclass(frozen=True, slots=True)
class RoundResumed(Event):
    """It is back with the workers or, if `expires_at` is set, the player has more time."""

    expires_at: datetime | None

    def describe(self) -> str:
        return "Resumed"


@dataclass(frozen=True, slots=True)
class RoundSetAside(Event):
    error: str  # only its type: a message could quote what is still hidden
    retry_at: datetime

    def describe(self) -> str:
        return f"Set aside after {self.error}"


@dataclass(frozen=True, slots=True)
class RoundSettled(Event):
    payout: int

    def describe(self, currency: Currency = COINS) -> str:
        return f"Settled, and paid {currency.in_words(self.payout)}"


RUNNER_EVENTS = (
    RoundOpened,
    RoundOpenedV2,
    RoundOpenedV3,
    SpinJoined,
    SpinJoinedV2,
    TableAwaited,
    PlayerAwaited,
    FinishOrdered,
    RoundResumed,
    RoundSetAside,
    RoundSettled,
)
_DECODERS = decoders_of(RUNNER_EVENTS)


class Record(msgspec.Struct, frozen=True):
    """An event as it is stored and hashed. `data` is canonical JSON."""

    round: UUID
    seq: int
    type: str
    version: int
    data: str
    actor: str
    at: datetime
    hash: str

    def event(self, engine: Engine[Any, Any] | None = None) -> Event:
        """Any but the runner's own is read through its round's engine, so two games may use one name."""
        key = self.type, self.version
        return (engine.decoders if engine and key not in _DECODERS else _DECODERS)[key].decode(self.data)

    def follows(self, previous: str) -> bool:
        content = (self.round, self.seq, self.type, self.version, self.data, self.actor, self.at)
        return self.hash == hash_of_event(previous, *content)


def record(event: Event, *, round_id: UUID, seq: int, previous: str, actor: str, at: datetime) -> Record:
    content = (round_id, seq, type(event).__name__, event.version, canonical(event).decode(), str(actor), at)
    return Record(*content, hash_of_event(previous, *content))


def hash_of_event(
    previous: str, round_id: UUID, seq: int, kind: str, version: int, data: str, actor: str, at: datetime
) -> str:
    position = {"previous": previous, "round": round_id, "seq": seq}
    return digest(position | {"type": kind, "version": version, "data": msgspec.Raw(data), "actor": actor, "at": at})
