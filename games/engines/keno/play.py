"""Playing a round of keno."""

from dataclasses import dataclass, replace
from typing import Any

from games.engines.keno.rules import Rules, bet_name
from games.sdk import Event, Node, Share, Stream, Turn, read_single_stake, report_repeats


@dataclass(frozen=True, slots=True)
class KenoSelection:
    """Distinct `numbers`, from 1, and the id of one of the rules' risks."""

    numbers: tuple[int, ...]
    risk: str


@dataclass(frozen=True, slots=True)
class KenoOutcome:
    """`hits` are the picked numbers that were drawn, in rising order."""

    balls: tuple[int, ...]
    hits: tuple[int, ...]
    pay100: int
    payout: int


@dataclass(frozen=True, slots=True)
class NumbersDrawn(Event):
    outcome: KenoOutcome
    cursor: int


@dataclass(frozen=True, slots=True)
class State:
    stake: int
    picks: frozenset[int]
    risk: str
    drawn: KenoOutcome | None = None
    cursor: int = 0

    @property
    def turn(self) -> Turn:
        return Turn.OVER if self.drawn else Turn.DRAW

    @property
    def payout(self) -> int:
        return self.drawn.payout if self.drawn else 0


def start(rules: Rules, bet: Node) -> State:
    selection = bet["selection"]
    selection.fields("numbers", "risk")
    risk = selection["risk"].one_of(*rules.risks)
    picked = selection["numbers"].items(1, len(rules.risks.get(risk, ())) or rules.numbers)
    picks = frozenset(number.integer(1, rules.numbers) for number in picked)
    report_repeats(picked, "Numbers must be distinct")
    return State(read_single_stake(rules.stakes, bet, "selection"), picks, risk)


def every_bet(rules: Rules, stake: int) -> list[dict[str, Any]]:
    return [
        {"stake": stake, "selection": {"numbers": list(range(1, picks + 1)), "risk": risk}}
        for risk, table in rules.risks.items()
        for picks in range(1, len(table) + 1)
    ]


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    balls = stream.take(range(1, rules.numbers + 1), rules.balls)
    hits = tuple(sorted(state.picks.intersection(balls)))
    pay100 = rules.risks[state.risk][len(state.picks) - 1][len(hits)]
    return [NumbersDrawn(KenoOutcome(tuple(balls), hits, pay100, state.stake * pay100 // 100), stream.cursor)]


def evolve(state: State, event: NumbersDrawn) -> State:
    return replace(state, drawn=event.outcome, cursor=event.cursor)


def outcome(state: State) -> KenoOutcome | None:
    return state.drawn


def split(state: State) -> dict[str, Share]:
    return {bet_name(state.risk, len(state.picks)): Share(state.stake, state.payout)}


def first_ball(state: State) -> list[str]:
    """The later balls depend on it, so they are not counted."""
    return [str(state.drawn.balls[0])] if state.drawn else []
