"""A bet's side of the game. A bet ends with one event: a cash-out by hand, its target, or the crash."""

from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from games.engines.crash.flight import Flight
from games.engines.crash.rules import Rules
from games.sdk import (
    Action,
    Event,
    Node,
    Offer,
    Share,
    TimedAction,
    Turn,
    WrongState,
    read_single_stake,
    times,
)


@dataclass(frozen=True, slots=True)
class Selection:
    """`target100` is the multiplier at which the bet leaves by itself, in hundredths. It is from 101 to `max100`."""

    target100: int


@dataclass(frozen=True, slots=True)
class Outcome:
    """`cashed_out100` is the multiplier at which the bet left, in hundredths. It is null for a loss."""

    cashed_out100: int | None
    payout: int


@dataclass(frozen=True, slots=True)
class CashedOut(TimedAction):
    """Leaves the flight at the multiplier of the tick on which the server takes this action."""

    type = "cash_out"

    def describe(self) -> str:
        return f"Cashed out on tick {self.tick:,}"


@dataclass(frozen=True, slots=True)
class TargetReached(Event):
    target100: int

    def describe(self) -> str:
        return f"Reached its target of {times(self.target100)}"


@dataclass(frozen=True, slots=True)
class Crashed(Event):
    crash100: int

    def describe(self) -> str:
        return f"Was still in when the flight crashed at {times(self.crash100)}"


class State(Struct, frozen=True):
    rules: Rules
    stake: int
    named_target100: int | None
    turn: Turn = Turn.DRAW
    cashed_out100: int | None = None
    cursor: int = 0  # A bet draws nothing of its own.

    @property
    def target100(self) -> int:
        return self.named_target100 or self.rules.multipliers.max100

    @property
    def payout(self) -> int:
        return self.stake * (self.cashed_out100 or 0) // 100


def start(rules: Rules, bet: Node) -> State:
    if not (selection := bet["selection"]).present:
        return State(rules, read_single_stake(rules.stakes, bet), None)
    selection.fields("target100")
    target100 = selection["target100"].integer(rules.multipliers.targets[0], rules.multipliers.max100)
    return State(rules, read_single_stake(rules.stakes, bet, "selection"), target100)


def due_tick(state: State) -> int:
    return state.rules.first_tick_at(state.target100)


def tell(flight: Flight, state: State) -> list[Event]:
    return [TargetReached(state.target100) if state.target100 <= flight.crash100 else Crashed(flight.crash100)]


def offers(state: State) -> list[Offer]:
    ticks = range(state.rules.first_tick_at(state.rules.multipliers.targets[0]), due_tick(state))
    return [Offer(CashedOut, tick=ticks)] if ticks and state.turn is not Turn.OVER else []


def accept(state: State, action: Action) -> list[Event]:
    if not isinstance(action, CashedOut):
        raise WrongState("The only action in this game is to cash out.")
    if not any(action in offer for offer in offers(state)):
        raise WrongState("A bet can be cashed out only while it is in a flight that has reached ×1.01.")
    return [action]


def interrupt(state: State, tick: int) -> CashedOut | None:
    """Cash out a bet that was left to its player's hand. A target was named before the result could be known."""
    return None if state.named_target100 else CashedOut(tick)


def evolve(state: State, event: CashedOut | TargetReached | Crashed) -> State:
    match event:
        case CashedOut():  # The server takes it only before the crash and before the target, so it has won.
            return replace(state, turn=Turn.OVER, cashed_out100=state.rules.curve[event.tick])
        case TargetReached():
            return replace(state, turn=Turn.OVER, cashed_out100=event.target100)
        case Crashed():
            return replace(state, turn=Turn.OVER)


def outcome(state: State) -> Outcome | None:
    return Outcome(state.cashed_out100, state.payout) if state.turn is Turn.OVER else None


def bet_on(stake: int, target100: int) -> dict[str, object]:
    return {"stake": stake, "selection": {"target100": target100}}


def every_bet(rules: Rules, stake: int) -> list[dict[str, object]]:
    """Return a bet on each listed target. The highest is the target of a bet that names none."""
    return [*(bet_on(stake, target100) for target100 in rules.multipliers.listed_targets[:-1]), {"stake": stake}]


def split(state: State) -> dict[str, Share]:
    """Count a bet under its target, even if it was cashed out by hand.

    Leaving sooner changes neither its return nor the most that it can pay, and only narrows the spread of its results.
    """
    return {str(state.target100): Share(state.stake, state.payout)}
