"""Finds the best move in every position, and also the worst, by exact recursion over the next card.

The deck is infinite, so the cards already dealt say nothing about the next. A move's worth therefore depends only on
the dealer's up card and the hand's `Position`. Every figure here assumes that the dealer has no blackjack, since the
player would otherwise have no move to make.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache

from games.engines.blackjack.cards import VALUE_CHANCES, Total
from games.engines.blackjack.chances import Chances, certain, mix
from games.engines.blackjack.rules import Move, Position, Rules, result_of_totals

BUST = 22  # stands for every total above 21


class Play:
    """One way to play against one up card: the best, or the worst if `is_worst`.

    A *worth* is a mean net result, in first stakes.
    """

    def __init__(self, rules: Rules, up_card: int, *, is_worst: bool = False) -> None:
        self.rules, self._is_worst = rules, is_worst
        self.dealer_points = _dealer_points(rules, up_card)
        # The caches belong to this object, so that they are freed with it.
        self.ranked_moves = cache(self._ranked_moves)
        self._standing = cache(self._worth_of_standing)
        self._hitting = cache(self._worth_of_hitting)
        self._doubling = cache(self._worth_of_doubling)
        self._waiting = cache(self._worth_of_waiting_hands)
        self._unpaired = cache(self._worth_of_unpaired_cards)

    def move(self, position: Position) -> Move:
        """Return the move that this play makes. A hand that ends by itself stands."""
        return self.ranked_moves(position)[0]

    def worth(self, position: Position) -> Fraction:
        """Return the worth of a hand, including the hands that it may be split into."""
        return self._worth_of_move(position, self.move(position))

    def _ranked_moves(self, position: Position) -> list[Move]:
        """Return the open moves, from the one that this play likes most to the one that it likes least."""
        moves = self.rules.open_moves(position) or [Move.STAND]
        return sorted(moves, key=lambda move: self._worth_of_move(position, move), reverse=not self._is_worst)

    def _worth_of_move(self, position: Position, move: Move) -> Fraction:
        if move is Move.SPLIT and position.pair:
            # A split also uses up one of the hands that the waiting hands could have been split into.
            with_split = self._waiting(position.pair, position.hands + 1, position.waiting + 2)
            return with_split - self._waiting(position.pair, position.hands, position.waiting)
        if move is Move.SURRENDER:
            return Fraction(self.rules.pay100("surrender") - 100, 100)
        if move is Move.DOUBLE:
            return self._doubling(position.total)
        return self._hitting(position.total) if move is Move.HIT else self._standing(position.total.points)

    def _worth_of_standing(self, points: int) -> Fraction:
        return self.dealer_points.mean(lambda dealer: self.rules.pay100(result_of_totals(points, dealer)) - 100) / 100

    def _worth_of_hitting(self, total: Total) -> Fraction:
        return _mean_over_next_card(lambda value: self.worth(Position(total.plus(value))))

    def _worth_of_doubling(self, total: Total) -> Fraction:
        return 2 * _mean_over_next_card(lambda value: self._standing(total.plus(value).points))

    def _worth_of_waiting_hands(self, card: int, hands: int, waiting: int) -> Fraction:
        """Return the worth of `waiting` split hands that each hold only `card`, when there are `hands` in all."""
        if not waiting:
            return Fraction()
        paired = VALUE_CHANCES[card] * self.worth(Position.of_two_cards(card, card, hands, waiting - 1))
        return paired + self._unpaired(card) + self._waiting(card, hands, waiting - 1)

    def _worth_of_unpaired_cards(self, card: int) -> Fraction:
        """Return the part of a split hand's worth that comes from second cards which do not pair it again."""
        return sum((chance * self.worth(position) for chance, position in unpaired_positions(card)), Fraction())


@lru_cache(maxsize=16 * len(VALUE_CHANCES))  # a simulation asks at every move
def best_play(rules: Rules, up_card: int) -> Play:
    return Play(rules, up_card)


def unpaired_positions(card: int) -> list[tuple[Fraction, Position]]:
    """Return the positions that a split card can reach without making a pair, each with its chance.

    Such a hand cannot be split, so it plays alike however many hands there are.
    """
    others = ((value, chance) for value, chance in VALUE_CHANCES.items() if value != card)
    return [(chance, Position.of_two_cards(card, value, hands=2)) for value, chance in others]


def dealer_blackjack_chance(up_card: int) -> Fraction:
    return VALUE_CHANCES.get(21 - up_card, Fraction())


def _dealer_points(rules: Rules, up_card: int) -> Chances[int]:
    """Return the distribution of the dealer's final total, given that the dealer has no blackjack."""

    @cache
    def final_points(total: Total) -> Chances[int]:
        if not rules.dealer_draws_on(total):
            return certain(min(total.points, BUST))
        return mix((chance, final_points(total.plus(value))) for value, chance in VALUE_CHANCES.items())

    return mix(
        (chance / (1 - dealer_blackjack_chance(up_card)), final_points(Total().plus(up_card).plus(hole_card)))
        for hole_card, chance in VALUE_CHANCES.items()
        if up_card + hole_card != 21
    )


def _mean_over_next_card(worth: Callable[[int], Fraction]) -> Fraction:
    return sum((chance * worth(value) for value, chance in VALUE_CHANCES.items()), Fraction())
