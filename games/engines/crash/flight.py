"""The table's side of the game: one flight, which every bet shares."""

from dataclasses import dataclass

from games.engines.crash.rules import Rules
from games.sdk import Stream, times


@dataclass(frozen=True, slots=True)
class Flight:
    rules: Rules
    crash100: int


@dataclass(frozen=True, slots=True)
class FlightOutcome:
    """`at100` is the multiplier on show, in hundredths. `crash100` is null until the flight has ended."""

    tick: int
    at100: int
    crash100: int | None


def draw(rules: Rules, stream: Stream) -> Flight:
    return Flight(rules, rules.multipliers.draw(stream))


def last_tick(flight: Flight) -> int:
    """Return the first tick whose multiplier would be above the crash point."""
    return flight.rules.first_tick_at(flight.crash100 + 1)


def outcome(flight: Flight, tick: int) -> FlightOutcome:
    if (at100 := flight.rules.curve[tick]) > flight.crash100:
        return FlightOutcome(tick, flight.crash100, flight.crash100)
    return FlightOutcome(tick, at100, None)


def describe(shown: FlightOutcome) -> str:
    return f"crashed at {times(shown.crash100)}" if shown.crash100 else f"in flight, at {times(shown.at100)}"
