"""What answers hold. The same classes write the JSON and describe it in the schema."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID

from msgspec import UNSET, UnsetType

from games.rounds.live_bets import Bettor
from games.rounds.schemas import (
    Fairness,
    Next,
    Outcome,
    PlayerStatus,
    Round,
    RoundStatus,
    described,
    of_each_game,
    one_of,
)
from games.rules.figures import BetFigures
from ledger.currencies import Currency

T = TypeVar("T")


TableOutcome = Annotated[Any, described(of_each_game("table outcome", {"type": "null"}))]


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    results: list[T]
    next: str | None


@dataclass(frozen=True, slots=True)
class TableSpin:
    """Count down to `phase_ends_at` from `server_time`. Another spin follows only if `table_open`.

    While `choosing`, the options of the players who have one are sealed. A spin with a beacon has
    `betting_ends_at`, and stays in `betting` after that time, taking no bets, until the beacon has come.
    """

    game: str
    spin: int
    phase: Annotated[str, one_of("betting", "spinning", "picking", "settled")]
    phase_ends_at: datetime
    betting_ends_at: datetime | None
    server_time: datetime
    table_open: bool
    choosing: bool
    rules_version: int
    rules_hash: str
    fairness: Fairness
    outcome: TableOutcome


@dataclass(frozen=True, slots=True)
class FirstBettors:
    """Up to three. Without a beacon, the spin's client seed is their digests, joined by commas."""

    results: list[Bettor]


@dataclass(frozen=True, slots=True)
class Event:
    """`hash` chains it to the event before."""

    seq: int
    type: str
    version: int
    data: dict[str, Any]
    actor: Annotated[str, one_of("player", "worker", "support", "expiry")]
    at: datetime
    hash: str


@dataclass(frozen=True, slots=True)
class Enrolled:
    id: UUID
    external_id: str | None


@dataclass(frozen=True, slots=True)
class OperatorsPlayer(Enrolled):
    """`balance` is that in the brand's first currency."""

    balance: int
    status: PlayerStatus
    balances: dict[str, int]


class OperatorsRound(Round, frozen=True):
    """A round as its player sees it, and whose it is."""

    player: UUID
    external_id: str | None


@dataclass(frozen=True, slots=True)
class Credit:
    """Or a debit. `amount` is as it was asked for, and `balance` is the account's now."""

    id: UUID
    amount: int
    balance: int
    currency: str


@dataclass(frozen=True, slots=True)
class StartedSession:
    """`url` opens the client on this session: once, and within five minutes."""

    token: str
    expires_at: datetime
    url: str


@dataclass(frozen=True, slots=True)
class FreeRounds:
    """`left` is 0 once they have expired or been withdrawn. `bet` is the one that each is played at."""

    id: UUID
    game: str
    stake: int
    bet: dict[str, Any]
    count: int
    left: int
    won: int
    currency: str
    expires_at: datetime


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
    locale: str | None


@dataclass(frozen=True, slots=True)
class Me:
    """The balance, free rounds and daily coins are those of the session's `currency`. Open rounds are of any.

    With `external_wallet`, every `balance` is what the operator's own wallet last said. `GET wallet` asks it afresh.
    Without `bonus_buy`, the player's brand refuses a bet that buys a bonus.
    """

    id: UUID
    username: str | None
    status: PlayerStatus
    excluded_until: datetime | None
    balance: int
    daily_bonus: DailyBonus | None
    open_rounds: list[Round]
    session: Session
    currency: str
    currencies: list[Currency]
    free_rounds: list[FreeRounds]
    external_wallet: bool
    bonus_buy: bool


@dataclass(frozen=True, slots=True)
class Exclusion:
    until: datetime


@dataclass(frozen=True, slots=True)
class Wallet:
    """`in_play` is the stakes of open rounds, which have already left `balance`."""

    balance: int
    in_play: int
    currency: str


@dataclass(frozen=True, slots=True)
class Entry:
    """`amount` is signed, and `balance` is the wallet's after it, or null if the operator's own wallet keeps that."""

    id: UUID
    kind: Annotated[str, one_of("welcome", "credit", "daily_bonus", "stake", "payout", "adjustment", "debit")]
    amount: int
    balance: int | None
    round: UUID | None
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Cancellation:
    """`round` is null if the bet was not accepted, and now never will be."""

    round: Round | None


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
