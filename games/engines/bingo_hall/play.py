"""A bet's side of the game. It is dealt its cards at once, and is told what they won after the last call."""

from dataclasses import dataclass, replace

from games.engines.bingo_hall.race import CardsDealt, Race, Win
from games.engines.bingo_hall.rules import MOST_CARDS, Rules
from games.sdk import Event, Node, Turn, read_single_stake


@dataclass(frozen=True, slots=True)
class PotShared(Event):
    wins: tuple[Win, ...]
    refunded: bool

    def describe(self) -> str:
        if self.refunded:
            return "Was refunded, because its pot had too few players"
        won = (f"the {win.pattern} on call {win.call}, with card {win.card + 1}" for win in self.wins)
        return f"Won {'; '.join(won)}" if self.wins else "Won none of its pot’s prizes"


@dataclass(frozen=True, slots=True)
class Outcome:
    """Each of the `cards` lists its cells row by row, with 0 for the free star. `wins` is empty until the last call."""

    cards: tuple[tuple[int, ...], ...]
    wins: tuple[Win, ...]
    refunded: bool
    payout: int


@dataclass(frozen=True, slots=True)
class State:
    stake: int
    dealt: CardsDealt | None = None
    result: PotShared | None = None

    @property
    def turn(self) -> Turn:
        return Turn.OVER if self.result else Turn.DRAW

    @property
    def cursor(self) -> int:
        return self.dealt.cursor if self.dealt else 0

    @property
    def payout(self) -> int:
        if not self.result:
            return 0
        return self.stake if self.result.refunded else sum(win.amount for win in self.result.wins)


def start(rules: Rules, bet: Node) -> State:
    stakes = replace(rules.stakes, max=min(rules.stakes.max, MOST_CARDS * rules.stakes.step))
    return State(read_single_stake(stakes, bet))


def tell(race: Race, state: State) -> list[Event]:
    assert state.dealt
    return [PotShared(tuple(race.wins.get(state.dealt.table_seq, ())), race.is_refunded)]


def evolve(state: State, event: CardsDealt | PotShared) -> State:
    return State(state.stake, event) if isinstance(event, CardsDealt) else State(state.stake, state.dealt, event)


def outcome(state: State) -> Outcome | None:
    if not state.dealt:
        return None
    result = state.result or PotShared((), refunded=False)
    return Outcome(state.dealt.cards, result.wins, result.refunded, state.payout)
