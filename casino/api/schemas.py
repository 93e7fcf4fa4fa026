"""The bodies of responses. These classes write the JSON, and their docstrings appear in the OpenAPI document."""

from datetime import date, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID

from msgspec import UNSET, Struct, UnsetType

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
from games.rules.figures import BetFigures, FamilyFigures
from games.sdk.stakes import Stakes
from games.sdk.tables import PotEntry
from ledger.currencies import Currency

T = TypeVar("T")


TableOutcome = Annotated[Any, described(of_each_game("table outcome", {"type": "null"}))]
PotOutcome = Annotated[Any, described(of_each_game("pot outcome", {"type": "null"}))]


class Page(Struct, Generic[T], frozen=True):
    results: list[T]
    next: str | None


class SpinClock(Struct, frozen=True):
    """How far a running spin has got. `tick` began at `tick_at`, and a tick lasts `tick_milliseconds`.

    A client may draw later ticks by the time, but none after `drawable_through`. If it has had no news by then, it must
    stop and say so. `tick_at` is null until the spin starts. If it is after `server_time`, the spin was interrupted,
    and goes on at that time. `players_in` is how many of the `players` still have an open bet.
    """

    tick: int
    tick_at: datetime | None
    tick_milliseconds: int
    drawable_through: int
    is_over: bool
    players: int
    players_in: int


class SpinPot(Struct, frozen=True):
    """The pot of one brand and currency: how many players are in it, all that they staked, and what it has shown."""

    players: int
    stakes: int
    outcome: PotOutcome


class TableSpin(Struct, frozen=True):
    """Count down to `phase_ends_at` from `server_time`. Another spin follows only if `table_open`.

    While `choosing`, the options of the players who have one are sealed. A spin with a beacon has
    `betting_ends_at`, and stays in `betting` after that time, taking no bets, until the beacon has come.
    While the phase is `running`, `phase_ends_at` is null, and there is a `clock` instead.
    If the game's bets share their stakes, a request that has a player's token is also given that session's `pot`.
    """

    game: str
    spin: int
    phase: Annotated[str, one_of("betting", "spinning", "picking", "running", "settled")]
    phase_ends_at: datetime | None
    betting_ends_at: datetime | None
    server_time: datetime
    table_open: bool
    choosing: bool
    rules_version: int
    rules_hash: str
    fairness: Fairness
    outcome: TableOutcome
    clock: SpinClock | None
    pot: SpinPot | UnsetType = UNSET


class HashChain(Struct, frozen=True):
    """A run of a table's spins, whose server seeds one commitment fixes.

    `last_spin` and `ending` are null while the chain is in use. It has `ended_early` if it ended before its millionth
    spin.
    """

    first_spin: int
    commitment: str
    last_spin: int | None
    ending: Annotated[str | None, one_of("used_up", "seeds_retired", "beacon_changed", None)]
    ended_early: bool


class FirstBettors(Struct, frozen=True):
    """Up to three, whose digests, joined by commas, are the client seed of a spin that has no hash chain or beacon."""

    results: list[Bettor]


class PotEntries(Struct, frozen=True):
    """The bets in a pot, in order. The SHA-256 of this list, as canonical JSON, is the pot's hash."""

    results: tuple[PotEntry, ...]


class BookFile(Struct, frozen=True):
    """The SHA-256 of `text`, in UTF-8, is the file's name."""

    text: str


class Event(Struct, frozen=True):
    """`hash` chains it to the event before."""

    seq: int
    type: str
    version: int
    data: dict[str, Any]
    actor: Annotated[str, one_of("player", "worker", "support", "expiry")]
    at: datetime
    hash: str


class Enrolled(Struct, frozen=True):
    id: UUID
    external_id: str | None


class OperatorsPlayer(Enrolled, frozen=True):
    """`balance` is that in the brand's first currency."""

    balance: int
    status: PlayerStatus
    balances: dict[str, int]
    excluded_until: datetime | None


class OperatorsRound(Round, frozen=True):
    """A round as its player sees it, and whose it is."""

    player: UUID
    external_id: str | None


class GameDay(Struct, frozen=True):
    """The rounds of one game that settled on one of the brand's days. `ggr` is `staked` less `paid`."""

    day: date
    game: str
    currency: str
    rounds: int
    staked: int
    paid: int
    ggr: int


