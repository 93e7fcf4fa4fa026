from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from games.engines.wheel import play
from games.engines.wheel.walk import Tax, Walk
from games.engines.wheel.walk_totals import totals_of
from games.sdk import playing, ruleset
from games.sdk.ruleset import InvalidRules
from games.sdk.stream import Seeds
from tests.games.engines.test_reels import changed, places
from tests.support.slots import shipped
from tests.support.vectors import vector

VECTOR = vector("wheel-walk")


def board():
    return vector("wheel-walk")["rules"]


class Dice:
    cursor = 0

    def __init__(self, faces):
        self._faces = iter(faces)

    def below(self, _):
        return next(self._faces)


def test_every_return_matches_the_vector():
    assert {bet.bet: bet.rtp for bet in ruleset.check(board()).sheet.bets} == {
        bet: Fraction(each["rtp"]) for bet, each in VECTOR["exact"].items()
    }


def test_a_walks_totals_equal_rolling_every_sequence_of_dice():
    walk = Walk(2, 3, (7, 1, 0, 3, Tax(50), 9, 2, "jail", 40, Tax(100), 5, "jail"), jail=2)
    rolled = Counter(play._walk(walk, Dice(faces)).prize for faces in product(range(6), repeat=6))
    assert totals_of([walk]) == {walk: rolled}


@pytest.mark.parametrize("odds", [0, 2])
def test_every_figure_equals_a_sum_over_the_cards_with_a_cap_and_a_prize_of_nothing(odds):
    walk = {"type": "walk", "theme": "t", "rolls": 1, "max_rolls": 1, "squares": [0] * 7 + [3] * 5, "jail": None}
    cards = [(3, None, 1), (1, None, 1), (None, 2, 2)]
    document = board() | {
        "segments": ["w", "n", "n", "c"],
        "spots": [{"id": "w", "odds": odds, "bonus": walk}, {"id": "n", "odds": 1, "bonus": None}],
        "respins": [
            {"id": "c", "cards": [dict(zip(("multiplier", "cash", "weight"), each, strict=True)) for each in cards]}
        ],
        "top_slot": [{"spot": "w", "multiplier": 2, "weight": 1}, {"spot": "n", "multiplier": 1, "weight": 1}],
        "max_odds": 20,
    }
    # Of 16 equal chances: 4 walk, 8 number, 2 cash, one ×3, and one ×1, which changes nothing. 20 rolls in 36 pay 3.
    ends = [(Fraction(2, 15), 2)]
    for top, (rolls, prize) in product((1, 2), ((20, 3), (16, 0))):
        ends.append((Fraction(4 * rolls, 15 * 2 * 36), (odds + prize) * top))
    results = [(chance / 15**k, 1 + min(win * 3**k, 20)) for chance, win in ends for k in range(40)]
    mean, square = (sum(chance * pays**power for chance, pays in results) for power in (1, 2))
    bet = ruleset.read(document).sheet.bets[0]
    expected = (mean, square - mean**2, Fraction(6, 14), 21, sum(chance for chance, pays in results if pays == 21))
    found = (bet.net_return, bet.variance, bet.hit_rate, bet.top_award.pays, bet.top_award.chance)
    assert list(map(float, found)) == pytest.approx(list(map(float, expected)), rel=1e-12)


def test_cash_pays_each_spot_its_own_share():
    rules, case = ruleset.read(board() | {"max_odds": 2}), VECTOR["rounds"][1]
    state = playing.play_bet(rules, {"bets": case["bets"]}, Seeds(VECTOR["server_seed"], "vector", case["nonce"]))
    shares = {spot: (share.payout, share.taken_by_cap) for spot, share in rules.engine.split(state).items()}
    assert (state.payout, shares) == (390, {"1": (300, 100), "short": (60, 20), "long": (30, 10)})


def test_the_shipped_wheel_has_the_published_counts_and_returns_near_the_reported_ones():
    rules = shipped("board-wheel")
    counts = {"1": 22, "2": 15, "5": 7, "10": 4, "2-rolls": 3, "4-rolls": 1, "chance": 2}
    assert Counter(rules.document["segments"]) == counts
    reported = [92.88, 96.23, 91.30, 96.02, 93.90, 93.67]
    assert [float(100 * bet.net_return) for bet in rules.sheet.bets] == pytest.approx(reported, abs=0.2)


WALK, CARD = ["spots", 3, "bonus"], ["respins", 0, "cards", 0]


@pytest.mark.parametrize(
    ("path", "value", "problem"),
    [
        ([*WALK, "rolls"], 5, "spots[3].bonus.rolls: Must be at most 4"),
        ([*WALK, "max_rolls"], 11, "spots[3].bonus.max_rolls: Must be at most 10"),
        ([*WALK, "squares"], [1] * 11, "spots[3].bonus.squares: Must have 12 to 60"),
        ([*WALK, "squares", 1], 501, "spots[3].bonus.squares[1]: Must be at most 500"),
        ([*WALK, "squares", 1], "-101%", 'spots[3].bonus.squares[1]: Must be a number, "jail", or a tax'),
        ([*WALK, "jail"], 13, "spots[3].bonus.jail: Must be the index of a number square"),
        ([*WALK, "jail"], None, "spots[3].bonus.jail: Must be a whole number"),
        ([*CARD, "cash"], 1, "respins[0].cards[0]: A card has a multiplier or cash"),
        ([*CARD, "multiplier"], None, "respins[0].cards[0]: A card has a multiplier or cash"),
        ([*CARD, "multiplier"], 17, "segments: The return must be finite. Respins here add up to 33,"),
        (["respins", 0, "multiplier"], 2, "respins[0].multiplier: Unknown field"),
    ],
)
def test_a_problem_is_named_with_its_place(path, value, problem):
    with pytest.raises(InvalidRules) as raised:
        ruleset.check(changed(board(), path, value))
    assert any(str(each).startswith(problem) for each in raised.value.problems), raised.value


def test_no_value_anywhere_breaks_the_checks():
    document, refused = board() | {"spots": board()["spots"][3:]}, 0
    for path, odd in product(places(document), (None, True, -1, 10**30, "", "jail", [], [[]], {}, {"cards": {}})):
        try:
            ruleset.check(changed(board() | {"spots": board()["spots"][3:]}, path, odd))
        except InvalidRules:
            refused += 1
    assert refused > 300


def test_walks_too_large_to_price_are_refused(monkeypatch):
    monkeypatch.setattr("games.engines.wheel.walk_totals.MOST_HELD", 10**6)
    with pytest.raises(InvalidRules, match="spots: A walk is too large to price"):
        ruleset.check(changed(board(), WALK, board()["spots"][3]["bonus"] | {"max_rolls": 10, "squares": [500] * 12}))
