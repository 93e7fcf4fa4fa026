from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from math import prod

import pytest

from games.engines.slots import play
from games.engines.slots.lines import reader_for
from games.rules.figures import exact
from games.rules.simulation_report import on_all_cores
from games.sdk import playing, ruleset
from games.sdk.contract import OptionPicked, SpinsRequested, Turn
from games.sdk.sheet import BetResult
from games.sdk.simulation import Tally, simulate
from games.sdk.stream import Seeds
from tests.support.slots import GENEROUS, SHIPPED, played_straight_through, shipped
from tests.support.vectors import vector

MACHINES = {name: vector(f"slots-{name}") for name in ("fixed", "rising", "sticky", "extra", "combined")}


@pytest.mark.parametrize("name", MACHINES)
def test_hash_return_and_rounds_match_the_vectors(name):
    machine = MACHINES[name]
    rules = ruleset.check(machine["rules"])
    assert rules.hash == machine["rules_hash"]
    assert {bet.bet: exact(bet.rtp) for bet in rules.sheet.bets} == machine["rtp"]
    for case in machine["rounds"]:
        seeds = Seeds(machine["server_seed"], machine["client_seed"], case["nonce"])
        assert played_straight_through(rules, seeds, machine["choice"], machine["stake"]) == case["outcome"]


@pytest.mark.parametrize("case", vector("slots-lines")["cases"], ids=lambda case: " ".join(case["cells"]))
def test_lines_match_the_vectors(case):
    run = reader_for(ruleset.read(MACHINES["fixed"]["rules"]).rules).run(case["cells"])
    assert {name: getattr(run, name) for name in case if name != "cells"} | {"cells": case["cells"]} == case


def test_a_bonus_takes_one_event_for_each_step():
    machine = MACHINES["fixed"]
    rules, seeds = ruleset.read(machine["rules"]), Seeds(machine["server_seed"], machine["client_seed"], 30)
    state, story = playing.start(rules, {"stake": 500}), []
    while state.turn is not Turn.OVER:
        [event] = (
            playing.draw(rules, state, seeds)
            if state.turn is Turn.DRAW
            else [OptionPicked(1) if state.turn is Turn.PICK else SpinsRequested(len(state.bonus.spins) + 2)]
        )
        state = rules.engine.evolve(state, event)
        story.append((type(event).__name__, state.cursor))
    assert story == [
        *[("SpinPlayed", 27), ("CasesSealed", 27), ("OptionPicked", 27), ("CasesOpened", 30)],
        *[("SpinsRequested", 30), ("FreeSpinPlayed", 57), ("FreeSpinPlayed", 84)],
        *[("SpinsRequested", 84), ("FreeSpinPlayed", 111), ("FreeSpinPlayed", 138)],
    ]


class Scripted:
    cursor = 0

    def __init__(self, *draws):
        self._draws = iter(draws)

    def weighted(self, weights, count):
        return next(self._draws)


def brute_force(rules):
    """Every grid of every spin through the engine, with no formula. Returns the return and the top jackpot's rate."""
    free_spins, weights = rules.free_spins, rules.weights
    scatters = Fraction(rules.scatter, rules.scatter + rules.blank) ** 3
    grids = [
        (cells, Fraction(prod(weights[cell] for cell in cells), sum(weights) ** len(cells)))
        for cells in product(range(len(weights)), repeat=rules.reels * rules.rows)
    ]

    def expectation(measure):
        @cache
        def from_spin(index, awarded, held):
            if index >= awarded:
                return 0
            multiplier = min(free_spins.start + free_spins.step * index, free_spins.max)
            holding, total = held and play.Spin(held, (), 1, (), 0), 0
            for cells, chance in grids:
                spin = play._spin(rules, 1, Scripted(cells, [1] * 3), multiplier, holding)
                wilds = tuple(tuple(cell if cell == "wild" else "" for cell in reel) for reel in spin.grid)
                kept = wilds if free_spins.sticky_wilds else None
                more = min(awarded + free_spins.extra_spins, free_spins.max_spins)
                rest = scatters * from_spin(index + 1, more, kept) + (1 - scatters) * from_spin(
                    index + 1, awarded, kept
                )
                total += chance * (measure(spin) + rest)
            return total

        base = sum(chance * measure(play._spin(rules, 1, Scripted(cells, [1] * 3))) for cells, chance in grids)
        return base + scatters * sum(from_spin(0, case, None) for case in free_spins.cases) / 3

    return (
        expectation(lambda spin: sum(line.win for line in spin.line_wins)),
        expectation(lambda spin: sum(line.jackpot == "TOP" for line in spin.line_wins)),
    )


