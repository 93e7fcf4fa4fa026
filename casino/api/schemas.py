"""What answers hold. The same classes write the JSON and describe it in the schema."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from casino.api.game_schemas import of_each_game
from games.rounds.models import Status
from games.rules.figures import BetFigures

T = TypeVar("T")


def _described(schema: dict[str, Any]) -> Meta:
    return Meta(extra_json_schema=schema)


_NULL = {"type": "null"}
_RANGE = {
    "type": "object",
    "required": ["min", "max", "step"],
    "properties": {name: {"type": "integer"} for name in ("min", "max", "step")},
}
_OFFER = {
    "description": "An action's `type` and, for each of its fields, the values that it may take: a list, or a range.",
    "type": "object",
    "required": ["type"],
    "properties": {"type": {"type": "string"}},
    "additionalProperties": {"anyOf": [{"type": "array", "items": {}}, _RANGE, {"type": "string"}]},
}

Outcome = Annotated[Any, _described(of_each_game("outcome", _NULL))]
TableOutcome = Annotated[Any, _described(of_each_game("table outcome", _NULL))]
Selection = Annotated[Any, _described(of_each_game("selection", _NULL))]
Action = Annotated[Any, _described(of_each_game("action"))]
Offers = Annotated[Any, _described({"type": "array", "items": _OFFER})]


def _one_of(*values: str | None) -> Meta:
    return _described({"enum": list(values)})


PlayerStatus = Annotated[str, _one_of("active", "blocked", "self_excluded", "closed")]
RoundStatus = Annotated[str, _one_of(*Status.values)]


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
    """What the round waits for. `step` is how many actions it has taken, and `actions` are those open now.

    A pick is among `options`, and `seal` commits to what is hidden. `spins_left` counts free spins.
    """

    step: int
    actions: Offers
    options: int | None
    seal: str | None
    spins_left: int | None
    won_so_far: int
    expires_at: datetime | None


@dataclass(frozen=True, slots=True)
class Round:
    """`seq` is the last event's, `balance` the wallet's now, and `payout` null until the round settles.

    `actions` are those taken so far, by the player or for them, as `verify` takes them.
    """

    id: UUID
    game: str
    rules_version: int
    rules_hash: str
    seq: int
    status: RoundStatus
    stake: int
    bets: dict[str, int] | None
    selection: Selection
    table_spin: int | None
    payout: int | None
    balance: int
    actions: list[Action]
    next: Next | None
    fairness: Fairness
    outcome: Outcome
    created_at: datetime
    settled_at: datetime | None
    finished_by: Annotated[str | None, _one_of("support", "expiry", None)]


@dataclass(frozen=True, slots=True)
class TableSpin:
    """Count down to `phase_ends_at` from `server_time`. Another spin follows only if `table_open`.

    While `choosing`, the options of the players who have one are sealed.
    """

    game: str
    spin: int
    phase: Annotated[str, _one_of("betting", "spinning", "picking", "settled")]
    phase_ends_at: datetime
    server_time: datetime
    table_open: bool
    choosing: bool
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
    """One that is out of order is not `enabled`, and has no jackpots or returns."""

    slug: str
    kind: str
    name: str
    version: int
    rules_hash: str
    rules: dict[str, Any]
    rules_page: str
    icon: str
    live_table: bool
    enabled: bool
    jackpots: list[Jackpot]
    returns: list[BetFigures] | None


@dataclass(frozen=True, slots=True)
class PracticeRound:
    """`status` and `next` are there only if `finish` was false."""

    practice: Literal[True]
    rules_version: int
    fairness: Fairness
    outcome: Outcome
    status: RoundStatus | UnsetType = UNSET
    next: Next | UnsetType | None = UNSET


@dataclass(frozen=True, slots=True)
class Verified:
    """`status` and `next` are there only if `finish` was false."""

    server_seed_hash: str
    outcome: Outcome
    status: RoundStatus | UnsetType = UNSET
    next: Next | UnsetType | None = UNSET
