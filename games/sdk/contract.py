"""What an engine must provide. Nothing outside the engines knows one kind of game from another."""

import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import Any, Generic, NoReturn, Protocol, TypeVar

import msgspec

from casino.core.documents import MAX_INTEGER, quote
from casino.core.refusals import AlreadyChosen, Invalid, WrongState
from games.sdk.events import SHARED_ACTIONS, Action, Event, Offer, OptionPicked, SpinsRequested
from games.sdk.reading import Node
from games.sdk.sheet import Sheet, Topic
from games.sdk.stakes import Stakes
from games.sdk.stream import Stream
from games.sdk.strips import StripGame


class EngineError(Exception):
    """An engine has broken the contract."""


class EndlessRound(EngineError):
    pass


def explained(error: BaseException) -> str:
    """For the game's author: with its message, which a server's log leaves out, and the line that raised it."""
    if isinstance(error, EngineError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    place = "" if isinstance(error, SyntaxError) else f" ({frames[-1].filename}, line {frames[-1].lineno})"
    return f"{type(error).__name__}: {error}{place}."


class Turn(Enum):
    """`PICK` and `SPINS` are `ACTION` with a status of their own, for the two actions that have routes of their own."""

    DRAW = auto()
    PICK = auto()
    SPINS = auto()
    OVER = auto()
    ACTION = auto()


class State(Protocol):
    @property
    def turn(self) -> Turn: ...

    @property
    def cursor(self) -> int:
        """Where the next step starts to draw."""

    @property
    def stake(self) -> int:
        """All that the round has staked so far. Only an action that was offered at a cost may raise it."""

    @property
    def payout(self) -> int:
        """Won so far."""


@dataclass(frozen=True, slots=True)
class Share:
    stake: int
    payout: int
    taken_by_cap: int = 0
    spins_cut_off: int = 0  # free spins that were won, and that a cap left unplayed


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a waiting round says besides its offers: how many options, the seal on what is hidden, the spins left."""

    options: int | None = None
    seal: str | None = None
    spins_left: int | None = None


R = TypeVar("R")
S = TypeVar("S", bound=State)


def no_requests(state: State, request: Action) -> NoReturn:
    raise WrongState("This game has nothing to pick, no free spins and no other actions.")


def accept_offered(action: Action, offers: Sequence[Offer]) -> list[Event]:
    if not any(action in offer for offer in offers):
        raise WrongState(f"The action {quote(action.document())} is not open now.")
    return [action]


def request_to_finish(state: State) -> Action:
    """Pick the first option, or ask for every free spin. This is the default action unless an engine has its own."""
    return OptionPicked(0) if state.turn is Turn.PICK else SpinsRequested(MAX_INTEGER)


def accept_pick(pick: OptionPicked, *, options: int, chosen: int | None) -> list[Event]:
    if not 0 <= pick.choice < options:
        raise Invalid({"choice": [f"Must be from 0 to {options - 1}."]})
    if chosen not in (None, pick.choice):
        raise AlreadyChosen(f"Option {chosen} has already been chosen.")
    return [pick] if chosen is None else []


def offer_spins(*, requested: int, most: int) -> list[Offer]:
    """For a bonus that has spins left. More can be asked for while a worker is still playing the last."""
    return [Offer(SpinsRequested, through=range(requested + 1, MAX_INTEGER + 1))] if requested < most else []


def accept_spins(request: SpinsRequested, offers: Sequence[Offer]) -> list[Event]:
    """Asking again for spins that have been asked for is harmless."""
    return [request] if any(request in offer for offer in offers) else []


def single_bet(state: State) -> Mapping[str, Share]:
    return {"stake": Share(state.stake, state.payout)}


@dataclass(frozen=True)
class Frequencies(Generic[R, S]):
    """Something that is drawn independently, time after time, for the return monitor to count."""

    title: str
    chances: Callable[[R], Mapping[str, Fraction]]
    seen: Callable[[S], Iterable[str]]
    """In one settled round."""
    short_label: Callable[[str], str] = lambda label: label
    """For a chart's axis."""
    per_bonus: int = 1
    """How many of one label a round that waits for its player may have seen, where the two go together."""


NO_FREQUENCIES: Frequencies[Any, Any] = Frequencies("", lambda rules: {}, lambda state: ())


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
    describe: Callable[[Any], str] = lambda outcome: ""
    """Such an outcome in a few words, for staff's lists."""


@dataclass(frozen=True, kw_only=True)
class Engine(Generic[R, S]):
    kind: str
    fields: tuple[str, ...]
    """What its rules documents hold besides `kind`, `slug`, `name` and `stake`."""
    event_types: tuple[type[Event], ...]
    action_types: tuple[type[Action], ...] = ()
    outcome_type: type
    selection_type: type | None = None
    """Describes a bet's `selection` in the API's schema."""
    schema_prefix: str | None = None
    """What the schema puts before its classes' names, if not its kind."""

    read_rules: Callable[[Node, Stakes], R]
    check_rules: Callable[[R, Node], None] = lambda rules, node: None
    """Report what bars these rules from being published. Published rules are read, never checked again."""
    priced_by: tuple[str, ...]
    """The fields that `sheet` and `most_paid` depend on."""
    has_price: Callable[[R], bool] = lambda rules: True
    """Whether they can be worked out, given that those fields were read. If not, `check_rules` has said why."""
    sheet: Callable[[R], Sheet]
    most_paid: Callable[[R], Fraction]
    """The most that a round can pay, in multiples of the highest first stake."""
    most_staked: Callable[[R], Fraction] = lambda rules: Fraction(1)
    """The most that a round can stake in all, in first stakes. It is above 1 if any action can have a cost."""
    frequencies: Frequencies[R, S] = NO_FREQUENCIES
    guide: Callable[[R], Sequence[Topic]]
    """The rules in words, for players."""
    bet_in_words: Callable[[R, str], str] = lambda rules, bet: bet
    """A bet of the sheet, as players know it."""
    icon: Callable[[R], str] = lambda rules: "🎲"

    start: Callable[[R, Node], S]
    """Read a bet."""
    decide: Callable[[R, S, Stream], Sequence[Event]]
    """Draw one step. It is called only on `Turn.DRAW`, with the stream at the state's cursor."""
    evolve: Callable[[S, Any], S]
    outcome: Callable[[S], object]
    """What may be shown so far, or None before the first draw."""

    offers: Callable[[S], Sequence[Offer]] = lambda state: ()
    """The actions that are open now."""
    accept: Callable[[S, Any], Sequence[Event]] = no_requests
    """`[action]` if it is open. It refuses any other, though it may answer a repeat with no events."""
    default_action: Callable[[S], Action] = request_to_finish
    """The move made for an absent player. The audit holds those moves to it, so it never changes once released."""
    default_in_words: Callable[[R], str] = lambda rules: ""
    """For the rules page."""
    strategy: Callable[[S], Action] | None = None
    """The play that the sheet's figures are for. None if choices make no difference to them."""
    prompt: Callable[[S], Prompt] = lambda state: Prompt()

    split: Callable[[S], Mapping[str, Share]] = single_bet
    """Stake and payout by the bets of the sheet."""
    every_bet: Callable[[R, int], Sequence[Mapping[str, Any]]] = lambda rules, stake: [{"stake": stake}]
    """Bets that, between them, put this stake on each bet of the sheet."""
    has_bonus: Callable[[S], bool] | None = None
    """None for a game that never has one."""
    offers_bonus: Callable[[R], bool] = lambda rules: True
    """False for rules under which `has_bonus` is never true."""
    is_bought: Callable[[S], bool] = lambda state: False
    """Whether the bet buys a bonus, which a brand may forbid."""
    jackpots: Callable[[R, int], Mapping[str, int]] = lambda rules, stake: {}
    """Their values at a stake, highest first."""
    shows_returns: bool = True
    """Whether a new game's percentages are on the players' routes, until an operator says otherwise."""
    table: TableGame[R, S] | None = None
    strips: StripGame[R] | None = None

    @cached_property
    def actions(self) -> dict[str, type[Action]]:
        """By type."""
        return {each.type: each for each in (*SHARED_ACTIONS, *self.action_types)}

    @property
    def described_types(self) -> dict[str, list[type]]:
        """What the API's schema says of this game."""
        return {
            "selection": [self.selection_type] if self.selection_type else [],
            "action": list(self.actions.values()),
            "outcome": [self.outcome_type],
            "table outcome": [self.table.outcome_type] if self.table else [],
        }

    @cached_property
    def decoders(self) -> dict[tuple[str, int], msgspec.json.Decoder[Event]]:
        return decoders_of((*self.event_types, *self.actions.values()))


def decoders_of(event_types: Iterable[type[Event]]) -> dict[tuple[str, int], msgspec.json.Decoder[Event]]:
    """By stored name and version."""
    return {(each.__name__, each.version): msgspec.json.Decoder(each) for each in event_types}
