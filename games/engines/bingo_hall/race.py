"""The table's side of the game: the order of the balls, the cards, and who wins each prize of a pot.

Ball number `n` is called on tick `n`, so no ball has been called on tick 0.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter

from games.engines.bingo_hall.rules import PATTERNS, Rules
from games.sdk import BINGO_BALLS, FREE_STAR, Event, PotEntry, Stream, deal_bingo_card

_WAYS = {pattern: [itemgetter(*cells) for cells in ways] for pattern, ways in PATTERNS.items()}


@dataclass(frozen=True, slots=True)
class CardsDealt(Event):
    table_seq: int
    cards: tuple[tuple[int, ...], ...]
    cursor: int

    def describe(self) -> str:
        return f"Was dealt {len(self.cards)} card{'s' * (len(self.cards) != 1)}"


@dataclass(frozen=True, slots=True)
class Win:
    """A card's part of a prize. `card` counts a bet's cards from 0, and `call` counts the balls from 1."""

    pattern: str
    card: int
    call: int
    amount: int


@dataclass(frozen=True, slots=True)
class Prize:
    """A prize that has been won. `cards` is how many cards completed its pattern on that call, and so share it."""

    pattern: str
    call: int
    amount: int
    cards: int


@dataclass(frozen=True, slots=True)
class TableOutcome:
    """The balls that have been called so far, in order."""

    balls: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class PotOutcome:
    """The prizes of a pot that have been won so far. A pot that has too few players is `refunded`."""

    prizes: tuple[Prize, ...]
    refunded: bool


@dataclass(frozen=True, slots=True)
class Race:
    """All the balls in the order of their calls and, once a pot has been shared, its prizes and their winners."""

    rules: Rules
    balls: tuple[int, ...]
    prizes: tuple[Prize, ...] = ()
    wins: Mapping[int, list[Win]] = field(default_factory=dict)  # by `table_seq`

    @property
    def is_refunded(self) -> bool:
        return not self.prizes


def draw(rules: Rules, stream: Stream) -> Race:
    return Race(rules, tuple(stream.take(range(1, BINGO_BALLS + 1), BINGO_BALLS)))


def deal(rules: Rules, entry: PotEntry, stream: Stream) -> CardsDealt:
    cards = tuple(deal_bingo_card(stream) for _ in range(entry.stake // rules.stakes.step))
    return CardsDealt(entry.table_seq, cards, stream.cursor)


def share(race: Race, dealt: Mapping[PotEntry, CardsDealt]) -> Race:
    """Give each prize to the cards that complete its pattern first. Coins left over go to the first of those cards."""
    if len(dealt) < race.rules.min_players:
        return race
    call_of = {FREE_STAR: 0} | {ball: call for call, ball in enumerate(race.balls, 1)}
    marked_on = {
        (entry.table_seq, place): itemgetter(*card)(call_of)
        for entry, event in dealt.items()
        for place, card in enumerate(event.cards)
    }
    prizes, wins = [], defaultdict(list)
    for pattern, amount in race.rules.prizes(sum(entry.stake for entry in dealt)).items():
        complete_on = {card: min([max(way(calls)) for way in _WAYS[pattern]]) for card, calls in marked_on.items()}
        call = min(complete_on.values())
        winners = [card for card, completed in complete_on.items() if completed == call]
        each, left_over = divmod(amount, len(winners))
        for rank, (table_seq, place) in enumerate(winners):
            wins[table_seq].append(Win(pattern, place, call, each + (rank < left_over)))
        prizes.append(Prize(pattern, call, amount, len(winners)))
    return replace(race, prizes=tuple(prizes), wins=dict(wins))


def last_call(race: Race) -> int:
    return max((prize.call for prize in race.prizes), default=0)


def balls_called(race: Race, tick: int) -> TableOutcome:
    return TableOutcome(race.balls[:tick])


def prizes_won(race: Race, tick: int) -> PotOutcome:
    return PotOutcome(tuple(prize for prize in race.prizes if prize.call <= tick), race.is_refunded)


def describe(outcome: TableOutcome) -> str:
    return f"{len(outcome.balls)} ball{'s' * (len(outcome.balls) != 1)}" if outcome.balls else "No game"
