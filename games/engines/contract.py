"""What an engine must provide. Nothing outside the engines knows one kind of game from another."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Any, ClassVar, Generic, NoReturn, Protocol, TypeVar

from casino.core.refusals import AlreadyChosen, Invalid, WrongState
from games.engines.reading import Node
from games.engines.sheet import Sheet, Topic
from games.engines.stakes import Stakes
from games.engines.stream import Stream


@dataclass(frozen=True, slots=True)
class Event:
    """Stored under its class's name and `version`. Neither they nor its fields change once released."""

    version: ClassVar[int] = 1


@dataclass(frozen=True, slots=True)
class OptionPicked(Event):
    choice: int


@dataclass(frozen=True, slots=True)
class SpinsRequested(Event):
    through: int


Request = OptionPicked | SpinsRequested


class Turn(Enum):
    DRAW = auto()
    PICK = auto()
    SPINS = auto()
    OVER = auto()


class State(Protocol):
    @property
    def turn(self) -> Turn: ...

    @property
    def cursor(self) -> int:
        """Where the next step starts to draw."""

    @property
    def stake(self) -> int: ...

    @property
    def payout(self) -> int:
        """Won so far."""


@dataclass(frozen=True, slots=True)
class Share:
    stake: int
    payout: int
    taken_by_cap: int = 0


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a waiting round asks of its player: a pick among sealed options, or free spins."""

    options: int | None = None
    seal: str | None = None
    spins_left: int | None = None


R = TypeVar("R")
S = TypeVar("S", bound=State)


def no_requests(state: State, request: Request) -> NoReturn:
    raise WrongState("This game has nothing to pick and no free spins.")


def accept_pick(pick: OptionPicked, *, options: int, chosen: int | None) -> list[Event]:
    if not 0 <= pick.choice < options:
        raise Invalid({"choice": [f"Must be from 0 to {options - 1}."]})
    if chosen not in (None, pick.choice):
        raise AlreadyChosen(f"Option {chosen} has already been chosen.")
    return [pick] if chosen is None else []


def single_bet(state: State) -> Mapping[str, Share]:
    return {"stake": Share(state.stake, state.payout)}


@dataclass(frozen=True)
class Frequencies(Generic[R, S]):
    """Something that is drawn independently, time after time, for the return monitor to count."""

    title: str
    chances: Callable[[R], Mapping[str, Fraction]]
    seen: Callable[[S], Iterable[str]]
    """In one settled round."""


@dataclass(frozen=True, kw_only=True)
class TableGame(Generic[R, S]):
    """What a game adds to be played at a live table.

    What it draws depends on the cursor alone, never on a bet or a choice. It takes one step, or two if players may
    choose: the first then seals the options, and the second shows them.
    """

    onlooker: Callable[[R], S]
    """The state of someone with no bet."""
    outcome: Callable[[S], object]
    """What the whole table sees."""
    outcome_type: type


@dataclass(frozen=True, kw_only=True)
class Engine(Generic[R, S]):
    kind: str
    fields: tuple[str, ...]
    """What its rules documents hold besides `kind`, `slug`, `name` and `stake`."""
    event_types: tuple[type[Event], ...]
    outcome_type: type

    read_rules: Callable[[Node, Stakes], R]
    check_rules: Callable[[R, Node], None]
    """Report what bars these rules from being published. Published rules are read, never checked again."""
    priced_by: tuple[str, ...]
    """The fields that `sheet` and `most_paid` depend on."""
    has_price: Callable[[R], bool] = lambda rules: True
    """Whether they can be worked out, given that those fields were read. If not, `check_rules` has said why."""
    sheet: Callable[[R], Sheet]
    most_paid: Callable[[R], Fraction]
    """The most that a round can pay, in multiples of the highest stake."""
    frequencies: Frequencies[R, S]
    guide: Callable[[R], Sequence[Topic]]
    """The rules in words, for players."""

    start: Callable[[R, Node], S]
    """Read a bet."""
    decide: Callable[[R, S, Stream], Sequence[Event]]
    """Draw one step. It is called only on `Turn.DRAW`, with the stream at the state's cursor."""
    evolve: Callable[[S, Any], S]
    outcome: Callable[[S], object]
    """What may be shown so far, or None before the first draw."""
    accept: Callable[[S, Request], Sequence[Event]] = no_requests
    """The events for a player's request: none for a repeat. It refuses one that does not fit."""
    split: Callable[[S], Mapping[str, Share]] = single_bet
    """Stake and payout by the bets of the sheet."""
    every_bet: Callable[[R, int], Sequence[Mapping[str, Any]]] = lambda rules, stake: [{"stake": stake}]
    """Bets that, between them, put this stake on each bet of the sheet."""
    prompt: Callable[[S], Prompt] = lambda state: Prompt()
    has_bonus: Callable[[S], bool] | None = None
    """None for a game that never has one."""
    jackpots: Callable[[R, int], Mapping[str, int]] = lambda rules, stake: {}
    """Their values at a stake, highest first."""
    shows_returns: bool = True
    """Whether a new game's percentages are on the players' routes, until an operator says otherwise."""
    table: TableGame[R, S] | None = None
