"""Playing a round, which is one step and has no decisions."""

from dataclasses import dataclass, replace

from games.sdk import Event, Node, Share, Stream, Turn, gettext, read_single_stake

from .rules import FEWEST_ROWS, MOST_ROWS, SIDES, Rules, Table


@dataclass(frozen=True)
class Selection:
    """Which of the rules' tables to play."""

    rows: int
    risk: str


@dataclass(frozen=True)
class Outcome:
    """`path` has a bounce for each row: 0 to the left, 1 to the right. `slot` is its sum."""

    path: tuple[int, ...]
    slot: int
    pay100: int
    payout: int


@dataclass(frozen=True)
class BallDropped(Event):
    path: tuple[int, ...]
    cursor: int

    def describe(self) -> str:
        return f"The ball landed in slot {sum(self.path) + 1} of {len(self.path) + 1}"


@dataclass(frozen=True)
class State:
    table: Table
    stake: int
    turn: Turn = Turn.DRAW
    cursor: int = 0
    path: tuple[int, ...] = ()

    @property
    def pay100(self) -> int:
        return self.table.pay100[sum(self.path)] if self.path else 0

    @property
    def payout(self) -> int:
        return self.stake * self.pay100 // 100


def start(rules: Rules, bet: Node) -> State:
    table = chosen_table(rules, bet["selection"])
    return State(table, read_single_stake(rules.stakes, bet, "selection"))


def chosen_table(rules: Rules, selection: Node) -> Table:
    selection.fields("rows", "risk")
    rows = selection["rows"].integer(FEWEST_ROWS, MOST_ROWS)
    risk = selection["risk"].one_of(*dict.fromkeys(table.risk for table in rules.tables))
    for table in rules.tables:
        if (table.rows, table.risk) == (rows, risk):
            return table
    if selection.sound:
        selection["rows"].report(gettext("This risk has no table of {rows} rows.").format(rows=rows))
    return rules.tables[0]  # a stand-in, since the bet is refused


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    path = tuple(stream.below(2) for _ in range(state.table.rows))
    return [BallDropped(path, stream.cursor)]


def evolve(state: State, event: BallDropped) -> State:
    return replace(state, turn=Turn.OVER, cursor=event.cursor, path=event.path)


def outcome(state: State) -> Outcome | None:
    return Outcome(state.path, sum(state.path), state.pay100, state.payout) if state.path else None


def every_bet(rules: Rules, stake: int) -> list[dict[str, object]]:
    return [{"stake": stake, "selection": {"rows": table.rows, "risk": table.risk}} for table in rules.tables]


def split(state: State) -> dict[str, Share]:
    return {state.table.name: Share(state.stake, state.payout)}


def bounces(state: State) -> list[str]:
    """For the monitor: unlike a slot, a bounce falls alike however many rows there are."""
    return [SIDES[bounce] for bounce in state.path]
