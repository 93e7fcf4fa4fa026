"""What answers hold. The same classes write the JSON and describe it in the schema."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID

from msgspec import Meta

from games.engines.ruleset import ENGINES
from games.rules.figures import BetFigures

T = TypeVar("T")


def _any_of(kinds: list[type], *others: object) -> Meta:
    references = [{"$ref": f"#/components/schemas/{kind.__name__}"} for kind in kinds]
    return Meta(extra_json_schema={"anyOf": [*references, *others]})


_OF_ROUNDS = [engine.outcome_type for engine in ENGINES.values()]
_OF_TABLES = [engine.table.outcome_type for engine in ENGINES.values() if engine.table]
OUTCOME_TYPES = _OF_ROUNDS + _OF_TABLES

Outcome = Annotated[Any, _any_of(_OF_ROUNDS)]
OutcomeSoFar = Annotated[Any, _any_of(_OF_ROUNDS, {"type": "null"})]
TableOutcome = Annotated[Any, _any_of(_OF_TABLES, {"type": "null"})]


def _one_of(*values: str | None) -> Meta:
    return Meta(extra_json_schema={"enum": list(values)})


PlayerStatus = Annotated[str, _one_of("active", "blocked", "self_excluded", "closed")]
RoundStatus = Annotated[str, _one_of("pending", "awaiting_pick", "awaiting_spins", "awaiting_table", "settled")]


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    results: list[T]
    next: str | None


@dataclass(frozen=True, slots=True)
class Fairness:
    """What a round draws from. `server_seed` is null until revealed, and a table's `client_seed` until its draw."""

    server_seed_hash: str
    client_seed: str | None
    nonce: int
    server_seed: str | None


@dataclass(frozen=True, slots=True)
class Next:
    """What the round waits for: a pick among `options`, whose `seal` commits to them, or `spins_left` free spins."""

    options: int | None
    seal: str | None
    spins_left: int | None
    won_so_far: int
    expires_at: datetime | None


@dataclass(frozen=True, slots=True)
class Round:
    """`seq` is the last event's, `balance` the wallet's now, and `payout` null until the round settles."""

    id: UUID
    game: str
    rules_version: int
    rules_hash: str
    seq: int
    status: RoundStatus
    stake: int
    bets: dict[str, int] | None
    selection: dict[str, Any] | None
    table_spin: int | None
    payout: int | None
    balance: int
    next: Next | None
    fairness: Fairness
    outcome: OutcomeSoFar
    created_at: datetime
    settled_at: datetime | None
    finished_by: Annotated[str | None, _one_of("support", "expiry", None)]


@dataclass(frozen=True, slots=True)
class TableSpin:
    """Count down to `phase_ends_at` from `server_time`. Another spin follows only if `table_open`."""

    game: str
    spin: int
    phase: Annotated[str, _one_of("betting", "spinning", "picking", "settled")]
    phase_ends_at: datetime
    server_time: datetime
    table_open: bool
    rules_version: int
    rules_hash: str
    fairness: Fairness
    outcome: TableOutcome


@dataclass(frozen=True, slots=True)
class Event:
    """`hash` chains it to the event before."""

    seq: int
    type: str
    version: int
    data: dict[str, Any]
    actor: Annotated[str, _one_of("player", "worker", "support", "expiry")]
    at: datetime
    hash: str


@dataclass(frozen=True, slots=True)
class Enrolled:
    id: UUID
    external_id: str | None


@dataclass(frozen=True, slots=True)
class OperatorsPlayer(Enrolled):
    balance: int
    status: PlayerStatus


@dataclass(frozen=True, slots=True)
class Credit:
    id: UUID
    amount: int
    balance: int


@dataclass(frozen=True, slots=True)
class Registered:
    id: UUID
    token: str
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class DailyBonus:
    """It can be claimed once `available_at` has passed."""

    amount: int
    available_at: datetime


@dataclass(frozen=True, slots=True)
class Session:
    """Since this token was issued."""

    elapsed_seconds: int
    staked: int
    won: int
    net: int


@dataclass(frozen=True, slots=True)
class Me:
    id: UUID
    username: str | None
    status: PlayerStatus
    excluded_until: datetime | None
    balance: int
    daily_bonus: DailyBonus
    open_rounds: list[Round]
    session: Session


@dataclass(frozen=True, slots=True)
class Exclusion:
    until: datetime


@dataclass(frozen=True, slots=True)
class Wallet:
    """`in_play` is the stakes of open rounds, which have already left `balance`."""

    balance: int
    in_play: int


@dataclass(frozen=True, slots=True)
class Entry:
    """`amount` is signed, and `balance` is the wallet's after it."""

    id: UUID
    kind: Annotated[str, _one_of("welcome", "credit", "daily_bonus", "stake", "payout", "adjustment")]
    amount: int
    balance: int
    round: UUID | None
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Claimed:
    amount: int
    balance: int


@dataclass(frozen=True, slots=True)
class CurrentSeeds:
    """`nonce` is the next bet's."""

    server_seed_hash: str
    next_server_seed_hash: str
    client_seed: str
    nonce: int


@dataclass(frozen=True, slots=True)
class RevealedSeeds:
    server_seed: str
    server_seed_hash: str
    client_seed: str
    rounds: int
    revealed_at: datetime


@dataclass(frozen=True, slots=True)
class Rotation:
    revealed: RevealedSeeds
    current: CurrentSeeds


@dataclass(frozen=True, slots=True)
class Jackpot:
    name: str
    value: int


@dataclass(frozen=True, slots=True)
class Game:
    slug: str
    kind: str
    name: str
    version: int
    rules_hash: str
    rules: dict[str, Any]
    rules_page: str
    enabled: bool
    jackpots: list[Jackpot]
    returns: list[BetFigures] | None


@dataclass(frozen=True, slots=True)
class PracticeRound:
    practice: Literal[True]
    rules_version: int
    fairness: Fairness
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Verified:
    server_seed_hash: str
    outcome: Outcome
