"""The return after a cap, held to figures that are worked out here from the code that plays."""

from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest

from games.engines.reels import play
from games.engines.reels.exact import cap, sampling, sheet, simulated
from games.engines.reels.exact.automaton import Automaton
from games.engines.reels.exact.budget import Budget
from games.engines.slots import maths as slots_maths
from games.engines.slots.lines import reader_for
from games.rules import tuning
from games.sdk import NoPrice, Target, pricing, ruleset
from games.sdk.ruleset import InvalidRules
from games.sdk.simulation import simulate
from tests.support.plugins import engine_changed
from tests.support.reels import machine, small_machine, with_strips_of
from tests.support.slots import GENEROUS, SHIPPED, shipped, shipped_document


def every_spin(rules, *, is_free):
    """The chance of each win and award of free spins, at a stake of one credit for each coin."""
    strips = rules.free_strips if is_free else rules.strips
    stops = list(product(*(range(len(strip)) for strip in strips)))
    spins = (play.spin_at(rules, each, rules.credits, is_free=is_free) for each in stops)
    return {result: times / len(stops) for result, times in Counter((s.win, s.spins_won) for s in spins).items()}


def paid_spin_by_spin(rules, first, most_spins=1000):
    """Follows the chance of each total and number of spins left, as a round does, until it has all but ended."""
    free, most, paid, going = every_spin(rules, is_free=True), rules.max_win * rules.credits, 0, first
    for played in range(most_spins + 1):
        after = defaultdict(float)
        for (won, left), chance in going.items():
            if won >= most or not left or played == most_spins or chance < 1e-13:
                paid += chance * min(won, most)
            else:
                for (win, more), of_spin in free.items():
                    after[won + win, left - 1 + more] += chance * of_spin
        going = after
    return paid / rules.credits


def small_bonus_machine(seed, max_win=60):
    free_spins = {"strips": None, "multiplier": 2, "retrigger": seed % 3 > 0, "buy": {"cost": 10, "spins": 4}}
    return small_machine(seed) | {"free_spins": free_spins, "max_win": max_win}


def expected_returns(rules, most_spins=1000):
    return {
        "stake": paid_spin_by_spin(rules, every_spin(rules, is_free=False), most_spins),
        "buy": paid_spin_by_spin(rules, {(0, rules.buy.spins): 1}, most_spins) / rules.buy.cost,
    }


def can_be_priced(document):
    try:
        return ruleset.read(document).sheet
    except NoPrice:  # its cascades never end, or it retriggers too often
        return None


def test_a_reel_machines_bounds_hold_its_true_return_and_are_close():
    costly = 0
    for document in map(small_bonus_machine, range(24)):
        if priced := can_be_priced(document):
            expected = expected_returns(ruleset.read(document).rules)
            for bet in priced.bets:
                low, high = bet.net_interval or (bet.net_return, bet.net_return)
                assert low - 1e-8 <= expected[bet.bet] <= high + 1e-8
                assert (high - low < 1e-6, bet.is_simulated) == (True, False)
                costly += bet.rtp - bet.net_return > 0.01
    assert costly >= 20


@pytest.mark.parametrize("seed", [1, 4, 10])
def test_the_bounds_still_hold_on_a_grid_that_is_too_coarse(seed, monkeypatch):
    monkeypatch.setattr(cap, "GRIDS", (4, 8))
    rules = ruleset.read(small_bonus_machine(seed))
    (low, high), expected = rules.sheet.bets[1].net_interval, expected_returns(rules.rules)["buy"]
    assert low < expected < high
    assert high - low > 1e-4


@pytest.mark.parametrize("max_win", [60, 10**5])
def test_the_limit_on_free_spins_costs_what_it_cuts_off(max_win, monkeypatch):
    monkeypatch.setattr(cap, "MOST_SPINS", 5)
    document = small_bonus_machine(4, max_win) | {"scatter": {"symbol": "s", "pays": {}, "spins": {"1": 2}}}
    strips = [[cell.replace("s", "x") for cell in strip] for strip in document["strips"]]
    rules = ruleset.read(document | {"strips": [["s", *"abcdwabcdw"], *strips[1:]]})
    bought, expected = rules.sheet.bets[1], expected_returns(rules.rules, most_spins=5)["buy"]
    low, high = bought.net_interval
    assert low - 1e-8 <= expected <= high + 1e-8 < bought.rtp - 0.01


def test_a_cap_that_nothing_nears_costs_nothing_to_speak_of():
    for bet in ruleset.read(machine(max_win=10**12)).sheet.bets:
        assert bet.net_interval == (pytest.approx(float(bet.rtp), abs=1e-6),) * 2


