"""A live table's spin: drawn once, for every bet on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from games.sdk import playing
from games.sdk.events import Event
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds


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
    onlooker = table.onlooker(ruleset.rules)
    cursor, steps, outcomes = onlooker.cursor, {}, []
    for events, state in playing.steps(ruleset, onlooker, seeds, lambda _: None):
        steps[cursor], cursor = events, state.cursor
        outcomes.append(table.outcome(state))
    return SharedDraw(steps, outcomes[0], outcomes[-1])
