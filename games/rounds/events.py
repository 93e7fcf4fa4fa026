"""The server's own events, which no engine sees, and how any event is recorded and read back.

Each event has one class, in its newest version. Stored events never change, so `Record.event` upcasts an older version
as it reads it. Hashes, exports and the API use the stored text, and never the upcast event.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import msgspec

from casino.core.documents import canonical
from games.jackpots.terms import Terms
from games.sdk.contract import Engine, decoders_of
from games.sdk.events import Event
from games.tables.drand import BeaconChosen
from games.tables.hash_chains import ChainStart
from ledger.currencies import COIN, COINS, Currency

NO_PREVIOUS = ""
"""What a round's first event has in place of the previous event's hash."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundOpened(Event):
    """A bet has been accepted. This is always a round's first event."""

    version = 5
    player: UUID
    game: str
    rules_version: int
    rules_hash: str
    bet: dict[str, Any]  # in the form that the game's engine reads
    stake: int  # the first stake. Any others are `FurtherStakeTaken`
    currency: str
    free_rounds: UUID | None  # the grant that the round is played from
    external: bool  # whether the round is played from the operator's own wallet
    server_seed_hash: str  # of the player's seed pair or, for a live bet, of the spin
    client_seed: str  # the player's own, on which a live spin that has a hash chain does not draw
    nonce: int
    table_spin: int | None  # the number of the spin, for a live bet
    table_seq: int | None  # the order in which live bets were accepted
    beacon: BeaconChosen | None  # the public beacon that the spin has committed to
    hash_chain: ChainStart | msgspec.UnsetType = msgspec.UNSET  # stored only for a bet on a spin that has one
    jackpots: tuple[Terms, ...] | msgspec.UnsetType = msgspec.UNSET  # stored only if the round takes part in any

    def describe(self, currency: Currency = COINS) -> str:
        return f"{'Began a free round at' if self.free_rounds else 'Bet'} {currency.in_words(self.stake)}"


@dataclass(frozen=True, slots=True)
class FurtherStakeTaken(Event):
    """The player has been charged for the action just before this event, which was offered at a cost."""

    amount: int
    debit: UUID | None  # the wallet debit that took the amount, if the round is played from the operator's own wallet

    def describe(self, currency: Currency = COINS) -> str:
        return f"Staked {currency.in_words(self.amount)} more"


@dataclass(frozen=True, slots=True)
class ProgressiveJackpotWon(Event):
    """The round has won a progressive jackpot. The amount is paid when the round settles."""

    slug: str
    amount: int

    def describe(self, currency: Currency = COINS) -> str:
        return f"Won {currency.in_words(self.amount)} from the jackpot {self.slug}"


@dataclass(frozen=True, slots=True)
class SpinJoined(Event):
    """Betting at the table has closed, so the client seed that the whole spin draws from is known."""

    version = 3
    client_seed: str
    signature: str | None  # of the spin's beacon, if it has one. The client seed is then that beacon's randomness
    pot_hash: str | msgspec.UnsetType = msgspec.UNSET  # stored only for a bet that shares a pot

    def describe(self) -> str:
        return "Betting closed at the table, and its beacon came" if self.signature else "Betting closed at the table"


@dataclass(frozen=True, slots=True)
class TableAwaited(Event):
    """The bet has no choice to make, and waits while the other players at its table make theirs."""

    expires_at: datetime

    def describe(self) -> str:
        return "Began to wait while others at the table chose"


@dataclass(frozen=True, slots=True)
class TickAwaited(Event):
    """The bet waits for a tick of its spin, or for the spin's end if that comes first. It has no deadline."""

    tick: int  # follows from the bet alone, and says nothing of when the spin will end
    may_act: bool  # whether its player can take an action meanwhile

    def describe(self) -> str:
        return "Began to follow its spin"


@dataclass(frozen=True, slots=True)
class PlayerAwaited(Event):
    """The next step is the player's. If the player has not finished by `expires_at`, a worker finishes the round."""

    expires_at: datetime

    def describe(self) -> str:
        return f"Began to wait for the player, until {self.expires_at:%Y-%m-%d}"


@dataclass(frozen=True, slots=True)
class FinishOrdered(Event):
    """The rest of the round is played with the engine's default actions. The event's actor gave the order."""

    def describe(self) -> str:
        return "Ordered the rest to be played without the player"


@dataclass(frozen=True, slots=True)
class RoundResumed(Event):
    """The round is due for a worker again or, if `expires_at` is set, its player has been given more time."""

    expires_at: datetime | None

    def describe(self) -> str:
        return "Resumed"


