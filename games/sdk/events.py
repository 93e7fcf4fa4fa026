"""What happens in a round: the events that an engine draws, and the actions that a player takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar

import msgspec

RESERVED_NAMES = frozenset(
    {
        *("RoundOpened", "SpinJoined", "TableAwaited", "TickAwaited", "PlayerAwaited", "ProgressiveJackpotWon"),
        *("FinishOrdered", "RoundResumed", "RoundSetAside", "RoundSettled", "FurtherStakeTaken"),
    }
)
"""The server's own events, which share a round's history with its engine's."""


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a round.

    An event is stored under its class's name and `version`. Those and its fields must never change once released.
    """

    version: ClassVar[int] = 1

    def describe(self) -> str:
        """Return the event's line in the timeline that staff read."""
        return name_in_words(type(self).__name__)


@dataclass(frozen=True, slots=True)
class Action(Event):
    """A player's move. It is sent as `{"type": type, **fields}`, and once accepted is stored as any event is."""

    type: ClassVar[str]

    def document(self) -> dict[str, Any]:
        """Return the action as a client sends it."""
        return {"type": self.type, **msgspec.to_builtins(self)}


@dataclass(frozen=True, slots=True)
class TimedAction(Action):
    """A move in a `LiveGame`. A player sends no `tick`: the server adds the one on which it takes the action."""

    tick: Annotated[int, msgspec.Meta(ge=0)]


@dataclass(frozen=True, slots=True)
class OptionPicked(Action):
    """Opens one of the sealed options, counting from 0."""

    type = "pick"
    choice: Annotated[int, msgspec.Meta(ge=0)]

    def describe(self) -> str:
        return f"Chose option {self.choice}, counting from 0"


@dataclass(frozen=True, slots=True)
class SpinsRequested(Action):
    """Plays until this many free spins have been played in all."""

    type = "spins"
    through: Annotated[int, msgspec.Meta(ge=1)]

    def describe(self) -> str:
        return "Asked for free spins"


SHARED_ACTIONS: tuple[type[Action], ...] = (OptionPicked, SpinsRequested)
"""The actions that can be sent to any game. A game refuses them unless it offers them."""


class Offer:
    """An action that is open now, with the values that each of its fields may take: a list, or a `range`.

    An action that stakes more also has a `cost` in coins, as in `Offer(Doubled, cost=100)`. If the action has a field
    of its own named `cost`, the name means that field, and the action cannot stake anything.
    """

    def __init__(self, action_type: type[Action], /, **values: Any) -> None:
        names = {field.name for field in fields(action_type)}
        self.cost: int = 0 if "cost" in names else values.pop("cost", 0)
        if type(self.cost) is not int or self.cost < 0:
            raise TypeError(f"The cost of {action_type.__name__} must be a whole number of coins, and not negative.")
        if set(values) != names:
            raise TypeError(f"An offer of {action_type.__name__} needs values for exactly these: {sorted(names)}")
        self.action_type, self.values = action_type, values

    def __contains__(self, action: Action) -> bool:
        return type(action) is self.action_type and all(
            getattr(action, name) in allowed for name, allowed in self.values.items()
        )

    def document(self) -> dict[str, Any]:
        """Return the offer as the API shows it, with the fields that a player sends."""
        values = {name: _listed(allowed) for name, allowed in self.values.items()}
        if issubclass(self.action_type, TimedAction):
            del values["tick"]
        return {"type": self.action_type.type} | values | ({"cost": self.cost} if self.cost else {})


def name_in_words(class_name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", class_name).capitalize()


def _listed(values: Sequence[Any]) -> object:
    if isinstance(values, range) and values:
        return {"min": min(values[0], values[-1]), "max": max(values[0], values[-1]), "step": abs(values.step)}
    return list(values)
