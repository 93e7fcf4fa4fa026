"""Playing a round of bingo."""

from dataclasses import dataclass

from games.engines.bingo.rules import FREE_CELL, LINES, NUMBERS, SIDE, Rules, lines_label
from games.sdk import Event, Node, Stream, Turn, read_single_stake

FREE_STAR = 0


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
    return [_call_balls(rules, state, stream) if state.card else _deal_card(stream)]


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


def _deal_card(stream: Stream) -> CardDealt:
    span = NUMBERS // SIDE
    columns = [stream.take(range(first, first + span), SIDE) for first in range(1, NUMBERS, span)]
    card = [column[row] for row in range(SIDE) for column in columns]
    card[FREE_CELL] = FREE_STAR
    return CardDealt(tuple(card), stream.cursor)


def _call_balls(rules: Rules, state: State, stream: Stream) -> BallsCalled:
    balls = stream.take(range(1, NUMBERS + 1), rules.balls)
    called = {FREE_STAR, *balls}
    marked = {cell for cell, number in enumerate(state.card) if number in called}
    lines = tuple(line for line in LINES if marked.issuperset(line))
    pay100 = rules.pay100_for(len(lines))
    return BallsCalled(tuple(balls), lines, pay100, state.stake * pay100 // 100, stream.cursor)
