"""What an engine must provide. The server reaches a game only through this contract, so it knows no kind of game."""

import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from types import FrameType
from typing import Any, Generic, NoReturn, Protocol, TypeVar

import msgspec

from casino.core.documents import MAX_INTEGER, quote
from casino.core.refusals import AlreadyChosen, Invalid, WrongState
from games.sdk.books import BookGame
from games.sdk.events import SHARED_ACTIONS, Action, Event, Offer, OptionPicked, SpinsRequested
from games.sdk.families import BetFamily
from games.sdk.reading import Node
from games.sdk.sheet import Sheet, Topic
from games.sdk.stakes import Stakes
from games.sdk.stream import Stream
from games.sdk.strings import gettext
from games.sdk.strips import StripGame
from games.sdk.tables import LiveGame, SharedPot, TableGame


class EngineError(Exception):
    """An engine has broken the contract."""


class EndlessRound(EngineError):
    """A round has taken too many steps without ending or waiting for its player."""


def explained(error: BaseException) -> str:
    """Describe an error for the game's author, with the message that a log leaves out.

    The line that is named is the last one that the game's own code ran, even if the SDK or a library raised the error.
    """
    steps = list(traceback.walk_tb(error.__traceback__))
    outside = [(frame, line) for frame, line in steps if not _is_host_code(frame)]
    in_game = [(frame, line) for frame, line in outside if _top_package(frame) == _top_package(outside[0][0])]
    if isinstance(error, EngineError) and not in_game:
        return str(error)
    named = [(frame.f_code.co_filename, line) for frame, line in in_game or steps]
    places = [f" ({file}, line {line})" for file, line in named if not file.startswith("<")]
    place = places[-1] if places and not isinstance(error, SyntaxError) else ""
    return f"{type(error).__name__}: {str(error).removesuffix('.')}{place}."


def _top_package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_host_code(frame: FrameType) -> bool:
    """Return whether a frame runs Python's own library or Evenhand itself, as opposed to a game."""
    is_built_in_game = str(frame.f_globals.get("__name__")).startswith("games.engines.")
    return not is_built_in_game and _top_package(frame) in {"casino", "games", *sys.stdlib_module_names}


class Turn(Enum):
    """What a round needs next: a draw, an action from its player, or nothing because it is over.

    `PICK` and `SPINS` are special cases of `ACTION`, for the two actions that have their own routes and statuses.
    """

    DRAW = auto()
    PICK = auto()
    SPINS = auto()
    OVER = auto()
    ACTION = auto()


class State(Protocol):
    """What the server reads from an engine's state, which may be any immutable value."""

    @property
    def turn(self) -> Turn: ...

    @property
    def cursor(self) -> int:
        """The position in the stream at which the next step starts to draw."""

    @property
    def stake(self) -> int:
        """All that the round has staked so far. Only an action that was offered at a cost may raise it."""

    @property
    def payout(self) -> int:
        """All that the round has won so far. It is paid when the round is over."""


