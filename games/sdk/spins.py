"""A live table's spin, which is drawn once for every bet on it. The server reaches a table's game only through here."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from games.sdk import playing, pots
from games.sdk.contract import Engine, EngineError, State, Turn
from games.sdk.events import Event
from games.sdk.pots import Pot
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds, Stream
from games.sdk.tables import LiveGame, TableGame


@dataclass(frozen=True, slots=True)
class DrawnSpin:
    """All that will happen on one spin. It must stay hidden, except for the outcomes of ticks that have come."""

    game: LiveGame[Any, Any, Any]
    drawn: object
    last_tick: int
    shared: Mapping[Pot, object] = field(default_factory=dict)  # the same state, with each pot's winners

    def outcome(self, tick: int) -> object:
        """Return what the table shows on a tick. After the spin's end, it goes on showing the last outcome."""
        return self.game.outcome(self.drawn, min(tick, self.last_tick))

    def outcome_of_pot(self, pot: Pot, tick: int) -> object:
        """Return what a pot's players are shown on a tick, beside the table's outcome."""
        assert self.game.pot
        return self.game.pot.outcome(self.shared[pot], min(tick, self.last_tick))

    def tell(self, state: State) -> Sequence[Event]:
        """Return what happens next to a bet."""
        return self.game.tell(self.drawn, state)


@lru_cache(maxsize=16)
def draw_spin(ruleset: Ruleset, seeds: Seeds, its_pots: tuple[Pot, ...] = ()) -> DrawnSpin:
    game = live_game(ruleset)
    drawn = game.draw(ruleset.rules, Stream(seeds))
    if not game.pot:
        return DrawnSpin(game, drawn, game.last_tick(drawn))
    shared = {pot: pots.shared(ruleset, pots.of_table(seeds), pot) for pot in its_pots}
    return DrawnSpin(game, drawn, max(map(game.last_tick, shared.values()), default=0), shared)


@lru_cache(maxsize=64)
def live_game(ruleset: Ruleset) -> LiveGame[Any, Any, Any]:
    """Return the contract by which a game's table is run."""
    if not (table := ruleset.engine.table):
        raise EngineError(f"{ruleset.slug} has no live table.")
    return table if isinstance(table, LiveGame) else _as_live_game(ruleset.engine, table)


@dataclass(frozen=True, slots=True)
class _OnlookersRound:
    """The spin of a `TableGame`, which is the round of someone who has no bet."""

    steps: Mapping[int, Sequence[Event]]  # by the cursor at which each begins
    outcomes: Sequence[object]  # after each step

    def step_for(self, state: State) -> Sequence[Event]:
        if state.cursor not in self.steps:
            raise EngineError("A bet at a table takes one draw, or two with one action between them.")
        return self.steps[state.cursor]


def _as_live_game(engine: Engine[Any, Any], table: TableGame[Any, Any]) -> LiveGame[Any, Any, _OnlookersRound]:
    """Translate a `TableGame`. Its first step is tick 0, and the step that follows a choice is tick 1."""

    def draw(rules: object, stream: Stream) -> _OnlookersRound:
        state, steps, outcomes = table.onlooker(rules), {}, []
        for _ in playing.bounded():
            if state.turn is not Turn.DRAW:
                break
            (at_cursor := copy(stream)).cursor = state.cursor
            events = steps[state.cursor] = engine.decide(rules, state, at_cursor)
            for event in events:
                state = engine.evolve(state, event)
            outcomes.append(table.outcome(state))
        return _OnlookersRound(steps, outcomes)

    return LiveGame(
        draw=draw,
        last_tick=lambda round_: len(round_.outcomes) - 1,
        outcome=lambda round_, tick: round_.outcomes[tick],
        outcome_type=table.outcome_type,
        describe=table.describe,
        due_tick=lambda state: 1 if state.cursor else 0,
        tell=_OnlookersRound.step_for,
        tick_milliseconds=None,
    )
