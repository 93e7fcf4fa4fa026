"""Finds the exact distribution of what a hand stakes and is paid, with all the hands that it is split into.

Split hands are not independent, because they all meet the same dealer. They are independent once the dealer's final
total is given, so they are added up for each of those totals in turn.
"""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

from games.engines.blackjack.cards import VALUE_CHANCES, Total
from games.engines.blackjack.chances import Chances, certain, mix
from games.engines.blackjack.rules import Move, Position, result_of_totals
from games.engines.blackjack.strategy import BUST, Play, unpaired_positions


class Money(NamedTuple):
    """What is staked and what is paid, for each 100 of the first stake."""

    staked100: int
    paid100: int

    @property
    def net100(self) -> int:
        return self.paid100 - self.staked100

    def plus(self, other: "Money") -> "Money":
        return Money(self.staked100 + other.staked100, self.paid100 + other.paid100)


class Ending(NamedTuple):
    """How a hand stands when the dealer begins to draw."""

    points: int
    stakes: int  # 2 if the hand was doubled, and otherwise 1


class Distributions:
    """The results of one way to play against one up card, given that the dealer has no blackjack."""

    def __init__(self, play: Play) -> None:
        self._play = play
        self._endings = cache(self._endings_of_move)
        self._unpaired = cache(self._money_of_unpaired_cards)
        self._waiting = cache(self._money_of_waiting_hands)

    def of_first_hand(self, position: Position) -> Chances[Money]:
        """Return the distribution of the whole round's money, from the two cards that the player was dealt."""
        if self._play.move(position) is Move.SURRENDER:
            return certain(Money(100, self._play.rules.pay100("surrender")))
        return mix((chance, self._money_from(position, dealer)) for dealer, chance in self._play.dealer_points.items())

    def _money_from(self, position: Position, dealer: int) -> Chances[Money]:
        """Return the money of the hand in play and of the hands that wait after it, given the dealer's total."""
        move, card = self._play.move(position), position.pair
        if move is Move.SPLIT and card:
            return self._waiting(card, position.hands + 1, position.waiting + 2, dealer)
        money = self._settle(self._endings(position.total, move), dealer)
        if card:
            return money.combine(self._waiting(card, position.hands, position.waiting, dealer), Money.plus)
        return money

    def _money_of_waiting_hands(self, card: int, hands: int, waiting: int, dealer: int) -> Chances[Money]:
        """Return the money of `waiting` split hands that each hold only `card`, when there are `hands` in all."""
        if not waiting:
            return certain(Money(0, 0))
        paired = self._money_from(Position.of_two_cards(card, card, hands, waiting - 1), dealer)
        unpaired = self._unpaired(card, dealer).combine(self._waiting(card, hands, waiting - 1, dealer), Money.plus)
        return mix([(VALUE_CHANCES[card], paired), (Fraction(1), unpaired)])  # `unpaired` has its own chance in it

    def _money_of_unpaired_cards(self, card: int, dealer: int) -> Chances[Money]:
        """Return the part of a split hand's distribution that comes from second cards which do not pair it again."""
        return mix((chance, self._money_from(position, dealer)) for chance, position in unpaired_positions(card))

    def _endings_of_move(self, total: Total, move: Move) -> Chances[Ending]:
        """Return how a hand ends if it stands, doubles or hits now, and follows the play from then on."""
        if move is Move.STAND:
            return certain(Ending(min(total.points, BUST), stakes=1))
        totals = [(chance, total.plus(value)) for value, chance in VALUE_CHANCES.items()]
        if move is Move.DOUBLE:
            return mix((chance, certain(Ending(min(each.points, BUST), stakes=2))) for chance, each in totals)
        return mix((chance, self._endings(each, self._play.move(Position(each)))) for chance, each in totals)

    def _settle(self, endings: Chances[Ending], dealer: int) -> Chances[Money]:
        def money_of(ending: Ending) -> Money:
            pay100 = self._play.rules.pay100(result_of_totals(ending.points, dealer))
            return Money(100 * ending.stakes, pay100 * ending.stakes)

        return endings.map(money_of)