@pytest.mark.parametrize(("sticky_wilds", "extra_spins", "step"), list(product((False, True), (0, 2), (0, 2))))
def test_the_exact_return_equals_brute_force_on_a_tiny_machine(sticky_wilds, extra_spins, step):
    features = {
        "sticky_wilds": sticky_wilds,
        "extra_spins": extra_spins,
        "multiplier": {"start": 2, "step": step, "max": 5},
    }
    tiny = ruleset.read(
        GENEROUS
        | {"reels": 4, "lines": [[0] * 4], "wild": {"weight": 1, "multiplier": 3, "cap": 10}}
        | {
            "symbols": [
                {"id": "a", "weight": 2, "pays": {"3": 5, "4": 17}},
                {"id": "b", "weight": 4, "pays": {"3": 2, "4": 7}},
            ]
        }
        | {"jackpots": [{"name": "TOP", "length": 4, "min_wilds": 3}], "bonus_reel": {"scatter": 2, "blank": 1}}
        | {"free_spins": GENEROUS["free_spins"] | features}
    )
    parts, symbols, jackpots = tiny.sheet.breakdowns
    [bet] = tiny.sheet.bets
    assert (bet.rtp, jackpots.rows[0].per_round) == brute_force(tiny.rules)
    assert sum(row.rtp for row in parts.rows) == sum(row.rtp for row in symbols.rows) == bet.rtp
    assert parts.rows[1].probability == Fraction(8, 27)


@pytest.mark.parametrize(("extra_spins", "step"), [(0, 0), (2, 2)])
def test_the_exact_variance_equals_brute_force_on_a_tiny_machine(extra_spins, step):
    bonus = {"extra_spins": extra_spins, "multiplier": {"start": 2, "step": step, "max": 5}}
    symbols = [{"id": "a", "weight": 2, "pays": {"3": 5, "4": 17}}, {"id": "b", "weight": 4, "pays": {"3": 2, "4": 7}}]
    tiny = ruleset.read(
        GENEROUS
        | {"reels": 4, "rows": 2, "lines": [[0, 0, 0, 0], [0, 1, 0, 1], [1, 1, 0, 0], [1, 1, 1, 1]], "symbols": symbols}
        | {"wild": {"weight": 1, "multiplier": 3, "cap": 10}, "free_spins": GENEROUS["free_spins"] | bonus}
    )
    rules, wins, scatters = tiny.rules, Counter(), Fraction(1, 8)
    for cells in product(range(3), repeat=8):
        won = sum(line.win for line in play._spin(rules, 4, Scripted(cells, [1] * 3)).line_wins)
        wins[Fraction(won, 4)] += Fraction(prod(rules.weights[cell] for cell in cells), 7**8)

    def moments(multiplier, rests):
        """Of a spin's win plus what follows it, given each way to go on with its chance."""
        first = sum(p * q * (multiplier * won + rest[0]) for won, p in wins.items() for q, rest in rests)
        squares = ((p * q, multiplier * won, rest) for won, p in wins.items() for q, rest in rests)
        return first, sum(chance * (won**2 + 2 * won * rest[0] + rest[1]) for chance, won, rest in squares)

    def from_spin(index, awarded):
        if index >= awarded:
            return 0, 0
        more, same = (from_spin(index + 1, min(awarded + extra, 4)) for extra in (extra_spins, 0))
        return moments(min(2 + step * index, 5), [(scatters, more), (1 - scatters, same)])

    mean, square = moments(1, [(1 - scatters, (0, 0)), *((scatters / 3, from_spin(0, case)) for case in (1, 2, 3))])
    assert (tiny.sheet.bets[0].rtp, tiny.sheet.bets[0].variance) == (mean, square - mean**2)


