"""A round as its player is shown it. The same classes write the JSON and describe it in the OpenAPI schema."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType

from games.jackpots.terms import Terms
from games.rounds.events import ProgressiveJackpotWon
from games.rounds.models import Status
from games.tables.drand import BeaconChosen
from games.tables.hash_chains import ChainStart

PLACEHOLDER = "x-of-each-game"


def of_each_game(part: str, *others: dict[str, Any]) -> dict[str, Any]:
    """Return a placeholder that the OpenAPI schema replaces with each game's own selection, action or outcome."""
    return {PLACEHOLDER: part, "anyOf": list(others)}


def described(schema: dict[str, Any]) -> Meta:
    return Meta(extra_json_schema=schema)


_NULL = {"type": "null"}
_RANGE = {
    "type": "object",
    "required": ["min", "max", "step"],
    "properties": {name: {"type": "integer"} for name in ("min", "max", "step")},
}
_OFFER = {
    "description": (
        "An action's `type` and, for each of its fields, the values that it may take: a list, or a range. "
        "An action that stakes more also has a `cost`, which is a whole number."
    ),
    "type": "object",
    "required": ["type"],
    "properties": {"type": {"type": "string"}},
    "additionalProperties": {
        "anyOf": [{"type": "array", "items": {}}, _RANGE, {"type": "string"}, {"type": "integer"}]
    },
}

Outcome = Annotated[Any, described(of_each_game("outcome", _NULL))]
Selection = Annotated[Any, described(of_each_game("selection", _NULL))]
Action = Annotated[Any, described(of_each_game("action"))]
Offers = Annotated[Any, described({"type": "array", "items": _OFFER})]


def one_of(*values: str | None) -> Meta:
    return described({"enum": list(values)})


PlayerStatus = Annotated[str, one_of("active", "blocked", "self_excluded", "closed")]
RoundStatus = Annotated[str, one_of(*Status.values)]


class Beacon(Struct, frozen=True):
    """The round of a drand chain whose randomness is a live spin's client seed. Its signature is null at first."""

    chain: str
    round: int
    signature: str | None

    @classmethod
    def of(cls, chosen: BeaconChosen | None, signature: str | None) -> "Beacon | None":
        return cls(chosen.chain, chosen.round, signature) if chosen else None


class Fairness(Struct, frozen=True):
    """The seeds and the nonce that a round draws from.

    `server_seed` is null until it is revealed. For a live bet, `client_seed` is null until the spin is drawn, and
    `beacon` is null if the table uses no beacon. `hash_chain` is null for a spin from before tables had hash chains.
    A solo round has neither of those two fields. It has `jackpots` if it takes part in any.

    A bet that shares a pot has its `table_seq`, and the `pot_hash`, which is null until the bet has its result.
    """

    server_seed_hash: str
    client_seed: str | None
    nonce: int
    server_seed: str | None
    beacon: Beacon | UnsetType | None = UNSET
    hash_chain: ChainStart | UnsetType | None = UNSET
    jackpots: tuple[Terms, ...] | UnsetType = UNSET
    table_seq: int | UnsetType | None = UNSET
    pot_hash: str | UnsetType | None = UNSET


class Next(Struct, frozen=True):
    """What the round needs from its player next.

    `step` is how many actions have been taken so far, and `actions` lists those that are open now. For a pick,
    `options` is how many there are to choose from, and `seal` commits to the hidden prizes. `spins_left` counts free
    spins.
    """

    step: int
    actions: Offers
    options: int | None
    seal: str | None
    spins_left: int | None
    won_so_far: int
    expires_at: datetime | None


class Round(Struct, frozen=True):
    """One bet, and what has come of it so far.

    `seq` is the number of the round's last event, and `balance` is the wallet's balance now. `payout` is null until the
    round settles. `actions` lists the actions taken by or for the player, in the form that `POST verify` accepts.
    `stake` is all that the round has staked so far, and `first_stake` is the bet that opened it. A round with
    `free_rounds` cost nothing, and its `stake` is the stake that it was played at. `payout` includes the progressive
    `jackpots` that the round won, and `outcome.payout` does not.
    """

    id: UUID
    game: str
    rules_version: int
    rules_hash: str
    seq: int
    status: RoundStatus
    stake: int
    first_stake: int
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
    finished_by: Annotated[str | None, one_of("support", "expiry", None)]
    currency: str
    free_rounds: UUID | None
    jackpots: tuple[ProgressiveJackpotWon, ...]
