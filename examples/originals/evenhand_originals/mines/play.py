"""Playing a round.

Anyone can read a round's events, so until it is over the mines are in no event and no state. The cursor stays where
their draw begins, and each step draws them again.
"""

from dataclasses import dataclass, replace

from games.sdk import (
    Action,
    Event,
    Invalid,
    Node,
    Offer,
    Prompt,
    Share,
    Stream,
    Turn,
    accept_offered,
    gettext,
    read_single_stake,
)

from .maths import best_stop
from .rules import Rules


@dataclass(frozen=True)
class Selection:
    """How many mines to hide: at least one, and fewer than there are tiles."""

    mines: int


@dataclass(frozen=True)
class Outcome:
    """Tiles count from 0. While the round is open, `mines` is null, and the rest is what cashing out would pay."""

    opened: tuple[int, ...]
    mines: tuple[int, ...] | None
    pay100: int
    payout: int


@dataclass(frozen=True)
class TileOpened(Action):
    type = "open"
    tile: int

    def describe(self) -> str:
        return f"Opened tile {self.tile + 1}"


@dataclass(frozen=True)
class CashedOut(Action):
    type = "cash_out"


@dataclass(frozen=True)
class MinesSealed(Event):
    seal: str


@dataclass(frozen=True)
class TileCleared(Event):
    tile: int

    def describe(self) -> str:
        return f"Tile {self.tile + 1} was safe"


@dataclass(frozen=True)
class MinesShown(Event):
    drawn: tuple[int, ...]
    cursor: int

    def describe(self) -> str:
        return "Mines shown: " + ", ".join(str(tile + 1) for tile in sorted(self.drawn))


@dataclass(frozen=True)
class State:
    rules: Rules
    stake: int
    mine_count: int
    turn: Turn = Turn.DRAW
    cursor: int = 0
    seal: str | None = None
    opened: tuple[int, ...] = ()
    opening: int | None = None  # kept out of `opened` until it is decided, so that it is never taken for safe
    drawn: tuple[int, ...] = ()  # the mines in the order drawn, once the round is over

    @property
    def closed(self) -> list[int]:
        return [tile for tile in range(self.rules.tiles) if tile not in self.opened]

    @property
    def pay100(self) -> int:
        if not self.opened or self.opened[-1] in self.drawn:
            return 0
        return self.rules.ladder(self.mine_count)[len(self.opened)]

    @property
    def payout(self) -> int:
        return self.stake * self.pay100 // 100


def start(rules: Rules, bet: Node) -> State:
    bet["selection"].fields("mines")
    mine_count = bet["selection"]["mines"].integer(1, rules.tiles - 1)
    return State(rules, read_single_stake(rules.stakes, bet, "selection"), mine_count)


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    drawn = tuple(stream.take(range(rules.tiles), state.mine_count))
    if state.seal is None:
        return [MinesSealed(stream.seal(sorted(drawn)))]
    if state.opening is None or state.opening in drawn:  # cashed out, or hit a mine
        return [MinesShown(drawn, stream.cursor)]
    if len(state.opened) + 1 == len(rules.ladder(state.mine_count)):  # the last rung cashes out by itself
        return [TileCleared(state.opening), MinesShown(drawn, stream.cursor)]
    return [TileCleared(state.opening)]


def evolve(state: State, event: MinesSealed | TileOpened | TileCleared | CashedOut | MinesShown) -> State:
    match event:
        case MinesSealed():
            return replace(state, turn=Turn.ACTION, seal=event.seal)
        case TileOpened():
            return replace(state, turn=Turn.DRAW, opening=event.tile)
        case TileCleared():
            return replace(state, turn=Turn.ACTION, opened=(*state.opened, event.tile), opening=None)
        case CashedOut():
            return replace(state, turn=Turn.DRAW)
        case MinesShown():
            opened = state.opened if state.opening is None else (*state.opened, state.opening)
            return replace(state, turn=Turn.OVER, cursor=event.cursor, opened=opened, opening=None, drawn=event.drawn)


def outcome(state: State) -> Outcome | None:
    if state.seal is None:
        return None
    mines = tuple(sorted(state.drawn)) if state.turn is Turn.OVER else None
    return Outcome(state.opened, mines, state.pay100, state.payout)


def offers(state: State) -> list[Offer]:
    if state.turn is not Turn.ACTION:
        return []
    open_one = Offer(TileOpened, tile=state.closed)
    return [open_one, Offer(CashedOut)] if state.opened else [open_one]


def accept(state: State, action: Action) -> list[Event]:
    if isinstance(action, TileOpened) and action.tile not in range(state.rules.tiles):
        raise Invalid({"action": [gettext("The tile must be from 0 to {last}.").format(last=state.rules.tiles - 1)]})
    return accept_offered(action, offers(state))


def prompt(state: State) -> Prompt:
    return Prompt(seal=state.seal)


def default_action(state: State) -> Action:
    return CashedOut() if state.opened else TileOpened(0)


def best_action(state: State) -> Action:
    is_there = len(state.opened) >= best_stop(state.rules, state.mine_count).safe
    return CashedOut() if is_there else TileOpened(state.closed[0])


def every_bet(rules: Rules, stake: int) -> list[dict[str, object]]:
    return [{"stake": stake, "selection": {"mines": mines}} for mines in rules.mine_counts]


def split(state: State) -> dict[str, Share]:
    return {str(state.mine_count): Share(state.stake, state.payout)}


def first_mine(state: State) -> list[str]:
    """For the monitor: unlike the lowest mine, the first drawn falls alike however many there are."""
    return [f"Tile {state.drawn[0] + 1}"]