@dataclass(frozen=True, slots=True)
class Share:
    """The part of a round's stake and payout that belongs to one bet of the sheet."""

    stake: int
    payout: int
    taken_by_cap: int = 0
    spins_cut_off: int = 0  # free spins that were won, and that a cap left unplayed


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a waiting round tells its player besides its offers: the number of options, a seal, or the spins left."""

    options: int | None = None
    seal: str | None = None
    spins_left: int | None = None


R = TypeVar("R")
S = TypeVar("S", bound=State)


def no_requests(state: State, request: Action) -> NoReturn:
    """Refuse every action. This is the `accept` of an engine that has none."""
    raise WrongState("This game has nothing to pick, no free spins and no other actions.")


def no_solo_draw(rules: object, state: State, stream: Stream) -> NoReturn:
    """Refuse to draw. This is the `decide` of an engine whose table tells each bet what happens to it."""
    raise EngineError("The Engine needs a `decide`, unless its `table` is a LiveGame.")


def one_stake(rules: object) -> Fraction:
    """Return 1. This is the `most_staked` of an engine whose rounds cannot stake more than their bet."""
    return Fraction(1)


def accept_offered(action: Action, offers: Sequence[Offer]) -> list[Event]:
    """Return `[action]` if one of the offers allows the action, and raise `WrongState` if none does."""
    if not any(action in offer for offer in offers):
        raise WrongState(f"The action {quote(action.document())} is not open now.")
    return [action]


def request_to_finish(state: State) -> Action:
    """Pick the first option, or ask for every free spin. This is the default action unless an engine has its own."""
    return OptionPicked(0) if state.turn is Turn.PICK else SpinsRequested(MAX_INTEGER)


def accept_pick(pick: OptionPicked, *, options: int, chosen: int | None) -> list[Event]:
    """Accept the first pick, answer a repeat of it with no events, and refuse any other."""
    if not 0 <= pick.choice < options:
        raise Invalid({"choice": [f"Must be from 0 to {options - 1}."]})
    if chosen not in (None, pick.choice):
        raise AlreadyChosen(f"Option {chosen} has already been chosen.")
    return [pick] if chosen is None else []


def offer_spins(*, requested: int, most: int) -> list[Offer]:
    """Return the offer of a bonus that has spins left. A player may ask for more while a worker is still playing."""
    return [Offer(SpinsRequested, through=range(requested + 1, MAX_INTEGER + 1))] if requested < most else []


def accept_spins(request: SpinsRequested, offers: Sequence[Offer]) -> list[Event]:
    """Accept a request for more free spins. Answer one for spins that were already asked for with no events."""
    return [request] if any(request in offer for offer in offers) else []


def single_bet(state: State) -> Mapping[str, Share]:
    return {"stake": Share(state.stake, state.payout)}


def name_of_bet(rules: object, bet: str) -> str:
    """Return a bet's name on the sheet, or words for the bet of `single_bet`. This is the default `bet_in_words`."""
    return gettext("Main bet") if bet == "stake" else bet


@dataclass(frozen=True)
class Frequencies(Generic[R, S]):
    """Something that is drawn independently, time after time, for the return monitor to count."""

    title: str
    chances: Callable[[R], Mapping[str, Fraction]]
    seen: Callable[[S], Iterable[str]]
    """Returns the labels that came up in one settled round."""
    short_label: Callable[[str], str] = lambda label: label
    """Shortens a label for a chart's axis."""
    per_bonus: int = 1
    """The most times that one label can come up in a round that waits for its player, if such rounds favour it."""


NO_FREQUENCIES: Frequencies[Any, Any] = Frequencies("", lambda rules: {}, lambda state: ())


