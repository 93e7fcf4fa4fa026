"""A live table's spin: drawn once, for every bet on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

from games.engines import playing
from games.engines.contract import Event, Turn
from games.engines.ruleset import Ruleset
from games.engines.stream import Seeds


@dataclass(frozen=True, slots=True)
class SharedDraw:
    steps: Mapping[int, Sequence[Event]]  # by the cursor at which each begins
    first_outcome: object  # all that may be shown while a choice can be made
    outcome: object

    @property
    def offers_choice(self) -> bool:
        return len(self.steps) > 1


@lru_cache(maxsize=16)
def shared_draw(ruleset: Ruleset, seeds: Seeds) -> SharedDraw:
    if not (table := ruleset.engine.table):
        raise ValueError(f"{ruleset.slug} has no live table")
    state, steps, outcomes = table.onlooker(ruleset.rules), {}, []
    while state.turn is not Turn.OVER:
        steps[state.cursor] = events = playing.draw(ruleset, state, seeds)
        state = reduce(ruleset.engine.evolve, events, state)
        outcomes.append(table.outcome(state))
    return SharedDraw(steps, outcomes[0], outcomes[-1])
