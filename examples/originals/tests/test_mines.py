from fractions import Fraction

import pytest
from evenhand_originals.mines import ENGINE
from evenhand_originals.mines.play import State, TileOpened
from evenhand_originals.mines.rules import Rules

from games.sdk import Invalid, WrongState
from games.sdk.testing import InvalidRules, assert_conforms, check_rules, play, shipped

MINES = shipped("mines")
CASH_OUT = {"type": "cash_out"}


def changed(**fields):
    return check_rules(MINES.document | fields)


def opens(*tiles):
    return [{"type": "open", "tile": tile} for tile in tiles]


def three_mines(actions, nonce=4, finish=False):
    """As in the vectors: nonce 4 hides them under 4, 16 and 18, and nonce 2 under 0, 18 and 21."""
    return play(MINES, {"stake": 200, "selection": {"mines": 3}}, nonce=nonce, actions=actions, finish=finish)


def test_it_keeps_the_contract():
    assert_conforms("mines", rounds=5_000)


@pytest.mark.parametrize(("tiles", "pay100"), [([], 0), ([7], 112), ([7, 0], 128)])  # 99 × 25/22, and that × 24/21
def test_an_open_round_shows_what_cashing_out_would_pay(tiles, pay100):
    assert three_mines(opens(*tiles)) == {"opened": tiles, "mines": None, "pay100": pay100, "payout": 2 * pay100}


def test_a_mine_ends_the_round_with_nothing():
    assert three_mines(opens(7, 16)) == {"opened": [7, 16], "mines": [4, 16, 18], "pay100": 0, "payout": 0}


def test_it_cashes_out_before_the_next_tile_would_pass_max_win():
    safe = [tile for tile in range(25) if tile not in (4, 16, 18)]
    outcome = three_mines(opens(*safe))
    assert (outcome["opened"], outcome["pay100"]) == (safe, 99 * 2300)  # the whole board, at 1 in C(25, 3)

    bet = {"stake": 100, "selection": {"mines": 3}}
    capped = play(changed(max_win=2276), bet, nonce=4, actions=opens(*safe[:-1]), finish=False)
    assert (capped["mines"], capped["pay100"]) == ([4, 16, 18], 99 * 2300 // 4)
    just_allowed = play(changed(max_win=2277), bet, nonce=4, actions=opens(*safe[:-1]), finish=False)
    assert just_allowed["mines"] is None


@pytest.mark.parametrize(
    ("nonce", "tiles", "opened", "payout"), [(4, [7], [7], 224), (4, [], [0], 224), (2, [], [0], 0)]
)
def test_an_absent_player_cashes_out_as_soon_as_they_can(nonce, tiles, opened, payout):
    outcome = three_mines(opens(*tiles), nonce, finish=True)
    assert (outcome["opened"], outcome["payout"]) == (opened, payout)


@pytest.mark.parametrize(
    ("actions", "error"),
    [(opens(-1), Invalid), (opens(25), Invalid), (opens(7, 7), WrongState), ([CASH_OUT], WrongState)],
)
def test_a_wrong_move_is_refused(actions, error):
    with pytest.raises(error):
        three_mines(actions)


@pytest.mark.parametrize("selection", [None, {}, {"mines": 0}, {"mines": 25}, {"mines": "3"}, {"mines": 3, "x": 1}])
def test_a_wrong_selection_is_refused(selection):
    with pytest.raises(Invalid):
        play(MINES, {"stake": 100, "selection": selection})


class Rigged:
    """A stream that lays the mines where it is told, and whose seal is always the same."""

    cursor = 0

    def __init__(self, mines):
        self.mines = mines

    def take(self, items, count):
        return self.mines

    def seal(self, numbers):
        self.sealed = numbers
        return "seal"


def all_that_is_seen(stream, tiles):
    rules = Rules(stakes=None, tiles=25, return100=99, max_win=10_000)
    state, seen = State(rules, stake=100, mine_count=3), []
    for actions in [[], *([TileOpened(tile)] for tile in tiles)]:
        for action in actions:
            state = ENGINE.evolve(state, action)
            seen.append(ENGINE.outcome(state))
        for event in ENGINE.decide(rules, state, stream):
            state = ENGINE.evolve(state, event)
            seen += [event, event.describe(), ENGINE.outcome(state), ENGINE.prompt(state)]
    return seen


def test_an_open_round_looks_the_same_wherever_the_mines_are():
    assert all_that_is_seen(Rigged([9, 3, 5]), [0, 1]) == all_that_is_seen(Rigged([2, 24, 7]), [0, 1])


def test_the_seal_is_of_the_sorted_mines():
    stream = Rigged([9, 3, 5])
    *_, prompt = all_that_is_seen(stream, [])
    assert (stream.sealed, prompt.seal) == ([3, 5, 9], "seal")


def test_the_sheet_has_the_best_and_the_worst_play():
    # One mine in four tiles pays ×1.26 three times in four, ×1.9 half the time, or ×3.8 once in four.
    bet = changed(tiles=4, return100=95).sheet.bets[0]
    assert (bet.bet, bet.rtp, bet.hit_rate) == ("1", Fraction("0.95"), Fraction(1, 2))
    assert (bet.top_award.pays, bet.top_award.chance) == (Fraction("3.8"), Fraction(1, 4))
    assert bet.worst_play.lowest_rtp == Fraction("0.945")
    assert bet.worst_play.highest_mean_square == Fraction("3.61")


@pytest.mark.parametrize("tiles", [2, 7, 100])
def test_a_board_may_have_another_size(tiles):
    rules = changed(tiles=tiles)
    outcome = play(rules, {"stake": 100, "selection": {"mines": tiles - 1}})
    assert len(rules.sheet.bets) == len(outcome["mines"]) == tiles - 1
    assert outcome["pay100"] == (0 if 0 in outcome["mines"] else 99 * tiles)


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"tiles": 1}, "tiles"),
        ({"tiles": 101}, "tiles"),
        ({"return100": 74}, "return100"),
        ({"return100": 100}, "return100"),
        ({"max_win": 24}, "max_win"),
        ({"stake": {"min": 100, "max": 1000, "step": 50}}, "stake.step"),
    ],
)
def test_a_problem_is_reported_at_its_place(fields, place):
    with pytest.raises(InvalidRules) as caught:
        changed(**fields)
    assert [problem.place for problem in caught.value.problems] == [place]


@pytest.mark.parametrize("field", ["stake", "tiles", "return100", "max_win"])
@pytest.mark.parametrize("nonsense", [None, True, -1, 2.5, 10**30, "25", [], {}])
def test_nonsense_is_a_problem_and_not_a_crash(field, nonsense):
    with pytest.raises(InvalidRules):
        changed(**{field: nonsense})