@dataclass(frozen=True, kw_only=True)
class Engine(Generic[R, S]):
    """A kind of game, as pure functions over its rules `R` and its state `S`. docs/game-sdk.md describes each field."""

    kind: str
    fields: tuple[str, ...]
    """The fields that its rules documents hold besides `kind`, `slug`, `name` and `stake`."""
    event_types: tuple[type[Event], ...]
    action_types: tuple[type[Action], ...] = ()
    outcome_type: type
    selection_type: type | None = None
    """Describes a bet's `selection` in the API's schema."""
    schema_prefix: str | None = None
    """The prefix of its classes' names in the API's schema. The default is its kind."""

    read_rules: Callable[[Node, Stakes], R]
    check_rules: Callable[[R, Node], None] = lambda rules, node: None
    """Reports what bars these rules from being published. Published rules are read, but never checked again."""
    priced_by: tuple[str, ...]
    """The fields that `sheet` and `most_paid` depend on."""
    has_price: Callable[[R], bool] = lambda rules: True
    """Returns whether `sheet` and `most_paid` can be worked out. If they cannot, `check_rules` must report why."""
    sheet: Callable[[R], Sheet]
    most_paid: Callable[[R], Fraction]
    """The most that a round can pay, in multiples of the highest first stake."""
    most_staked: Callable[[R], Fraction] = one_stake
    """The most that a round can stake in all, in first stakes. It is above 1 if any action can have a cost."""
    frequencies: Frequencies[R, S] = NO_FREQUENCIES
    guide: Callable[[R], Sequence[Topic]]
    """Returns the rules in words, for the rules page."""
    bet_in_words: Callable[[R, str], str] = name_of_bet
    """Returns the name by which players know a bet of the sheet."""
    icon: Callable[[R], str] = lambda rules: "🎲"

    start: Callable[[R, Node], S]
    """Reads a bet, and returns the round's first state."""
    decide: Callable[[R, S, Stream], Sequence[Event]] = no_solo_draw
    """Draws one step. It is called only on `Turn.DRAW`, with the stream at the state's cursor."""
    evolve: Callable[[S, Any], S]
    outcome: Callable[[S], object]
    """Returns what the player may see so far, or None before the first draw."""

    offers: Callable[[S], Sequence[Offer]] = lambda state: ()
    """Returns the actions that are open now."""
    accept: Callable[[S, Any], Sequence[Event]] = no_requests
    """Returns `[action]` for an open action. It refuses any other, though it may answer a repeat with no events."""
    default_action: Callable[[S], Action] = request_to_finish
    """Returns the move for an absent player. The audit checks past moves against it, so it must never change."""
    default_in_words: Callable[[R], str] = lambda rules: ""
    """Describes the default action, for the rules page and for what support tells a player."""
    strategy: Callable[[S], Action] | None = None
    """Returns the move that the sheet's figures assume. It is None if choices make no difference to the figures."""
    prompt: Callable[[S], Prompt] = lambda state: Prompt()

    split: Callable[[S], Mapping[str, Share]] = single_bet
    """Divides a round's stake and payout among the bets of the sheet."""
    every_bet: Callable[[R, int], Sequence[Mapping[str, Any]]] = lambda rules, stake: [{"stake": stake}]
    """Returns bets that, between them, put this stake on each bet of the sheet."""
    families: tuple[BetFamily[R, S], ...] = ()
    """The bets that have a free parameter. The sheet and `every_bet` then list only some of each family's members."""
    has_bonus: Callable[[S], bool] | None = None
    """Returns whether a finished round had a bonus. It is None for a game that never has one."""
    offers_bonus: Callable[[R], bool] = lambda rules: True
    """Returns False for rules under which `has_bonus` is never true."""
    is_bought: Callable[[S], bool] = lambda state: False
    """Returns whether the bet buys a bonus, which a brand may forbid."""
    jackpots: Callable[[R, int], Mapping[str, int]] = lambda rules, stake: {}
    """Returns each jackpot's value at a stake, highest first."""
    shows_returns: bool = True
    """Whether a new game's percentages are on the players' routes, until an operator says otherwise."""
    table: TableGame[R, S] | LiveGame[R, S, Any] | None = None
    strips: StripGame[R] | None = None
    books: BookGame[R] | None = None

    @cached_property
    def timed_table(self) -> LiveGame[R, S, Any] | None:
        """Return the table of a game that unfolds on ticks. Such a game cannot be played alone."""
        return self.table if isinstance(self.table, LiveGame) else None

    @cached_property
    def pot(self) -> SharedPot[R, Any] | None:
        """Return how the bets of a live game share their stakes, if they do."""
        return self.timed_table.pot if self.timed_table else None

    @cached_property
    def actions(self) -> dict[str, type[Action]]:
        """Return the classes of the actions that this game can be sent, by their `type`."""
        return {each.type: each for each in (*SHARED_ACTIONS, *self.action_types)}

    @property
    def described_types(self) -> dict[str, list[type]]:
        """Return the classes that describe this game in the API's schema, by the part that each describes."""
        return {
            "selection": [self.selection_type] if self.selection_type else [],
            "action": list(self.actions.values()),
            "outcome": [self.outcome_type],
            "table outcome": [self.table.outcome_type] if self.table else [],
            "pot outcome": [self.pot.outcome_type] if self.pot else [],
        }

    @cached_property
    def decoders(self) -> dict[tuple[str, int], msgspec.json.Decoder[Event]]:
        return decoders_of((*self.event_types, *self.actions.values()))


def decoders_of(event_types: Iterable[type[Event]]) -> dict[tuple[str, int], msgspec.json.Decoder[Event]]:
    """Return a JSON decoder for each event class, by the name and version under which it is stored."""
    return {(each.__name__, each.version): msgspec.json.Decoder(each) for each in event_types}
