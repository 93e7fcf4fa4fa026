"""A round: one book is drawn. If it wins, the round waits for its player to collect the win."""

from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta, Raw

from games.engines.books.rules import Rules
from games.sdk import (
    Action,
    BookMode,
    Event,
    Node,
    Offer,
    Share,
    Stream,
    Turn,
    accept_offered,
    quote,
    read_single_stake,
)


@dataclass(frozen=True, slots=True)
class Selection:
    """The name of one of the game's modes, in any letter case. A bet with no selection is on the first mode."""

    mode: str


@dataclass(frozen=True, slots=True)
class BookDrawn(Event):
    book: int
    pay100: int
    sha256: str  # of the book's events, which are not stored with the round
    cursor: int

    def describe(self) -> str:
        return f"Drew book {self.book}, which pays {self.pay100 / 100:,.10g} times the base stake"


@dataclass(frozen=True, slots=True)
class WinCollected(Action):
    type = "collect"

    def describe(self) -> str:
        return "Collected the win"


@dataclass(frozen=True, slots=True)
class Outcome:
    """The book that was drawn, with its `events` as its studio wrote them. It pays `pay100` for a base stake of 100."""

    mode: str
    book: int
    pay100: int
    events: Annotated[Raw, Meta(extra_json_schema={"type": "array", "items": {}})]
    payout: int


@dataclass(frozen=True, slots=True)
class State:
    rules: Rules
    mode: BookMode
    stake: int
    drawn: BookDrawn | None = None
    is_collected: bool = False

    @property
    def turn(self) -> Turn:
        if not self.drawn:
            return Turn.DRAW
        return Turn.ACTION if self.drawn.pay100 and not self.is_collected else Turn.OVER

    @property
    def cursor(self) -> int:
        return self.drawn.cursor if self.drawn else 0

    @property
    def payout(self) -> int:
        cost = self.mode.cost
        return self.stake * cost.denominator // cost.numerator * self.drawn.pay100 // 100 if self.drawn else 0


def start(rules: Rules, bet: Node) -> State:
    mode = rules.modes[0]
    if not bet["selection"].present:
        return State(rules, mode, read_single_stake(rules.stakes_of(mode), bet))
    bet["selection"].fields("mode")
    if named := BookMode.named(rules.modes, name := bet["selection"]["mode"].text()):
        mode = named
    elif name:
        known = ", ".join(each.name for each in rules.modes)
        bet["selection"]["mode"].report(f"Must be one of {known}, not {quote(name)}.")
    return State(rules, mode, read_single_stake(rules.stakes_of(mode), bet, "selection"))


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    book = state.mode.draw(stream, rules.read_file)
    rules.read_file(book.sha256)  # If the book cannot be shown, the round must wait until it can.
    return [BookDrawn(*book, stream.cursor)]


def evolve(state: State, event: BookDrawn | WinCollected) -> State:
    if isinstance(event, BookDrawn):
        return State(state.rules, state.mode, state.stake, event)
    return State(state.rules, state.mode, state.stake, state.drawn, is_collected=True)


def outcome(state: State) -> Outcome | None:
    if not (drawn := state.drawn):
        return None
    return Outcome(state.mode.name, drawn.book, drawn.pay100, Raw(state.rules.read_file(drawn.sha256)), state.payout)


def offers(state: State) -> list[Offer]:
    return [Offer(WinCollected)] if state.turn is Turn.ACTION else []


def accept(state: State, action: Action) -> list[Event]:
    return accept_offered(action, offers(state))


def split(state: State) -> dict[str, Share]:
    return {state.mode.name: Share(state.stake, state.payout)}


def every_bet(rules: Rules, stake: int) -> list[dict[str, Any]]:
    return [{"stake": int(stake * mode.cost), "selection": {"mode": mode.name}} for mode in rules.modes]
