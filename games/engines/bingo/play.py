"""Playing a round of bingo."""

from dataclasses import dataclass

from games.engines.bingo.rules import Rules, lines_label
from games.sdk import BINGO_BALLS, BINGO_LINES, FREE_STAR, Event, Node, Stream, Turn, deal_bingo_card, read_single_stake


@dataclass(frozen=True, slots=True)
class CardDealt(Event):
    card: tuple[int, ...]
    cursor: int


@dataclass(frozen=True, slots=True)
class BallsCalled(Event):
    balls: tuple[int, ...]
    line_cells: tuple[tuple[int, ...], ...]
    pay100: int
    payout: int
    cursor: int


@dataclass(frozen=True, slots=True)
class BingoOutcome:
    """`card` lists the cells row by row, with 0 for the free star. `line_cells` are the complete lines."""

    card: tuple[int, ...]
    balls: tuple[int, ...]
    lines: int
    line_cells: tuple[tuple[int, ...], ...]
    pay100: int
    payout: int


@dataclass(frozen=True, slots=True)
class State:
    stake: int
    card: tuple[int, ...] = ()
    called: BallsCalled | None = None
    cursor: int = 0

    @property
    def turn(self) -> Turn:
        return Turn.OVER if self.called else Turn.DRAW

    @property
    def payout(self) -> int:
        return self.called.payout if self.called else 0


def start(rules: Rules, bet: Node) -> State:
    return State(read_single_stake(rules.stakes, bet))


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    return [_call_balls(rules, state, stream) if state.card else CardDealt(deal_bingo_card(stream), stream.cursor)]


def evolve(state: State, event: CardDealt | BallsCalled) -> State:
    match event:
        case CardDealt():
            return State(state.stake, event.card, None, event.cursor)
        case BallsCalled():
            return State(state.stake, state.card, event, event.cursor)


def outcome(state: State) -> BingoOutcome | None:
    if not (called := state.called):
        return None
    lines = called.line_cells
    return BingoOutcome(state.card, called.balls, len(lines), lines, called.pay100, called.payout)


def lines_seen(state: State) -> list[str]:
    return [lines_label(len(state.called.line_cells))] if state.called else []


def _call_balls(rules: Rules, state: State, stream: Stream) -> BallsCalled:
    balls = stream.take(range(1, BINGO_BALLS + 1), rules.balls)
    called = {FREE_STAR, *balls}
    marked = {cell for cell, number in enumerate(state.card) if number in called}
    lines = tuple(line for line in BINGO_LINES if marked.issuperset(line))
    pay100 = rules.pay100_for(len(lines))
    return BallsCalled(tuple(balls), lines, pay100, state.stake * pay100 // 100, stream.cursor)