@dataclass(frozen=True, slots=True)
class RoundSetAside(Event):
    """A worker could not play the round, and will try again at `retry_at`."""

    error: str  # only the exception's type, because its message could quote a hidden seed or draw
    retry_at: datetime

    def describe(self) -> str:
        return f"Set aside after {self.error}"


@dataclass(frozen=True, slots=True)
class RoundSettled(Event):
    """The round is over, and pays this amount, which includes any jackpots. No event can follow."""

    payout: int

    def describe(self, currency: Currency = COINS) -> str:
        return f"Settled, and paid {currency.in_words(self.payout)}"


RUNNER_EVENTS = (
    RoundOpened,
    FurtherStakeTaken,
    ProgressiveJackpotWon,
    SpinJoined,
    TableAwaited,
    TickAwaited,
    PlayerAwaited,
    FinishOrdered,
    RoundResumed,
    RoundSetAside,
    RoundSettled,
)
_DECODERS = decoders_of(RUNNER_EVENTS)

# For each older version of an event: its class today, and the values of the fields that the older version lacks.
_UPCASTS: dict[tuple[str, int], tuple[type[Event], dict[str, object]]] = {
    ("RoundOpened", 1): (RoundOpened, {"currency": COIN, "free_rounds": None, "external": False, "beacon": None}),
    ("RoundOpened", 2): (RoundOpened, {"beacon": None}),
    ("RoundOpened", 3): (RoundOpened, {}),
    ("RoundOpened", 4): (RoundOpened, {}),
    ("SpinJoined", 1): (SpinJoined, {"signature": None}),
    ("SpinJoined", 2): (SpinJoined, {}),
}


class Record(msgspec.Struct, frozen=True):
    """An event as it is stored, hashed and exported, with its place in its round's history."""

    round: UUID
    seq: int
    type: str
    version: int
    data: str  # canonical JSON: the very bytes that were hashed
    actor: str
    at: datetime
    hash: str

    def event(self, engine: Engine[Any, Any] | None = None) -> Event:
        """Decode the event. A game's own event needs its round's engine, because two games may use one name."""
        key = self.type, self.version
        if key in _UPCASTS:
            event_type, added_fields = _UPCASTS[key]
            return msgspec.convert(msgspec.json.decode(self.data, type=dict) | added_fields, event_type)
        decoders = engine.decoders if engine and key not in _DECODERS else _DECODERS
        return decoders[key].decode(self.data)

    def follows(self, previous: str) -> bool:
        """Return whether this record's hash is right for its contents and for the previous event's hash."""
        content = (self.round, self.seq, self.type, self.version, self.data, self.actor, self.at)
        return self.hash == hash_of_event(previous, *content)


def further_stakes(records: Iterable[Record]) -> list[FurtherStakeTaken]:
    """Return the further stakes among a round's events. This does not need the round's engine."""
    events = (each.event() for each in records if each.type == FurtherStakeTaken.__name__)
    return [event for event in events if isinstance(event, FurtherStakeTaken)]


def jackpots_won(records: Iterable[Record]) -> tuple[ProgressiveJackpotWon, ...]:
    """Return the jackpots among a round's events. This does not need the round's engine."""
    events = (each.event() for each in records if each.type == ProgressiveJackpotWon.__name__)
    return tuple(event for event in events if isinstance(event, ProgressiveJackpotWon))


def record(event: Event, *, round_id: UUID, seq: int, previous: str, actor: str, at: datetime) -> Record:
    """Encode an event, and chain it to the previous event's hash."""
    content = (round_id, seq, type(event).__name__, event.version, canonical(event).decode(), str(actor), at)
    return Record(*content, hash_of_event(previous, *content))


class _Hashed(msgspec.Struct, frozen=True, gc=False):
    """What an event's hash covers. The fields are in alphabetical order, so they encode as canonical JSON."""

    actor: str
    at: datetime
    data: msgspec.Raw
    previous: str
    round: UUID
    seq: int
    type: str
    version: int


def hash_of_event(
    previous: str, round_id: UUID, seq: int, kind: str, version: int, data: str, actor: str, at: datetime
) -> str:
    """Return the SHA-256 that chains an event to the one before, as docs/fairness.md defines it."""
    hashed = _Hashed(actor, at, msgspec.Raw(data), previous, round_id, seq, kind, version)
    return hashlib.sha256(msgspec.json.encode(hashed)).hexdigest()
