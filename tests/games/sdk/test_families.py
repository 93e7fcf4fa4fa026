"""A family of bets is priced, shown and checked over its whole range. Limbo is the family that these tests use."""

import json
from dataclasses import replace
from fractions import Fraction

import pytest

from games import conformance
from games.conformance.figures import Simulation
from games.conformance.members import EXTREME_SEEDS
from games.rounds.live_bets import stakes_by_bet
from games.rounds.models import RoundRow
from games.rules.queries import published
from games.sdk import BetReturn, Share
from games.sdk.contract import EngineError
from games.sdk.families import spread
from games.sdk.registry import installed
from games.sdk.ruleset import InvalidRules, check
from games.sdk.stream import Stream
from tests.support.api import new_player
from tests.support.play import command
from tests.support.plugins import engine_changed
from tests.support.slots import shipped_document
from tests.support.tables import LiveTable

DOCUMENT = shipped_document("limbo")
LIMBO = installed().engines["limbo"]
[TARGETS] = LIMBO.families


def family_changed(**changes):
    return engine_changed("limbo", families=(replace(TARGETS, **changes),))


def paying_double_at(target100):
    def figures(rules, value):
        bet = TARGETS.figures(rules, value)
        return (
            BetReturn.of(bet.bet, [(chance, pays * 2) for chance, pays in bet.results]) if value == target100 else bet
        )

    return figures


def test_a_spread_has_both_ends_and_values_of_every_size():
    values = spread(range(101, 1_000_001), 500)
    assert (values[0], values[-1], values == sorted(set(values))) == (101, 1_000_000, True)
    assert all(sum(len(str(value)) == digits for value in values) >= 20 for digits in (3, 4, 5, 6))


def test_the_extreme_seeds_draw_from_both_ends():
    assert [Stream(seeds).below(1_000_000) for seeds in EXTREME_SEEDS] == [0, 999_999]


def test_the_api_and_the_rules_page_speak_for_every_target(anyone, client):
    game = anyone.get("games/limbo").body
    assert game["bet_families"] == [
        {
            "bets": 999_900,
            "first_bet": "101",
            "last_bet": "1000000",
            "lowest_rtp_percent": pytest.approx(99, abs=1e-9),
            "highest_rtp_percent": 99,
            "rtp_is_simulated": False,
            "top_award": 10_000,
        }
    ]
    assert max(bet["top_award"] for bet in game["returns"]) == 10_000
    page = client.get("/rules/limbo/").text
    assert "The table shows 8 of the 999,900 bets from ×1.01 to ×10,000.00." in page
    assert "the highest top award among them is ×10,000." in page


def test_rules_check_gives_the_family(casino, tmp_path):
    (file := tmp_path / "limbo.json").write_text(json.dumps(DOCUMENT | {"max100": 300}))
    [family] = json.loads(command("rules", "check", str(file), "--json")[1])["bet_families"]
    assert (family["bets"], family["top_award"]) == (200, 3)


def test_a_live_table_adds_up_bets_that_its_sheet_does_not_list(casino):
    player = new_player()
    LiveTable("1").bet(player)
    wheel = published((round_ := RoundRow.objects.get()).game).ruleset
    unlisted = replace(wheel.price, sheet=replace(wheel.sheet, bets=()))
    [totals] = stakes_by_bet(round_.server_seed_hash, replace(wheel, find_price=lambda _: unlisted)).values()
    assert sum(staked.coins for staked in totals.values()) == round_.stake


def test_a_member_that_is_not_listed_and_returns_too_much_bars_publishing():
    with family_changed(figures=paying_double_at(137), extremes=None), pytest.raises(InvalidRules, match="137"):
        check(DOCUMENT | {"max100": 1_000})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"extremes": None}, "needs `extremes`"),
        ({"extremes": lambda rules: [5]}, "must give values of its range"),
        ({"extremes": lambda rules: [101]}, "than any of those that extremes"),
        ({"values": lambda rules: range(0)}, "not empty"),
        ({"figures": paying_double_at(102)}, "The bet 102 has a higher return"),
        ({"figures": lambda *given: replace(TARGETS.figures(*given), variance=None)}, "needs a variance"),
        ({"figures": lambda *given: replace(TARGETS.figures(*given), hit_rate=Fraction(1))}, "The sheet must have"),
    ],
)
def test_a_family_that_is_described_wrongly_is_refused(changes, words):
    with family_changed(**changes), pytest.raises(EngineError, match=words):
        check(DOCUMENT)


def test_the_sheet_must_list_the_highest_top_award():
    with (
        engine_changed("limbo", every_bet=lambda *given: LIMBO.every_bet(*given)[:-1]),
        pytest.raises(EngineError, match="lacks the bet 1000000"),
    ):
        check(DOCUMENT)


@pytest.mark.parametrize("overpaid", [range(201, 500), range(600_000, 700_000)])
def test_games_check_catches_a_tenfold_overpayment_on_targets_that_are_not_listed(overpaid):
    """The second range would hardly ever be won in random rounds."""

    def split(state):
        return {str(state.target100): Share(state.stake, state.payout * (10 if state.target100 in overpaid else 1))}

    report = conformance.Report({conformance.SIMULATION: []})
    with engine_changed("limbo", split=split):
        report.run(conformance.SIMULATION, "limbo", lambda: Simulation(check(DOCUMENT), 800).check(report.notes.append))
    assert "more than its top award" in report.problems[conformance.SIMULATION][0]


def test_games_check_catches_an_engine_that_takes_bets_beyond_its_family():
    def start(rules, bet):
        wider = replace(rules.multipliers, max100=rules.multipliers.max100 + 1)
        return replace(LIMBO.start(replace(rules, multipliers=wider), bet), rules=rules)

    with engine_changed("limbo", start=start):
        assert "outside its family" in next(Simulation(check(DOCUMENT), 800).check(print))