def test_jade_paths_capped_at_60_shows_what_it_pays_and_is_refused():
    with pytest.raises(InvalidRules, match=r'"buy" returns about 73\.79\d+% after its cap') as raised:
        ruleset.check(shipped_document("jade-paths") | {"max_win": 60})
    spin, bought = raised.value.priced.sheet.bets
    assert (spin.rtp, bought.rtp) == tuple(bet.rtp for bet in shipped("jade-paths").sheet.bets)
    assert spin.net_return == pytest.approx(0.89, abs=0.005)
    played = simulate(raised.value.priced, range(1500))["buy"].returned
    assert played.low < bought.net_return < played.high < 0.8


@pytest.mark.parametrize("seed", range(8))
def test_spins_played_in_bulk_win_what_play_gives_them(seed):
    rules = ruleset.read(small_machine(seed)).rules
    if can_be_priced(small_machine(seed)):
        automaton, stops = Automaton(rules), list(product(*(range(len(strip)) for strip in rules.strips)))
        won, _ = sampling.play(automaton, list(map(automaton.numbered, rules.strips)), list(np.array(stops).T))
        spins = [play.spin_at(rules, each, 1, is_free=False) for each in stops]
        assert won.T.tolist() == [[spin.win, spin.spins_won] for spin in spins]


@pytest.mark.parametrize(("name", "is_rtp_exact"), [("lines", True), ("cascade", False)])
def test_a_machine_too_large_to_count_is_simulated_and_says_so(name, is_rtp_exact, monkeypatch):
    counted = ruleset.read(machine(name, max_win=30)).sheet.bets
    monkeypatch.setattr(sheet, "Budget", lambda: Budget(0))
    monkeypatch.setattr(simulated, "WORK_OF_A_BATCH", 1)
    for bet, known in zip(ruleset.read(machine(name, max_win=30)).sheet.bets, counted, strict=True):
        low, high = bet.net_interval
        # An interval misses one time in twenty, so the estimate is held to twice that distance.
        assert 2 * (low - bet.net_return) < known.net_return - bet.net_return < 2 * (high - bet.net_return)
        assert high < known.rtp - 0.01
        assert (bet.is_simulated, bet.is_rtp_exact, bet.rtp == known.rtp) == (True, is_rtp_exact, is_rtp_exact)


@pytest.mark.parametrize("name", ["lines", "ways", "cascade"])
def test_repeating_the_strips_to_1000_stops_changes_no_figure(name):
    """Seven reels of 1,000 stops have more combinations than 64 bits can count."""
    short = small_machine({"lines": 4, "ways": 6, "cascade": 1}[name])
    short["strips"] = [(strip * 5)[:5] for strip in (short["strips"] + short["strips"][-1:] * 4)[:7]]
    short["strips"][3:] = [[cell.replace("s", "x") for cell in strip] for strip in short["strips"][3:]]
    short["lines"] = short["lines"] and [(line * 3)[:7] for line in short["lines"]]
    for symbol in (each for each in short["symbols"] if each["pays"]):
        symbol["pays"] = {str(length): length for length in range(3, 8)}
    repeats = [8 if name == "cascade" and reel < 3 else 200 for reel in range(7)]
    long = short | {"strips": [strip * times for strip, times in zip(short["strips"], repeats, strict=True)]}
    ours, theirs = (ruleset.read(each).sheet for each in (long, short))
    assert ours.breakdowns == theirs.breakdowns
    assert replace(ours.bets[0], after_cap=None) == replace(theirs.bets[0], after_cap=None)
    assert ours.bets[0].net_return == pytest.approx(theirs.bets[0].net_return)


def test_a_machine_with_long_strips_is_tuned_and_played():
    long = ruleset.read(with_strips_of([219, 628, 1000], shipped_document("hanabi")))
    tuned = tuning.tune(long, Target(Fraction(90, 100)), 0, lambda done: None)
    rules = ruleset.check(tuned.document)
    assert rules.sheet.bets[0].net_return == pytest.approx(0.9, abs=0.0002)
    assert list(map(len, rules.rules.strips)) == [219, 628, 1000]
    assert simulate(rules, range(2000))["stake"].hit_rate.value == pytest.approx(rules.sheet.bets[0].hit_rate, abs=0.03)


@pytest.mark.parametrize(("slug", "max_win"), [("jade-paths", 150), ("hanabi", 20)])
def test_the_tuner_aims_at_the_return_after_the_cap(slug, max_win):
    rules = ruleset.read(shipped_document(slug) | {"max_win": max_win})
    tuned = tuning.tune(rules, Target(Fraction(96, 100)), 0, lambda done: None)
    assert tuned.is_reached, tuned.summary
    for bet in ruleset.check(tuned.document).sheet.bets:
        assert (bet.net_return, bet.rtp > 0.965) == (pytest.approx(0.96, abs=0.0002), True)