class Credit(Struct, frozen=True):
    """Or a debit. `amount` is as it was asked for, and `balance` is the account's now."""

    id: UUID
    amount: int
    balance: int
    currency: str


class StartedSession(Struct, frozen=True):
    """`url` opens the client on this session: once, and within five minutes."""

    token: str
    expires_at: datetime
    url: str


class FreeRounds(Struct, frozen=True):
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


class Registered(Struct, frozen=True):
    id: UUID
    token: str
    expires_at: datetime


class DailyBonus(Struct, frozen=True):
    """It can be claimed once `available_at` has passed."""

    amount: int
    available_at: datetime


class Session(Struct, frozen=True):
    """Since this token was issued."""

    elapsed_seconds: int
    staked: int
    won: int
    net: int
    locale: str | None


class Me(Struct, frozen=True):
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


class Exclusion(Struct, frozen=True):
    """A permanent exclusion has an `until` in the year 9999, as does `excluded_until` wherever that is given."""

    until: datetime
    permanent: bool


class Wallet(Struct, frozen=True):
    """`in_play` is the stakes of open rounds, which have already left `balance`."""

    balance: int
    in_play: int
    currency: str


class Entry(Struct, frozen=True):
    """`amount` is signed, and `balance` is the wallet's after it, or null if the operator's own wallet keeps that."""

    id: UUID
    kind: Annotated[str, one_of("welcome", "credit", "daily_bonus", "stake", "payout", "adjustment", "debit")]
    amount: int
    balance: int | None
    round: UUID | None
    created_at: datetime


class Cancellation(Struct, frozen=True):
    """`round` is null if the bet was not accepted, and now never will be."""

    round: Round | None


class Claimed(Struct, frozen=True):
    amount: int
    balance: int


class CurrentSeeds(Struct, frozen=True):
    """`nonce` is the next bet's."""

    server_seed_hash: str
    next_server_seed_hash: str
    client_seed: str
    nonce: int


class RevealedSeeds(Struct, frozen=True):
    server_seed: str
    server_seed_hash: str
    client_seed: str
    rounds: int
    revealed_at: datetime


class Rotation(Struct, frozen=True):
    revealed: RevealedSeeds
    current: CurrentSeeds


class Jackpot(Struct, frozen=True):
    name: str
    value: int


class Game(Struct, frozen=True):
    """A game's current version. A game that is out of order is not `enabled`, and has no jackpots or figures.

    `returns` and `bet_families` are null while the game's figures are hidden from players. `stake` holds for the
    caller's brand and currency, and so may differ from the one in `rules`. A game that is `live_only` takes bets only
    at its live table.
    """

    slug: str
    kind: str
    name: str
    version: int
    rules_hash: str
    rules: dict[str, Any]
    stake: Stakes
    rules_page: str
    icon: str
    live_table: bool
    live_only: bool
    enabled: bool
    jackpots: list[Jackpot]
    returns: list[BetFigures] | None
    bet_families: list[FamilyFigures] | None
    can_stake_more: bool


class Category(Struct, frozen=True):
    name: str
    games: list[str]


class Lobby(Struct, frozen=True):
    """`logo` is a picture's URL. `is_ordered` says whether the brand has chosen the order of `GET games`."""

    name: str
    logo: str | None
    is_ordered: bool
    categories: list[Category]


class PracticeRound(Struct, frozen=True):
    """A round that cost nothing. `stake` is all that it staked. `status` and `next` come only if `finish` was false."""

    practice: Literal[True]
    rules_version: int
    fairness: Fairness
    stake: int
    outcome: Outcome
    status: RoundStatus | UnsetType = UNSET
    next: Next | UnsetType | None = UNSET


class Verified(Struct, frozen=True):
    """A recomputed round. `stake` is all that it staked. `status` and `next` come only if `finish` was false.

    `jackpots_won` has the slugs of those of the request's `jackpots` that the round wins.
    """

    server_seed_hash: str
    stake: int
    outcome: Outcome
    jackpots_won: list[str] | UnsetType = UNSET
    status: RoundStatus | UnsetType = UNSET
    next: Next | UnsetType | None = UNSET
