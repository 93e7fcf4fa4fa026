"""Dealing to the bets in a pot, and sharing the pot among them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from casino.core.documents import digest
from games.sdk.contract import EngineError, State
from games.sdk.events import Event
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds, Stream
from games.sdk.tables import PotEntry

# A worker deals to each bet while betting is open. Remembering that spares it dealing them all again at the close.
DEALS_REMEMBERED = 5000


@dataclass(frozen=True, slots=True)
class Pot:
    """The bets that one brand has placed on a spin in one currency. A hash of the entries identifies the pot."""

    hash: str
    entries: tuple[PotEntry, ...] = field(compare=False, repr=False)

    @classmethod
    def of(cls, entries: Iterable[PotEntry]) -> "Pot":
        in_order = tuple(sorted(entries))
        return cls(digest(in_order), in_order)

    def __contains__(self, entry: PotEntry) -> bool:
        place = bisect_left(self.entries, entry)
        return self.entries[place : place + 1] == (entry,)


@dataclass(frozen=True, slots=True)
class SeedsInPot(Seeds):
    """A spin's seeds, with all else that decides one bet's result. Until betting closes, there is no pot."""

    table_seq: int
    pot: Pot | None


def of_table(seeds: Seeds) -> Seeds:
    """Return only the seeds that the whole table shares."""
    return Seeds(seeds.server_seed, seeds.client_seed, seeds.nonce)


def with_stand_ins(ruleset: Ruleset, seeds: Seeds, stake: int) -> Seeds:
    """Put a bet that is at no table into a pot, beside as few bets of the lowest stake as the game needs."""
    if not (sharing := ruleset.engine.pot) or isinstance(seeds, SeedsInPot):
        return seeds
    others = (PotEntry(place, ruleset.stakes.allowed[0]) for place in range(2, sharing.fewest_bets(ruleset.rules) + 1))
    return SeedsInPot(seeds.server_seed, seeds.client_seed, seeds.nonce, 1, Pot.of([PotEntry(1, stake), *others]))


def draw(ruleset: Ruleset, state: State, seeds: Seeds) -> Sequence[Event]:
    """Return what a bet in a pot is told next: first what it is dealt, and then its result."""
    own, table = with_stand_ins(ruleset, seeds, state.stake), ruleset.engine.timed_table
    assert isinstance(own, SeedsInPot)
    if not state.cursor:
        return [_deal(ruleset, own.server_seed, own.nonce, PotEntry(own.table_seq, state.stake))]
    if not (table and own.pot):
        raise EngineError("A bet in a pot has no result until betting has closed.")
    return table.tell(shared(ruleset, of_table(own), own.pot), state)


@lru_cache(maxsize=256)
def shared(ruleset: Ruleset, seeds: Seeds, pot: Pot) -> object:
    """Return the table's state with one pot's winners. Like the draw, it must stay hidden."""
    table, sharing = ruleset.engine.timed_table, ruleset.engine.pot
    if not (table and sharing):
        raise EngineError(f"{ruleset.slug} has no pots.")
    dealt = {entry: _deal(ruleset, seeds.server_seed, seeds.nonce, entry) for entry in pot.entries}
    return sharing.share(table.draw(ruleset.rules, Stream(seeds)), dealt)


@lru_cache(maxsize=DEALS_REMEMBERED)
def _deal(ruleset: Ruleset, server_seed: str, spin: int, entry: PotEntry) -> Event:
    assert ruleset.engine.pot
    return ruleset.engine.pot.deal(ruleset.rules, entry, Stream(Seeds(server_seed, f"cards-{entry.table_seq}", spin)))
