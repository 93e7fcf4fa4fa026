from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from games.engines.reels import play
from games.rules import tuning
from games.sdk import NoPrice, Target, playing, ruleset
from games.sdk.contract import SpinsRequested, Turn
from games.sdk.ruleset import InvalidRules
from games.sdk.simulation import simulate
from games.sdk.stream import Seeds
from tests.support.reels import NAMES, machine, small_machine
from tests.support.slots import shipped
from tests.support.vectors import vector

SEEDS = Seeds("0" * 63 + "1", "vector", 0)


def rows_of(sheet, title):
    return {row.label: row for part in sheet.breakdowns if part.title == title for row in part.rows}


@pytest.mark.parametrize("name", NAMES)
def test_every_exact_figure_matches_its_vector(name):
    known, bets = vector(f"reels-{name}")["exact"], ruleset.check(machine(name)).sheet.bets
    found = {bet.bet: {figure: getattr(bet, figure) for figure in known[bet.bet]} for bet in bets}
    assert found == {bet: {figure: Fraction(value) for figure, value in each.items()} for bet, each in known.items()}


def test_atkins_diet_has_its_published_parts():
    sheet = ruleset.check(machine("atkins-diet")).sheet
    found = [sheet.bets[0].rtp, *(row.rtp for row in rows_of(sheet, "Parts").values())]
    assert [f"{float(100 * each):.3f}" for each in found] == ["97.046", "63.460", "6.976", "26.610"]
    assert sum(row.rtp for row in rows_of(sheet, "Symbols").values()) == sheet.bets[0].rtp


@pytest.mark.parametrize("seed", range(80))
def test_the_sheet_equals_playing_every_combination_of_stops(seed):
    rules = ruleset.check(small_machine(seed), with_price=False)
    stops = product(*(range(len(strip)) for strip in rules.rules.strips))
    spins = [play.spin_at(rules.rules, each, 1, is_free=False) for each in stops]
    if any(len(spin.steps) == 50 and (spin.steps[-1].wins or spin.steps[-1].scatters > 1) for spin in spins):
        with pytest.raises(NoPrice, match="may have 50 steps"):
            assert rules.sheet
        return

    def mean(measure):
        return Fraction(sum(map(measure, spins)), len(spins))

    [bet], won, awarded = rules.sheet.bets, mean(lambda spin: spin.win), mean(lambda spin: spin.spins_won)
    assert (bet.rtp, bet.hit_rate) == (won * (1 + 2 * awarded), mean(lambda spin: bool(spin.win or spin.spins_won)))
    by_symbol = Counter()
    for step in (step for spin in spins for step in spin.steps):
        for symbol, coins in [("s", step.scatter_win), *((each.symbol, each.win) for each in step.wins)]:
            by_symbol[symbol] += Fraction(coins, len(spins)) * (1 + 2 * awarded)
    assert {name: row.rtp for name, row in rows_of(rules.sheet, "Symbols").items()} == +by_symbol
    bonuses = [row.per_round for row in rows_of(rules.sheet, "Bonus frequency").values()]
    assert bonuses == ([mean(lambda spin: spin.spins_won > 0), awarded] if awarded else [])
    of_free_spin = 4 * (mean(lambda spin: spin.win**2) - won**2)
    square = mean(lambda spin: (spin.win + spin.spins_won * 2 * won) ** 2) + awarded * of_free_spin
    top, best = rows_of(rules.sheet, "Top awards")["A base spin"], max(spin.win for spin in spins)
    assert (top.pays, top.probability) == (best, mean(lambda spin: spin.win == best))
    assert bet.uncapped_variance == square - bet.rtp**2
    assert bet.cap_cost == (None if awarded else mean(lambda spin: max(spin.win - 100, 0)))
    bands = rows_of(rules.sheet, "Win bands of a base spin")
    assert (bands["0"].probability, bands["≤ 50"].probability) == (
        mean(lambda spin: not spin.win),
        mean(lambda spin: 10 < spin.win <= 50),
    )


