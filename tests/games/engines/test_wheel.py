from collections import Counter
from fractions import Fraction
from itertools import product
from math import sqrt

import pytest

from casino.core.refusals import Invalid, InvalidStake
from games.rules.figures import Pace, bet_figures, tables
from games.rules.simulation_report import on_all_cores
from games.sdk import playing, ruleset
from games.sdk.stream import Seeds, Stream
from tests.support.slots import shipped, shipped_document
from tests.support.tables import FEATURES, RULES, outcome_of
from tests.support.vectors import vector

VECTORS = ("wheel-features", "wheel-no-bet", "wheel-respin")
PUBLISHED = {
    "money-wheel": {"1": 85.19, "2": 83.33, "5": 77.78, "10": 81.48}
    | {"coin-flip": 95.5, "cash-hunt": 95, "pachinko": 94, "crazy-time": 96},
    "top-slot-wheel": {"1": 96.08, "2": 95.95, "5": 95.78, "10": 95.73}
    | {"coin-flip": 95.70, "cash-hunt": 95.27, "pachinko": 94.33, "crazy-time": 94.41},
    "respin-wheel": {"1": 95.34, "2": 95.51, "5": 91.24, "10": 96.58, "20": 92.74, "40": 90.81},
}


def returns(rules):
    return {bet.bet: bet for bet in rules.sheet.bets}


@pytest.mark.parametrize("name", VECTORS)
def test_the_vectors_match(name):
    case = vector(name)
    rules = ruleset.check(case["rules"])
    assert rules.hash == case["rules_hash"]
    figures = bet_figures(rules, Pace.of(rules))
    assert {bet.bet: bet.rtp for bet in figures} == case["rtp"]
    assert {bet.bet: bet.cap_cost for bet in figures} == case["cap_cost"]
    for round_ in case["rounds"]:
        seeds = Seeds(case["server_seed"], case["client_seed"], round_["nonce"])
        assert outcome_of(seeds, case["bets"], case["choice"], rules) == round_["outcome"]


def test_the_prizes_are_sealed_until_the_choice():
    case = vector("wheel-features")
    seeds = Seeds(case["server_seed"], case["client_seed"], 2)
    state = playing.start(RULES, {"bets": case["bets"]})
    spun, sealed = playing.draw(RULES, state, seeds)
    assert (sealed.seal, sealed.cursor) == (Stream(seeds).seal([2, 1, 1, 5, 2, 2]), spun.cursor)


@pytest.mark.parametrize("slug", PUBLISHED)
def test_the_shipped_wheels_return_what_is_published(slug):
    bets = returns(shipped(slug))
    assert len(shipped_document(slug)["segments"]) == 54
    assert list(bets) == list(PUBLISHED[slug])
    for spot, percent in PUBLISHED[slug].items():
        tuned = slug == "top-slot-wheel" or not spot.isdigit()
        assert float(100 * bets[spot].rtp) == pytest.approx(percent, abs=0.05 if tuned else 0.005)


def test_the_shipped_wheels_have_the_published_layouts_and_reach_their_caps():
    money, top_slot, respin = map(shipped_document, PUBLISHED)
    numbers = {"1": 23, "2": 15, "5": 7, "10": 4}
    assert Counter(money["segments"]) == numbers | {"cash-hunt": 2, "coin-flip": 1, "pachinko": 1, "crazy-time": 1}
    assert [spot["odds"] for spot in money["spots"]] == [1, 2, 5, 10, 17, 21, 16, 19]
    assert Counter(respin["segments"]) == numbers | {"20": 2, "40": 1, "x2": 1, "x7": 1}
    short = {"coin-flip": "CF", "cash-hunt": "CH", "pachinko": "P", "crazy-time": "CT"}
    assert " ".join(short.get(segment, segment) for segment in top_slot["segments"]) == (
        "CT 1 2 5 1 2 P 1 5 1 2 1 CF 1 2 1 10 2 CH 1 2 1 5 1 CF 1 5 "
        "2 10 1 P 1 2 5 1 2 CF 1 10 1 5 1 CH 1 2 5 1 2 CF 2 1 10 2 1"
    )
    assert {entry["multiplier"] for entry in top_slot["top_slot"]} == {1, 2, 3, 4, 5, 7, 10, 15, 20, 25, 50}
    for slug, cap in (("money-wheel", 10_000), ("top-slot-wheel", 20_000)):
        assert max(bet.top_award.pays for bet in shipped(slug).sheet.bets) == 1 + cap


def test_an_hour_costs_what_is_published():
    costs = {bet.bet: bet.cost_per_hour for bet in bet_figures(shipped("money-wheel"), Pace(1, 100))}
    assert [costs["1"], costs["5"], costs["cash-hunt"]] == pytest.approx([14.81, 22.22, 5], abs=0.005)


