"""Blackjack's figures and its strategy chart, against published ones and against trying every card and move."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import pytest

from games.engines.blackjack import ENGINE
from games.engines.blackjack.cards import total_of
from games.engines.blackjack.distribution import Distributions
from games.engines.blackjack.events import CardDealt, CardsDealt, DealerPeeked, DealerPlayed
from games.engines.blackjack.strategy import Play
from games.sdk import Turn, playing
from tests.support.blackjack import blackjack
from tests.support.vectors import vector

CARDS = {f"{rank}d": 1 / 13 for rank in "23456789A"} | {"10d": 4 / 13}
BLACKJACK_UNDER = {"Ad": "10d", "10d": "Ad"}
DEALER_HANDS = {17: "10d 7d", 18: "10d 8d", 19: "10d 9d", 20: "10d 10d", 21: "7d 7d 7d", 22: "10d 2d 10d"}


@pytest.mark.parametrize("row", vector("blackjack-returns")["rows"])
def test_the_return_is_the_published_fraction(row):
    sheet = blackjack(**row["changes"]).sheet
    [bet] = sheet.bets
    assert bet.rtp == Fraction(row["rtp"])
    for breakdown in sheet.breakdowns:
        assert sum(each.probability for each in breakdown.rows) == 1
        assert breakdown.is_distribution or sum(each.rtp for each in breakdown.rows) == bet.rtp


def low_value(card):
    return 1 if card == "Ad" else int(card[:-1])


@cache
def dealer_ends(low_total, has_ace, hits_soft_17):
    """Return the chance of each final total. This counts aces as 1, and shares no code with the engine."""
    is_soft = has_ace and low_total <= 11
    total = low_total + 10 * is_soft
    if total > 17 or (total == 17 and not (is_soft and hits_soft_17)):
        return {min(total, 22): 1.0}
    return mixed(
        (chance, dealer_ends(low_total + low_value(card), has_ace or card == "Ad", hits_soft_17))
        for card, chance in CARDS.items()
    )


@cache
def dealer_ends_after_peeking(up_card, hits_soft_17):
    holes = {card: chance for card, chance in CARDS.items() if card != BLACKJACK_UNDER.get(up_card)}
    return mixed(
        (
            chance / sum(holes.values()),
            dealer_ends(low_value(up_card) + low_value(card), "Ad" in (up_card, card), hits_soft_17),
        )
        for card, chance in holes.items()
    )


def mixed(branches):
    chances = Counter()
    for chance, branch in branches:
        for value, share in branch.items():
            chances[value] += chance * share
    return chances


def next_draws(state):
    """Return each event that could be drawn next, with its chance."""
    [up_card] = state.dealer
    hole_card = BLACKJACK_UNDER.get(up_card) if state.must_peek else None
    if hole_card or state.player_has_blackjack:
        draws = [(CARDS[hole_card], DealerPlayed((up_card, hole_card), 0))] if hole_card else []
        otherwise = DealerPlayed((up_card, "2d"), 0) if state.player_has_blackjack else DealerPeeked()
        return [*draws, (1 - CARDS.get(hole_card, 0), otherwise)]
    if state.in_play < len(state.hands):
        return [(chance, CardDealt(state.in_play, card, 0)) for card, chance in CARDS.items()]
    ends = dealer_ends_after_peeking(up_card, state.rules.hits_soft_17)
    return [(chance, DealerPlayed(tuple(DEALER_HANDS[total].split()), 0)) for total, chance in ends.items()]


class Explorer:
    """Tries every card through the real engine, to find the chance of each total stake and payout.

    It follows the engine's strategy. If it is given a score, it tries every offer and keeps the highest mean score.
    """

    def __init__(self, score=None):
        self.score, self.known = score, {}

    def whole_game(self, rules):
        return mixed(
            (CARDS[first] * CARDS[second] * CARDS[up_card], self.results(dealt(rules, first, second, up_card)))
            for first, second, up_card in product(CARDS, repeat=3)
        )

    def results(self, state):
        if state.turn is Turn.OVER:
            return {(state.stake, state.payout): 1.0}
        finished, rest = state.hands[: state.in_play], state.hands[state.in_play :]
        key = (
            *(state.turn, state.dealer, state.must_peek, state.insurance),
            tuple(sorted((hand.result or str(max(total_of(hand.cards).points, 16)), hand.stake) for hand in finished)),
            tuple((hand.cards if len(hand.cards) < 3 else total_of(hand.cards), hand.stake) for hand in rest),
        )
        if key not in self.known:
            self.known[key] = self._explore(state)
        return self.known[key]

    def _explore(self, state):
        if state.turn is Turn.DRAW:
            return mixed((chance, self.results(ENGINE.evolve(state, event))) for chance, event in next_draws(state))
        if not self.score:
            return self.results(ENGINE.evolve(state, ENGINE.strategy(state)))
        options = (self.results(ENGINE.evolve(state, offer.action_type())) for offer in ENGINE.offers(state))
        return max(options, key=lambda results: mean(results, self.score))


def dealt(rules, first, second, up_card):
    deal = CardsDealt(tuple(sorted((first, second))), up_card, "seal", 0)
    return ENGINE.evolve(playing.start(rules, {"stake": 100}), deal)


def mean(results, of_return=lambda value: value):
    return sum(chance * of_return(1 + (paid - staked) / 100) for (staked, paid), chance in results.items())


def exactly(value):
    return pytest.approx(value, rel=1e-11)


def test_the_sheet_of_a_game_without_splits_is_what_every_card_and_move_give():
    rules = blackjack(max_hands=1, surrender=True, hits_soft_17=True)
    [bet], results = rules.sheet.bets, Explorer().whole_game(rules)
    assert float(bet.rtp) == exactly(mean(results))
    assert float(bet.variance) == exactly(mean(results, lambda value: value**2) - mean(results) ** 2)
    assert float(bet.hit_rate) == exactly(sum(chance for (_, paid), chance in results.items() if paid))
    assert (100 * bet.top_award.pays, float(bet.top_award.chance)) == (400, exactly(results[200, 400]))
    assert float(bet.worst_play.lowest_rtp) == exactly(mean(Explorer(lambda value: -value).whole_game(rules)))


@pytest.mark.parametrize(
    ("card", "up_card", "changes"),
    [("9d", "6d", {"max_hands": 3}), ("8d", "5d", {"double_after_split": False}), ("Ad", "7d", {})],
)
def test_split_hands_that_share_a_dealer_have_the_results_that_every_card_gives(card, up_card, changes):
    state = dealt(blackjack(**changes), card, card, up_card)
    found = Distributions(Play(state.rules, low_value(up_card))).of_first_hand(state.position)
    assert min(money.staked100 for money, _ in found.items()) == 200
    assert {money: float(chance) for money, chance in found.items()} == exactly(dict(Explorer().results(state)))


def test_no_way_to_play_a_pair_passes_the_bounds():
    state = dealt(rules := blackjack(max_hands=2), "10d", "10d", "6d")
    for sign, is_worst in ((1, False), (-1, True)):
        found = mean(Explorer(lambda value, sign=sign: sign * value).results(state))
        assert found == exactly(1 + float(Play(state.rules, 6, is_worst=is_worst).worth(state.position)))
    # Of 169 pairs of ranks, 25 can be split and then carry four stakes. The others can carry two.
    assert rules.sheet.bets[0].worst_play.highest_mean_square == Fraction(25 * (1 + 4) ** 2 + 144 * (1 + 2) ** 2, 169)


def charts(**changes):
    topics = [topic for topic in ENGINE.guide(blackjack(**changes).rules) if topic.legend]
    assert [topic.table[0] for topic in topics] == [("Hand", *"23456789", "10", "A")] * 3
    return {label: " ".join(cells) for topic in topics for label, *cells in topic.table[1:]}


def test_the_chart_is_basic_strategy():
    # This is the usual chart for many decks. An infinite deck differs in hitting A,2 against 5 and A,4 against 4.
    assert charts() == {
        "4–8": "H H H H H H H H H H",
        "9": "H D D D D H H H H H",
        "10": "D D D D D D D D H H",
        "11": "D D D D D D D D D H",
        "12": "H H S S S H H H H H",
        "13–16": "S S S S S H H H H H",
        "17–20": "S S S S S S S S S S",
        "A,2": "H H H H D H H H H H",
        "A,3": "H H H D D H H H H H",
        "A,4": "H H H D D H H H H H",
        "A,5": "H H D D D H H H H H",
        "A,6": "H D D D D H H H H H",
        "A,7": "S Ds Ds Ds Ds S S H H H",
        "A,8": "S S S S S S S S S S",
        "A,9": "S S S S S S S S S S",
        "2,2": "P P P P P P H H H H",
        "3,3": "P P P P P P H H H H",
        "4,4": "H H H P P H H H H H",
        "5,5": "D D D D D D D D H H",
        "6,6": "P P P P P H H H H H",
        "7,7": "P P P P P P H H H H",
        "8,8": "P P P P P P P P P P",
        "9,9": "P P P P P S P P S S",
        "10,10": "S S S S S S S S S S",
        "A,A": "P P P P P P P P P P",
    }


def test_the_chart_follows_the_rules():
    found = charts(hits_soft_17=True, surrender=True, double_after_split=False)
    assert {label: found[label] for label in ("11", "16", "17", "4,4", "8,8")} == {
        "11": "D D D D D D D D D D",
        "16": "S S S S S H H R R R",
        "17": "S S S S S S S S S Rs",
        "4,4": "H H H H H H H H H H",
        "8,8": "P P P P P P P P P Rp",
    }


def test_every_set_of_rules_has_a_guide():
    for soft, double, hands in product((True, False), (True, False), (1, 2)):
        rules = blackjack(hits_soft_17=soft, double_after_split=double, max_hands=hands, surrender=True).rules
        topics = ENGINE.guide(rules)
        words = " ".join(paragraph for topic in topics for paragraph in topic.paragraphs)
        assert ("takes a card on a soft 17" in words, "Pairs cannot be split" in words) == (soft, hands == 1)
        assert any("P" in row for row in topics[-1].table) == (hands > 1)