def changed(document, path, value):
    *parents, last = path
    place = document
    for key in parents:
        place = place[key]
    place[last] = value
    return document


@pytest.mark.parametrize(
    ("name", "path", "value", "problem"),
    [
        ("lines", ["strips", 1, 4], "zz", 'strips[1][4]: No symbol has the id "zz"'),
        ("lines", ["strips", 0], ["a"] * 1001, "strips[0]: Must have 1 to 1000 entries"),
        ("lines", ["strips"], [["a"]] * 2, "strips: Must have 3 to 7 entries"),
        ("lines", ["lines", 2, 0], 3, "lines[2][0]: Must be at most 2"),
        ("lines", ["lines", 2], [0, 0], "lines[2]: Must have exactly 5"),
        ("lines", ["symbols", 0, "pays"], {"3": 1, "5": 2}, "symbols[0].pays: Must go on from its shortest run"),
        ("lines", ["symbols", 0, "pays", "6"], 1, "symbols[0].pays.6: A key here must be a whole number from 1 to 5"),
        ("lines", ["symbols", 0, "pays", "3"], 0, "symbols[0].pays.3: Must be at least 1"),
        ("lines", ["symbols", 9, "pays"], {"5": 1}, "symbols[9].pays: The scatter has no run pays"),
        ("lines", ["scatter", "symbol"], "wild", "scatter.symbol: The scatter cannot be the wild"),
        ("lines", ["free_spins"], None, "scatter.spins: It awards free spins, but free_spins is null"),
        ("lines", ["scatter", "spins"], {"1": 3}, "free_spins.retrigger: A free spin must win under 0.9"),
        ("lines", ["free_spins", "strips"], [["a"]] * 4, "free_spins.strips: Must have exactly 5"),
        ("lines", ["free_spins", "buy", "cost"], 10, '(document): The bet "buy" returns about 171.'),
        ("lines", ["stake", "step"], 50, "stake.step: Must be a multiple of credits, 100"),
        ("lines", ["stake", "max"], 2**50, "stake.max: At this stake"),
        ("ways", ["wild", "multiplier"], 2, "wild.multiplier: With ways it must be 1"),
        ("ways", ["free_spins", "strips", 0, 2], "wild", "free_spins.strips[0][2]: With ways, the wild is not on"),
        ("cascade", ["symbols", 8, "pays"], {"5": 9}, "symbols[8].pays: With cascades, the wild has no pays"),
        ("cascade", ["symbols", 0, "pays", "2"], 1, "symbols[0].pays: With cascades, a symbol pays from a run of 3"),
        ("cascade", ["strips", 3, 1], "star", 'strips[3][1]: With cascades, "star" lies on the first three'),
        ("cascade", ["strips"], [["a"]] * 5, "strips: A spin may have 50 steps"),
        ("cascade", ["cascade", "multipliers"], [], "cascade.multipliers: Must have 1 to"),
    ],
)
def test_a_problem_is_named_with_its_place(name, path, value, problem):
    with pytest.raises(InvalidRules) as raised:
        ruleset.check(changed(machine(name), path, value))
    assert any(str(each).startswith(problem) for each in raised.value.problems), raised.value


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


@pytest.mark.parametrize("name", ["lines", "cascade-ways"])
def test_no_value_anywhere_breaks_the_checks(name):
    refused = 0
    for path, odd in product(places(machine(name)), (None, True, -1, 10**30, "", "a", [], [[]], {}, {"1": {}})):
        try:
            ruleset.check(changed(machine(name), path, odd), with_price=False)
        except InvalidRules:
            refused += 1
    assert refused > 400


