"""What a game adds to be played at a live table, where many bets share one spin.

`LiveGame` is the contract by which the server runs every table. `TableGame` is a shorter way to describe its simplest
case, and `games.sdk.spins` translates that into a `LiveGame`. A `LiveGame` with a `SharedPot` is one whose bets win
from each other, and not from the house.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from games.sdk.events import Event, TimedAction
from games.sdk.stream import Stream

if TYPE_CHECKING:
    from games.sdk.contract import State

R = TypeVar("R")
S = TypeVar("S")
T = TypeVar("T")

END = 2**31 - 1
"""A tick that is later than any other, and so stands for the end of a spin without saying when that is."""

SHORTEST_TICK_MILLISECONDS, LONGEST_TICK_MILLISECONDS = 100, 60_000


@dataclass(frozen=True, slots=True, order=True)
class PotEntry:
    """A bet in a pot: its place in the order of its table's bets, and its stake."""

    table_seq: int
    stake: int


@dataclass(frozen=True, kw_only=True)
class SharedPot(Generic[R, T]):
    """What a `LiveGame` adds if its bets compete for their own stakes. Each brand and currency has a pot of its own.

    The game's `last_tick` and `tell` are given the table's state as `share` returns it for the bet's pot. The spin ends
    on the latest of its pots' last ticks, and every bet is told its result then.
    """

    deal: Callable[[R, PotEntry, Stream], Event]
    """Draws what a stake buys, such as cards, while betting is open. The event must move the state's cursor past 0."""
    share: Callable[[T, Mapping[PotEntry, Any]], T]
    """Returns the table's state with one pot's winners added, given what was dealt to each of its bets, in order."""
    outcome: Callable[[T, int], object]
    """Returns what a pot's players see on a tick, beside the table's outcome. It must give away nothing to come."""
    outcome_type: type
    fewest_bets: Callable[[R], int]
    """Returns how many bets a pot needs to be played. Simulations and practice add stand-ins to make up that number."""


@dataclass(frozen=True, kw_only=True)
class LiveGame(Generic[R, S, T]):
    """A game whose spin unfolds on ticks that the server counts. `T` is the table's own state, which stays hidden.

    A bet's `turn` is `DRAW` until the bet is over. Meanwhile its player may take any `TimedAction` that it offers.
    """

    draw: Callable[[R, Stream], T]
    """Draws everything that will happen at the table. It is given no bet, so no bet can change the spin."""
    last_tick: Callable[[T], int]
    """Returns the tick on which the spin ends. No action is taken on that tick or after it."""
    outcome: Callable[[T, int], object]
    """Returns what the whole table sees on a tick. It must give away nothing about later ticks."""
    outcome_type: type
    describe: Callable[[Any], str] = lambda outcome: ""
    """Puts the table's outcome into a few words, for staff's lists."""

    due_tick: Callable[[S], int | None] = lambda state: None
    """Returns the tick on which a bet is next told something, or None if it waits for the spin's end.

    Staff can see this tick, which is why it depends on the bet alone.
    """
    tell: Callable[[T, S], Sequence[Event]]
    """Returns what happens to a bet on its due tick, or on the last tick if that comes first."""
    interrupt: Callable[[S, int], TimedAction | None] = lambda state, tick: None
    """Returns the action to take for a player if seeds are retired on this tick, after which nobody may act."""
    pot: SharedPot[R, T] | None = None

    tick_milliseconds: int | None
    """The length of a tick. It is None only for a `TableGame`, whose ticks are the phases of its table."""
    betting_seconds: int = 15
    settled_seconds: int = 5
    """How long a new table takes bets, and how long it shows a result. An operator can change both."""

    def next_tick_of(self, state: S) -> int:
        """Return a bet's due tick, or `END` if it has none. A bet in a pot is dealt to on tick 0, or before."""
        if self.pot:
            return END if cast("State", state).cursor else 0
        return END if (tick := self.due_tick(state)) is None else tick

    def is_in_time(self, drawn: T, state: S, action: TimedAction) -> bool:
        """Return whether an action comes before the spin's end, and before anything that the bet has yet to be told."""
        return action.tick < min(self.next_tick_of(state), self.last_tick(drawn))


@dataclass(frozen=True, kw_only=True)
class TableGame(Generic[R, S]):
    """A solo game that a table can share as it is.

    What it draws depends on the cursor alone, never on a bet or a choice. It takes one step, or two if players may
    choose: the first then seals the options, and the second shows them.
    """

    onlooker: Callable[[R], S]
    """Returns the first state of someone who watches with no bet."""
    outcome: Callable[[S], object]
    """Returns what the whole table sees."""
    outcome_type: type
    describe: Callable[[Any], str] = lambda outcome: ""
    """Puts the table's outcome into a few words, for staff's lists."""