def repeated_draws(places, cap):
    """Every way that drawing among prizes and factors can go, cut short once the cap is certain."""
    ways, unfinished = Counter(), [(1, Fraction(1))]
    while unfinished:
        so_far, chance = unfinished.pop()
        for place in places:
            is_factor = isinstance(place, str)
            value = so_far * (int(place[1:]) if is_factor else place)
            if is_factor and value < cap:
                unfinished.append((value, chance / len(places)))
            else:
                ways[value] += chance / len(places)
    return ways


@pytest.mark.parametrize("spot", FEATURES["spots"], ids=lambda spot: spot["id"])
def test_every_figure_agrees_with_listing_every_outcome(spot):
    cap, bonus, prizes = FEATURES["max_odds"], spot["bonus"], {0: 1}
    if bonus and bonus["type"] == "tiles":
        total = sum(prize["weight"] for prize in bonus["prizes"])
        prizes = {prize["value"]: Fraction(prize["weight"], total) for prize in bonus["prizes"]}
    elif bonus:
        prizes = repeated_draws(bonus["cells"], cap)
    boosts = repeated_draws(["x2" if segment == "x2" else 1 for segment in FEATURES["segments"]], cap)
    lands, pays = Fraction(FEATURES["segments"].count(spot["id"]), 25), Counter()
    for prize, boost, entry in product(prizes, boosts, FEATURES["top_slot"]):
        odds = (spot["odds"] + prize) * boost * (entry["multiplier"] if entry["spot"] == spot["id"] else 1)
        pays[1 + min(odds, cap)] += lands * prizes[prize] * boosts[boost] * Fraction(entry["weight"], 20)

    bet, mean = returns(RULES)[spot["id"]], sum(amount * chance for amount, chance in pays.items())
    assert (bet.net_return, bet.hit_rate) == (mean, pays.total())
    assert bet.variance == sum(amount**2 * chance for amount, chance in pays.items()) - mean**2
    assert (bet.top_award.pays, bet.top_award.chance) == max(pays.items())


def test_a_top_award_below_the_cap_is_the_best_prize_at_the_best_multiplier():
    document = shipped_document("top-slot-wheel")
    best_prize = document["spots"][4]["bonus"]["prizes"][-1]
    [best_top_slot] = (e for e in document["top_slot"] if (e["spot"], e["multiplier"]) == ("coin-flip", 50))
    award = returns(shipped("top-slot-wheel"))["coin-flip"].top_award
    assert award.pays == 1 + 50 * best_prize["value"]
    assert award.chance == Fraction(4, 54) * best_prize["weight"] * best_top_slot["weight"] / 10_000 / 100_000


@pytest.mark.slow
@pytest.mark.parametrize("slug", PUBLISHED)
def test_a_seeded_simulation_agrees_with_the_exact_figures(slug):
    rounds = 200_000
    tallies = on_all_cores(shipped(slug), rounds, lambda *_: None)
    for spot, bet in returns(shipped(slug)).items():
        tally, hit = tallies[spot], bet.hit_rate
        assert abs(tally.returned.value - bet.net_return) < 3.5 * sqrt(bet.variance / rounds)
        assert abs(tally.hit_rate.value - hit) < 3.5 * sqrt(hit * (1 - hit) / rounds)
        if slug == "money-wheel" and spot.isdigit():  # elsewhere the deviation lies in wins too rare to come up
            assert tally.standard_deviation.value == pytest.approx(sqrt(bet.variance), rel=0.02)


@pytest.mark.parametrize("bets", [{}, [], 10, {"1": "10"}, {"1": 10.0}, {"1": True}, {"x2": 10}, {"1": 2**53}])
def test_a_malformed_bet_is_invalid(bets):
    with pytest.raises(Invalid) as refused:
        playing.start(RULES, {"bets": bets})
    assert list(refused.value.facts["errors"]) == ["bets"]


@pytest.mark.parametrize("stake", [0, -10, 15, 10_010])
def test_each_spots_stake_keeps_to_the_bounds(stake):
    assert playing.start(RULES, {"bets": {"1": 10_000, "flip": 10_000}}).stake == 20_000
    with pytest.raises(InvalidStake):
        playing.start(RULES, {"bets": {"1": 10, "flip": stake}})


def test_a_caps_cost_is_printed_whatever_its_size():
    rules = ruleset.check(
        FEATURES
        | {"segments": ["a"] * 2 + ["b"] * 2 + ["c"] * 2 + ["d"] * 2 + ["e"] * 2, "respins": [], "max_odds": 3}
        | {"spots": [{"id": each, "odds": 3, "bonus": None} for each in "abcde"]}
        | {"top_slot": [{"spot": "a", "multiplier": 2, "weight": 1}, {"spot": "a", "multiplier": 1, "weight": 5}]}
    )
    assert tables(rules, Pace.of(rules))[0].rows[0][:3] == ("a", "80.0000%", "10.0000%")
    assert tables(RULES, Pace.of(RULES))[0].rows[0][2] == "under 0.0001%"