def test_a_round_ends_after_a_thousand_free_spins():
    document = machine(max_win=10**6, strips=[["star"]] * 5)
    document["scatter"]["spins"] = {"15": 1000}
    rules = ruleset.read(changed(document, ["free_spins", "strips"], [["star", "a"]] * 5) | {"rows": 3})
    state = playing.play_bet(rules, {"stake": 100}, SEEDS)
    assert (len(state.free_spins), state.turn) == (1000, Turn.OVER)
    document["scatter"]["spins"] = {"10": 2, "15": 1000}
    state = playing.play_bet(rules := ruleset.read(document), {"stake": 100}, SEEDS)
    assert (len(state.free_spins), rules.engine.split(state)["stake"].spins_cut_off) == (1000, state.awarded - 1000)
    assert state.awarded > 1000


def test_the_caps_cost_counts_the_free_spins_that_it_cuts_off():
    rules = ruleset.read(machine(max_win=3))
    tally = simulate(rules, range(1500))["buy"]
    assert (tally.stake, tally.returned.value < 0.2) == (1800, True)
    assert tally.returned.value + tally.cap_cost.value == pytest.approx(float(rules.sheet.bets[1].rtp), abs=0.04)


def test_a_bonus_played_a_spin_at_a_time_is_the_same_round():
    rules, bet = ruleset.read(machine()), {"stake": 3600, "selection": {"buy": True}}
    stepped = playing.play(rules, playing.start(rules, bet), SEEDS, lambda at: SpinsRequested(len(at.free_spins) + 1))
    assert rules.engine.outcome(stepped) == rules.engine.outcome(playing.play_bet(rules, bet, SEEDS))


@pytest.mark.parametrize("slug", ["harbour-lights", "jade-paths", "gem-quarry"])
def test_a_shipped_machine_returns_about_96_percent_on_every_bet(slug):
    assert all(0.955 <= bet.rtp <= 0.965 for bet in shipped(slug).sheet.bets)


@pytest.mark.parametrize(
    ("slug", "hit_rate", "seed"), [("hanabi-low", 35, 0), ("hanabi", 22, 0), ("hanabi-high", 12, 3)]
)
def test_each_hanabi_is_what_the_tuner_makes_of_the_middle_one(slug, hit_rate, seed):
    rules, target = shipped(slug), Target(Fraction(96, 100), Fraction(hit_rate, 100))
    made = tuning.tune(shipped("hanabi"), target, seed, lambda done: None).document
    assert made | {"slug": slug, "name": rules.name} == rules.document
    [bet] = rules.sheet.bets
    assert (bet.rtp, bet.hit_rate) == (pytest.approx(0.96, abs=0.0002), pytest.approx(hit_rate / 100, abs=0.005))
    assert bet.cap_cost == 0


@pytest.mark.parametrize(("name", "hit_rate"), [("atkins-diet", 0.40), ("ways", 0.36), ("cascade", None)])
def test_the_tuner_meets_its_target_by_changing_only_symbols_that_are_not_scatters(name, hit_rate):
    document, progress = machine(name), []
    if name == "cascade":
        document["free_spins"]["buy"] = None
    target = Target(Fraction(94, 100), hit_rate and Fraction(hit_rate))
    tuned = tuning.tune(before := ruleset.read(document), target, 1, progress.append).document
    after = ruleset.check(tuned)
    assert [bet.net_return for bet in after.sheet.bets] == [pytest.approx(0.94, abs=0.0002)] * len(before.sheet.bets)
    assert not hit_rate or after.sheet.bets[0].hit_rate == pytest.approx(hit_rate, abs=0.005)
    free_spins = tuned["free_spins"] | {"strips": document["free_spins"]["strips"]}
    assert tuned | {"strips": document["strips"], "free_spins": free_spins} == document
    scatter = document["scatter"]["symbol"]
    for old, new in zip(*((*each.rules.strips, *each.rules.free_strips) for each in (before, after)), strict=True):
        assert ([cell == scatter for cell in old], set(old)) == ([cell == scatter for cell in new], set(new))
    assert (progress == sorted(progress), progress[-1]) == (True, 1)
