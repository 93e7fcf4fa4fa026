"""Blackjack's PAR sheet, in which every figure is exact.

The sheet counts in first stakes, as the trade does. A round's *return* is one plus its net result, so a lost double
returns −1 and a won double returns 3. The RTP is the mean of that return with the best play.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from games.engines.blackjack.cards import ACE, RANKS, VALUE_CHANCES, value_name
from games.engines.blackjack.chances import Chances, certain, mix
from games.engines.blackjack.distribution import Distributions, Money
from games.engines.blackjack.rules import INSURANCE_PAYS, Move, Position, Rules, result_of_blackjack
from games.engines.blackjack.strategy import Play, best_play, dealer_blackjack_chance
from games.sdk import BetReturn, Breakdown, Row, Sheet, TopAward, WorstPlay

INSURANCE_STAKE = Fraction(1, 2)

BLACKJACKS = {
    "blackjack": "Player's blackjack",
    "lose": "Dealer's blackjack",
    "push": "Two blackjacks",
}


class Deal(NamedTuple):
    """One kind of opening deal. It has a `position` if the player must play it, and otherwise ends in a blackjack."""

    chance: Fraction
    position: Position | None
    label: str = ""
    pay100: int = 0


class Branch(NamedTuple):
    """One kind of opening deal against one up card, with the money that it leads to under the best play."""

    chance: Fraction
    up_card: int
    label: str
    waits_for_player: bool
    money: Chances[Money]


def sheet(rules: Rules) -> Sheet:
    branches = [branch for up_card in VALUE_CHANCES for branch in _branches(rules, up_card)]
    money, waiting = _together(branches), _together([branch for branch in branches if branch.waits_for_player])
    rtp, top_award = _part_of_rtp(money), most_paid(rules)
    bet = BetReturn(
        "stake",
        rtp,
        cap_cost=Fraction(),
        hit_rate=money.mean(lambda each: each.paid100 > 0),
        variance=money.mean(lambda each: (100 + each.net100) ** 2) / 100**2 - rtp**2,
        top_award=TopAward(top_award, money.mean(lambda each: each.paid100 == 100 * top_award)),
        mean_bonus=_part_of_rtp(waiting) / _chance(waiting),
        worst_play=WorstPlay(_lowest_rtp(rules), _highest_mean_square(rules)),
    )
    labels = [*BLACKJACKS.values(), *(move.capitalize() for move in Move)]
    by_first_move = sorted(branches, key=lambda branch: labels.index(branch.label))
    breakdowns = (
        _by_branch("Up card", branches, lambda branch: value_name(branch.up_card)),
        _by_branch("First move", by_first_move, lambda branch: branch.label),
        _by_amount("Net result", money.map(lambda each: each.net100), "{:+g}"),
        _by_amount("Total staked", money.map(lambda each: each.staked100), "×{:g}"),
    )
    return Sheet((bet,), breakdowns)


def most_paid(rules: Rules) -> Fraction:
    """Return the payout when every hand wins. A blackjack and insurance each pay less than one won double does."""
    return Fraction(2 * _most_staked_on_hands(rules, rules.max_hands))


def most_staked(rules: Rules) -> Fraction:
    return _most_staked_on_hands(rules, rules.max_hands) + (INSURANCE_STAKE if rules.insurance else Fraction())


def rank_chances(rules: Rules) -> dict[str, Fraction]:
    return dict.fromkeys(RANKS, Fraction(1, len(RANKS)))


def _most_staked_on_hands(rules: Rules, hands: int) -> int:
    """Return how many first stakes can be on this many hands. A hand that is not split can always be doubled."""
    return 2 * hands if rules.double_after_split or hands == 1 else hands


def _first_hands() -> dict[Position, Fraction]:
    chances: defaultdict[Position, Fraction] = defaultdict(Fraction)
    for (first, first_chance), (second, second_chance) in product(VALUE_CHANCES.items(), repeat=2):
        chances[Position.of_two_cards(first, second)] += first_chance * second_chance
    return chances


def _deals(rules: Rules, up_card: int) -> Iterator[Deal]:
    """Yield every deal that has this up card. Each chance includes the chance of the up card."""
    dealer_blackjack = dealer_blackjack_chance(up_card)
    for position, hand_chance in _first_hands().items():
        player_has_one = position.total.points == 21
        for dealer_has_one, hole_chance in ((True, dealer_blackjack), (False, 1 - dealer_blackjack)):
            chance = VALUE_CHANCES[up_card] * hand_chance * hole_chance
            if player_has_one or dealer_has_one:
                result = result_of_blackjack(player_has_one=player_has_one, dealer_has_one=dealer_has_one)
                yield Deal(chance, None, BLACKJACKS[result], rules.pay100(result))
            else:
                yield Deal(chance, position)


def _branches(rules: Rules, up_card: int) -> Iterator[Branch]:
    play = best_play(rules, up_card)
    distributions, offers_insurance = Distributions(play), rules.insurance and up_card == ACE
    for deal in _deals(rules, up_card):
        if deal.position:
            label = play.move(deal.position).capitalize()
            yield Branch(deal.chance, up_card, label, True, distributions.of_first_hand(deal.position))
        else:
            yield Branch(deal.chance, up_card, deal.label, offers_insurance, certain(Money(100, deal.pay100)))


def _together(branches: list[Branch]) -> Chances[Money]:
    return mix((branch.chance, branch.money) for branch in branches)


def _chance(money: Chances[Money]) -> Fraction:
    return money.mean(lambda _: 1)


def _part_of_rtp(money: Chances[Money]) -> Fraction:
    return money.mean(lambda each: 100 + each.net100) / 100


def _lowest_rtp(rules: Rules) -> Fraction:
    """Return the RTP of a player who always insures, and always makes the worst move."""
    rtp = Fraction()
    for up_card in VALUE_CHANCES:
        play = Play(rules, up_card, is_worst=True)
        for deal in _deals(rules, up_card):
            rtp += deal.chance * (1 + play.worth(deal.position) if deal.position else Fraction(deal.pay100, 100))
    if rules.insurance:
        rtp += VALUE_CHANCES[ACE] * INSURANCE_STAKE * (INSURANCE_PAYS * dealer_blackjack_chance(ACE) - 1)
    return rtp


def _highest_mean_square(rules: Rules) -> Fraction:
    """Return an upper bound on the mean square of a round's return, however the round is played.

    A round's return is never further from 0 than one plus the stakes that its hands could carry. That holds with
    insurance too, and for a blackjack, which returns no more than a won double. So the bound supposes that the player
    splits and doubles whenever the rules allow it, and wins every hand.
    """

    def after_splitting(pair_chance: Fraction, hands: int, waiting: int) -> Fraction:
        if not waiting or hands == rules.max_hands:
            return Fraction(1 + _most_staked_on_hands(rules, hands)) ** 2
        split_again = after_splitting(pair_chance, hands + 1, waiting + 1)
        return pair_chance * split_again + (1 - pair_chance) * after_splitting(pair_chance, hands, waiting - 1)

    # The first card is like a split hand that waits for its second.
    return sum((chance * after_splitting(chance, 1, 1) for chance in VALUE_CHANCES.values()), Fraction())


def _by_branch(title: str, branches: list[Branch], label_of: Callable[[Branch], str]) -> Breakdown:
    """Return a table of each label's chance and its part of the RTP."""
    groups = defaultdict(list)
    for branch in branches:
        groups[label_of(branch)].append(branch)
    parts = {label: _together(group) for label, group in groups.items()}
    return Breakdown(title, tuple(Row(label, _chance(part), rtp=_part_of_rtp(part)) for label, part in parts.items()))


def _by_amount(title: str, amounts100: Chances[int], template: str) -> Breakdown:
    """Return a table of each amount's chance. The template labels an amount, which it is given in first stakes."""
    chances = sorted(amounts100.items())
    rows = (Row(template.format(amount100 / 100) if amount100 else "0", chance) for amount100, chance in chances)
    return Breakdown(title, tuple(rows), is_distribution=True)
