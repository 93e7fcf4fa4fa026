"""The cards of the deck, and how a hand of them is counted."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

TEN, ACE = 10, 11  # the values of those cards. An ace drops to 1 when 11 would bust the hand

RANKS = {str(value): value for value in range(2, 11)} | {"J": TEN, "Q": TEN, "K": TEN, "A": ACE}
SUITS = {"d": "♦", "h": "♥", "s": "♠", "c": "♣"}
DECK = tuple(rank + suit for rank in RANKS for suit in SUITS)  # a card's place here is the number that draws it

VALUES = {card: RANKS[card[:-1]] for card in DECK}
VALUE_CHANCES = {value: Fraction(list(RANKS.values()).count(value), len(RANKS)) for value in range(2, ACE + 1)}


class Total(NamedTuple):
    """A hand's best total. It is soft if it counts an ace as 11."""

    points: int = 0
    is_soft: bool = False

    def plus(self, value: int) -> "Total":
        """Return the total after one more card of this value."""
        points, high_aces = self.points + value, self.is_soft + (value == ACE)
        while points > 21 and high_aces:
            points, high_aces = points - 10, high_aces - 1
        return Total(points, high_aces > 0)


def total_of(cards: Iterable[str]) -> Total:
    total = Total()
    for card in cards:
        total = total.plus(VALUES[card])
    return total


def is_blackjack(cards: tuple[str, ...]) -> bool:
    """Return whether the cards are an ace and a ten. The caller must rule out a split hand."""
    return len(cards) == 2 and VALUES[cards[0]] + VALUES[cards[1]] == 21


def rank_of(card: str) -> str:
    return card[:-1]


def value_name(value: int) -> str:
    """Return a card's value as a strategy chart heads it, from "2" to "10" and then "A"."""
    return "A" if value == ACE else str(value)


def in_words(*cards: str) -> str:
    """Return the cards as staff read them, such as "10♦ A♠"."""
    return " ".join(rank_of(card) + SUITS[card[-1]] for card in cards)