def capped_slot(*, sticky_wilds):
    return GENEROUS | {
        "reels": 4,
        "rows": 2,
        "stake": {"min": 3, "max": 3, "step": 3},
        "symbols": [
            {"id": "a", "weight": 1, "pays": {"3": 9, "4": 90}},
            {"id": "b", "weight": 6, "pays": {"3": 1, "4": 12}},
        ],
        "wild": {"weight": 1, "multiplier": 3, "cap": 9},
        "lines": [[0, 0, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1]],
        "free_spins": {
            "cases": [1, 2, 3],
            "multiplier": {"start": 1, "step": 2, "max": 4},
            "sticky_wilds": sticky_wilds,
            "extra_spins": 0,
            "max_spins": 3,
        },
    }


def paid_on_every_grid(rules):
    """A bonus opens once in eight spins. All three cases hold its first spin, two its second, and one its third."""
    paid, spins = 0, [(1, 1, 1), (1 / 8, 1, 1), (2 / 24, 3, 2), (1 / 24, 4, 3)]  # chance, multiplier, draws of a cell
    for cells in product(("a", "b", "wild"), repeat=8):
        win = sum(run.line_bets for _, run in reader_for(rules).wins(cells)) / 3
        for played, multiplier, draws in spins:
            plain = (7 / 8) ** (draws if rules.free_spins.sticky_wilds else 1)
            chance = prod({"a": plain / 7, "b": plain * 6 / 7, "wild": 1 - plain}[cell] for cell in cells)
            paid += played * chance * min(win * multiplier, rules.max_win)
    return paid


@pytest.mark.parametrize("sticky_wilds", [False, True])
def test_a_weighted_slots_interval_holds_its_true_return(sticky_wilds, monkeypatch):
    rules = ruleset.read(document := capped_slot(sticky_wilds=sticky_wilds))
    [counted], expected = rules.sheet.bets, paid_on_every_grid(rules.rules)
    assert (counted.net_interval, counted.is_simulated) == (pytest.approx((expected, expected), abs=2e-9), False)
    monkeypatch.setattr("games.engines.slots.cap.MOST_GRIDS_TRIED", 0)
    monkeypatch.setattr("games.engines.slots.cap.MOST_CELLS_READ", 9 * 10**7)
    [bet] = ruleset.read(document).sheet.bets
    low, high = bet.net_interval
    assert (low < expected < high, high - low < (bet.rtp - expected) / 50, bet.is_simulated) == (True, True, True)


def test_a_weighted_slot_whose_cap_is_out_of_reach_is_exact():
    assert ruleset.check(GENEROUS).sheet.bets[0].net_interval is None


@pytest.mark.parametrize("slug", [*SHIPPED, "harbour-lights", "jade-paths", "gem-quarry"])
def test_a_shipped_machines_return_is_known_to_a_hundredth_of_a_point(slug):
    assert all(high - low <= 0.0001 for low, high in (bet.net_interval for bet in shipped(slug).sheet.bets))


def without_an_estimate(rules):
    """The sheet of a game that leaves its cap's cost to the server, as the SDK lets any game do."""
    made = slots_maths.sheet(rules)
    return replace(made, bets=(replace(made.bets[0], after_cap=None),))


@pytest.fixture
def plain_slots(monkeypatch):
    monkeypatch.setattr(pricing, "SIMULATED_ROUNDS", 10_000)
    with engine_changed("slots", sheet=without_an_estimate):
        yield


def test_a_game_that_cannot_price_its_cap_is_simulated(plain_slots):
    rules = ruleset.read(capped_slot(sticky_wilds=False))
    [bet] = rules.sheet.bets
    low, high = bet.net_interval
    assert (low < paid_on_every_grid(rules.rules) < high < bet.rtp, bet.is_simulated) == (True, True)


def test_a_cap_on_a_prize_too_rare_to_be_simulated_is_still_seen(plain_slots):
    """One spin in a million wins 500,000 stakes, which is half the return, and is paid 100."""
    symbols = [{"id": "a", "weight": 9, "pays": {"3": 500_000}}]
    symbols += [{"id": name, "weight": 330, "pays": {"3": 4}} for name in "bcd"]
    document = GENEROUS | {"symbols": symbols, "bonus_reel": {"scatter": 1, "blank": 99}}
    with pytest.raises(InvalidRules, match=r"returns about 4\d\.\d+% after its cap"):
        ruleset.check(document)
