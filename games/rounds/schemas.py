"""A round as its player is shown it. The same classes write the JSON and describe it in the OpenAPI schema."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType

from games.rounds.models import Status
from games.tables.drand import BeaconChosen

PLACEHOLDER = "x-of-each-game"


def of_each_game(part: str, *others: dict[str, Any]) -> dict[str, Any]:
    """Stands for any game's "selection", "action", "outcome" or "table outcome", until the API's schema is made."""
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
    "description": "An action's `type` and, for each of its fields, the values that it may take: a list, or a range.",
    "type": "object",
    "required": ["type"],
    "properties": {"type": {"type": "string"}},
    "additionalProperties": {"anyOf": [{"type": "array", "items": {}}, _RANGE, {"type": "string"}]},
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
    """What a round draws from. `server_seed` is null until revealed, and a table's `client_seed` until its draw.

    Only a live table's has `beacon`, which is null if it uses none.
    """

    server_seed_hash: str
    client_seed: str | None
    nonce: int
    server_seed: str | None
    beacon: Beacon | UnsetType | None = UNSET


class Next(Struct, frozen=True):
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


class Round(Struct, frozen=True):
    """`seq` is the last event's, `balance` the wallet's now, and `payout` null until the round settles.

    `actions` are those taken so far, by the player or for them, as `verify` takes them. A round with `free_rounds`
    cost nothing, and its `stake` is what it was played at.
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
    finished_by: Annotated[str | None, one_of("support", "expiry", None)]
    currency: str
    free_rounds: UUID | None
