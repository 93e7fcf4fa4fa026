"""What a blackjack rules document says, and what follows from it: the open moves, the dealer's play and the payouts.

Both the engine and its maths use these definitions, so that the sheet prices the game that is really dealt.
"""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Literal, NamedTuple

from games.engines.blackjack.cards import ACE, Total
from games.sdk import Node, Stakes

FIELDS = ("hits_soft_17", "blackjack_pay100", "double_after_split", "max_hands", "surrender", "insurance")
INSURANCE_PAYS = 3  # times the insurance's own stake, which is half the first stake

Result = Literal["blackjack", "win", "push", "lose", "bust", "surrender"]

_PAY100: dict[Result, int] = {"win": 200, "push": 100, "surrender": 50, "lose": 0, "bust": 0}


class Move(StrEnum):
    STAND = "stand"
    HIT = "hit"
    DOUBLE = "double"
    SPLIT = "split"
    SURRENDER = "surrender"


class Position(NamedTuple):
    """All that matters about the hand in play when its move is chosen."""

    total: Total
    has_two_cards: bool = False
    pair: int | None = None  # the value of both cards, if there are two and their values are the same
    hands: int = 1  # how many hands the player has, including this one
    waiting: int = 0  # how many split hands after this one have yet to get their second card
    is_split_ace: bool = False

    @classmethod
    def of_two_cards(cls, first: int, second: int, hands: int = 1, waiting: int = 0) -> "Position":
        """Return the position of a hand whose two cards have these values."""
        total, pair = Total().plus(first).plus(second), first if first == second else None
        return cls(total, True, pair, hands, waiting, is_split_ace=hands > 1 and first == ACE)


@dataclass(frozen=True, slots=True)
class Rules:
    stakes: Stakes
    hits_soft_17: bool
    blackjack_pay100: int
    double_after_split: bool
    max_hands: int
    surrender: bool
    insurance: bool

    def open_moves(self, position: Position) -> list[Move]:
        """Return the moves that a hand may make. There are none if the hand ends by itself."""
        if position.total.points >= 21 or position.is_split_ace:
            return []
        moves = [Move.HIT, Move.STAND]
        if position.has_two_cards and (position.hands == 1 or self.double_after_split):
            moves.append(Move.DOUBLE)
        if position.pair and position.hands < self.max_hands:
            moves.append(Move.SPLIT)
        if position.has_two_cards and position.hands == 1 and self.surrender:
            moves.append(Move.SURRENDER)
        return moves

    def dealer_draws_on(self, total: Total) -> bool:
        return total.points < 17 or (total.points == 17 and total.is_soft and self.hits_soft_17)

    def pay100(self, result: Result) -> int:
        """Return the payout for each 100 staked on a hand with this result."""
        return self.blackjack_pay100 if result == "blackjack" else _PAY100[result]


def result_of_blackjack(*, player_has_one: bool, dealer_has_one: bool) -> Result:
    """Return the result of a round in which at least one side was dealt a blackjack."""
    if player_has_one:
        return "push" if dealer_has_one else "blackjack"
    return "lose"


def result_of_totals(player: int, dealer: int) -> Result:
    """Return the result of a hand that was played to its end, from both sides' points."""
    if player > 21:
        return "bust"
    if dealer > 21 or player > dealer:
        return "win"
    return "push" if player == dealer else "lose"


def read(node: Node, stakes: Stakes) -> Rules:
    return Rules(
        stakes,
        hits_soft_17=node["hits_soft_17"].boolean(),
        blackjack_pay100=node["blackjack_pay100"].integer(200, 300),
        double_after_split=node["double_after_split"].boolean(),
        max_hands=node["max_hands"].integer(1, 4),
        surrender=node["surrender"].boolean(),
        insurance=node["insurance"].boolean(),
    )


def check(rules: Rules, node: Node) -> None:
    """Report stakes for which insurance, a surrender or a blackjack would come to part of a coin."""
    if not node["stake"].sound:
        return
    if stake := rules.stakes.fractional(Fraction(rules.blackjack_pay100, 100)):
        paid = stake * rules.blackjack_pay100 / 100
        node["blackjack_pay100"].report(
            f"Every payout must be a whole number, but a stake of {stake} would pay {paid}."
        )
    if rules.stakes.step % 2:
        node["stake"]["step"].report("Must be even, because insurance and surrender each take half of a stake.")
