"""Playing a round, which is one draw and has no decisions."""

from dataclasses import dataclass, replace

from games.sdk import Event, Node, Share, Stream, Turn, read_single_stake

from .rules import Rules, bands


@dataclass(frozen=True)
class Selection:
    """`target100` is the multiplier to reach, in hundredths. It is from 101 to the rules' `max100`."""

    target100: int


@dataclass(frozen=True)
class Outcome:
    """`result100` is the multiplier that was drawn, in hundredths. A round that wins is paid its target, not this."""

    result100: int
    payout: int


@dataclass(frozen=True)
class MultiplierDrawn(Event):
    result100: int
    cursor: int

    def describe(self) -> str:
        return f"The multiplier was ×{self.result100 / 100:,.2f}"


@dataclass(frozen=True)
class State:
    rules: Rules
    target100: int
    stake: int
    turn: Turn = Turn.DRAW
    cursor: int = 0
    result100: int = 0  # until the draw

    @property
    def payout(self) -> int:
        return self.stake * self.target100 // 100 if self.result100 >= self.target100 else 0


def start(rules: Rules, bet: Node) -> State:
    bet["selection"].fields("target100")
    targets = rules.multipliers.targets
    target100 = bet["selection"]["target100"].integer(targets[0], targets[-1])
    return State(rules, target100, read_single_stake(rules.stakes, bet, "selection"))


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    result100 = rules.multipliers.draw(stream)
    return [MultiplierDrawn(result100, stream.cursor)]


def evolve(state: State, event: MultiplierDrawn) -> State:
    return replace(state, turn=Turn.OVER, cursor=event.cursor, result100=event.result100)


def outcome(state: State) -> Outcome | None:
    return Outcome(state.result100, state.payout) if state.turn is Turn.OVER else None


def bet_on(stake: int, target100: int) -> dict[str, object]:
    return {"stake": stake, "selection": {"target100": target100}}


def target_of(state: State) -> int:
    return state.target100


def every_bet(rules: Rules, stake: int) -> list[dict[str, object]]:
    return [bet_on(stake, target100) for target100 in rules.multipliers.listed_targets]


def split(state: State) -> dict[str, Share]:
    return {str(state.target100): Share(state.stake, state.payout)}


def band_drawn(state: State) -> list[str]:
    """Name the band that the multiplier fell in, for the return monitor. Its chance is the same for every target."""
    return [label for label, band in bands(state.rules).items() if state.result100 in band]
