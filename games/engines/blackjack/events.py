"""What a round of blackjack stores: the player's actions, and the cards that are drawn.

The hole card appears only in `DealerPlayed`, which is a round's last event.
"""

from dataclasses import dataclass

from games.engines.blackjack.cards import in_words, is_blackjack, total_of
from games.engines.blackjack.rules import Move
from games.sdk import Action, Event


@dataclass(frozen=True, slots=True)
class InsuranceTaken(Action):
    """Stakes half the first stake, which returns three times as much if the dealer has a blackjack."""

    type = "insure"

    def describe(self) -> str:
        return "Took insurance"


@dataclass(frozen=True, slots=True)
class InsuranceDeclined(Action):
    """Plays on without insurance."""

    type = "decline"

    def describe(self) -> str:
        return "Declined insurance"


@dataclass(frozen=True, slots=True)
class CardRequested(Action):
    """Takes another card."""

    type = "hit"

    def describe(self) -> str:
        return "Chose to hit"


@dataclass(frozen=True, slots=True)
class HandStood(Action):
    """Ends the hand as it is."""

    type = "stand"

    def describe(self) -> str:
        return "Chose to stand"


@dataclass(frozen=True, slots=True)
class HandDoubled(Action):
    """Stakes the same again on the hand, which takes exactly one more card."""

    type = "double"

    def describe(self) -> str:
        return "Chose to double"


@dataclass(frozen=True, slots=True)
class HandSplit(Action):
    """Moves the second card of a pair to a new hand, and stakes the same again on that hand."""

    type = "split"

    def describe(self) -> str:
        return "Chose to split"


@dataclass(frozen=True, slots=True)
class HandSurrendered(Action):
    """Gives up the hand for half of its stake."""

    type = "surrender"

    def describe(self) -> str:
        return "Chose to surrender"


ACTIONS: dict[Move, type[Action]] = {
    Move.HIT: CardRequested,
    Move.STAND: HandStood,
    Move.DOUBLE: HandDoubled,
    Move.SPLIT: HandSplit,
    Move.SURRENDER: HandSurrendered,
}


@dataclass(frozen=True, slots=True)
class CardsDealt(Event):
    """The opening deal. `cursor` is where the hole card's draw begins, and so does not depend on that card."""

    cards: tuple[str, str]
    up_card: str
    seal: str
    cursor: int

    def describe(self) -> str:
        player = f"{in_words(*self.cards)} ({_count(self.cards)})"
        return f"Dealt {player} to the player, and {in_words(self.up_card)} and a sealed hole card to the dealer"


@dataclass(frozen=True, slots=True)
class DealerPeeked(Event):
    """The dealer looked under a ten or an ace, and play goes on."""

    def describe(self) -> str:
        return "The dealer peeked, and has no blackjack"


@dataclass(frozen=True, slots=True)
class CardDealt(Event):
    """One more card for the hand at this place, counting from 0. `points` is that hand's total with the card."""

    hand: int
    card: str
    points: int

    def describe(self) -> str:
        bust = ", bust" if self.points > 21 else ""
        return f"Dealt {in_words(self.card)} to hand {self.hand + 1} ({self.points}{bust})"


@dataclass(frozen=True, slots=True)
class DealerPlayed(Event):
    """Ends the round. `cards` holds the up card, the hole card, and any that the dealer drew."""

    cards: tuple[str, ...]
    cursor: int

    def describe(self) -> str:
        _, hole_card, *drawn = self.cards
        drew = f"drew {in_words(*drawn)}" if drawn else "drew nothing"
        ending = f"{in_words(*self.cards)} ({_count(self.cards)})"
        return f"The dealer turned over {in_words(hole_card)}, {drew}, and ended with {ending}"


Drawn = CardsDealt | DealerPeeked | CardDealt | DealerPlayed


def _count(cards: tuple[str, ...]) -> str:
    """Return what a hand that has not been split comes to, such as "soft 17" or "24, bust"."""
    points, is_soft = total_of(cards)
    if is_blackjack(cards):
        return "blackjack"
    if points > 21:
        return f"{points}, bust"
    return f"soft {points}" if is_soft else str(points)