def test_a_machine_at_every_limit_is_priced_and_printed():
    pays = {str(length): 10**length for length in range(3, 9)}
    symbols = [{"id": f"s{n}", "weight": 49_999_991 - n, "pays": pays} for n in range(20)]
    free_spins = {"sticky_wilds": True, "max_spins": 40}
    largest = ruleset.read(
        GENEROUS
        | {
            "reels": 8,
            "rows": 8,
            "symbols": symbols,
            "lines": [[n // 8**reel % 8 for reel in range(8)] for n in range(200)],
        }
        | {"bonus_reel": {"scatter": 3, "blank": 999_999_934}}
        | {"free_spins": GENEROUS["free_spins"] | free_spins}
    )
    assert len(exact(largest.sheet.bets[0].rtp)) > 2 * 3000


@pytest.mark.parametrize(
    ("slug", "grand", "cap", "feature"),
    [
        ("fruit-fiesta", 25, 1, lambda spins: spins.extra_spins > 0),
        ("golden-tiger", 200, 8, lambda spins: spins.step > 0),
        ("wild-west-riches", 500, 16, lambda spins: spins.sticky_wilds),
        ("dragons-gold", 2000, 64, lambda spins: spins.start > 1 and spins.step == 0),
    ],
)
def test_each_shipped_machine_is_as_designed(slug, grand, cap, feature):
    machine = shipped(slug)
    rules, (parts, _, jackpots) = machine.rules, machine.sheet.breakdowns
    assert Fraction("0.955") <= machine.sheet.bets[0].rtp <= Fraction("0.965")
    assert 100 <= 1 / parts.rows[1].probability <= 200
    assert (rules.reels, rules.rows, len(rules.symbols), len(rules.lines), rules.wild.cap) == (6, 4, 9, 50, cap)
    assert rules.lines[25:] == tuple(tuple(3 - row for row in line) for line in rules.lines[:25])
    assert [row.label for row in jackpots.rows] == ["GRAND", "MAJOR", "MINOR", "MINI"]
    assert jackpots.rows[0].pays >= grand
    assert all(a.per_round < b.per_round for a, b in pairwise(jackpots.rows))
    assert feature(rules.free_spins)


@pytest.mark.slow
def test_seeded_simulations_agree_with_the_exact_returns_and_rise_in_risk():
    rounds, deviations = 30_000, []
    for rules in map(shipped, SHIPPED):
        [bet], tally = rules.sheet.bets, on_all_cores(rules, rounds, lambda *_: None)["stake"]
        deviations.append(bet.variance**0.5 if bet.variance else tally.standard_deviation.value)
        assert abs(tally.returned.value + tally.cap_cost.value - bet.rtp) < 3 * deviations[-1] / rounds**0.5
    assert all(higher > 1.25 * lower for lower, higher in pairwise(deviations))


def test_a_simulation_counts_what_the_cap_takes():
    symbols = [{"id": "a", "weight": 1, "pays": {"3": 150}}]  # every spin wins 150 stakes, and is paid 100
    tally = simulate(ruleset.read(GENEROUS | {"symbols": symbols}), range(200))["stake"]
    assert tally.cap_cost.value == pytest.approx(tally.returned.value / 2)
    assert tally.hit_rate.value == 1


def test_a_tallys_figures_and_intervals():
    tally = Tally(stake=10)
    for payout in (0, 20) * 50:
        tally.count(BetResult(10, payout))
    assert (tally.returned.value, tally.standard_deviation.value) == (1, 1)
    assert (tally.returned.low, tally.returned.high) == pytest.approx((0.804, 1.196), abs=1e-3)
    assert (tally.hit_rate.low, tally.hit_rate.high) == pytest.approx((0.4038, 0.5962), abs=1e-4)  # Wilson's
    assert [share.value for share in tally.distribution[:4]] == [0.5, 0, 0.5, 0]
