"""A figure that an engine declares to be simulated is never shown as exact, and is tested within its margin."""

import io
import json
import re
import zipfile
from dataclasses import replace
from fractions import Fraction

import pytest

from games.conformance.figures import Simulation
from games.rules import figures, workbook
from games.sdk import BetReturn, Breakdown, Margins, Row, Sheet, TopAward, price_storage
from games.sdk.ruleset import InvalidRules, check
from games.sdk.sheet import Price
from tests.support.plugins import engine_changed
from tests.support.slots import shipped_document
from verification.monitor.verdicts import Judge, Sample, Sums, Verdict

# Plinko with this one table really returns 98.75%, always hits, and pays ×3 one time in eight.
DOCUMENT = shipped_document("plinko") | {"tables": [{"risk": "low", "pay100": [300, 100, 30, 100, 300]}]}
MARGINS = Margins(rtp=0.004, hit_rate=0.001, variance=0.02, top_award_chance=0.002)


def estimated(rtp="0.9851", margins=MARGINS):
    top_award = TopAward(Fraction(3), Fraction("0.1241"))
    bet = BetReturn("low/4", Fraction(rtp), Fraction(), Fraction("0.9999"), Fraction("0.6801"), top_award)
    slots = Breakdown("Slots", (Row("Middle", Fraction("0.3741")),), is_simulated=True)
    with engine_changed("plinko", sheet=lambda _: Sheet((replace(bet, simulated=margins),), (slots,))):
        return check(DOCUMENT)


def test_the_api_gives_intervals_and_no_fractions():
    [bet] = figures.bet_figures(rules := estimated(), figures.Pace.of(rules))
    assert (bet.rtp, bet.hit_rate, bet.standard_deviation, bet.top_award_chance) == (None, None, None, None)
    assert (bet.rtp_is_simulated, bet.rtp_interval_percent) == (True, pytest.approx((98.11, 98.91)))
    assert (bet.estimates["hit_rate"].low, bet.estimates["hit_rate"].high) == pytest.approx((0.9989, 1))


def test_the_tables_mark_each_estimate():
    returns, slots = figures.tables(rules := estimated(), figures.Pace.of(rules))
    unmarked = [name for name, cell in zip(returns.columns, returns.rows[0], strict=True) if "about" not in cell]
    assert unmarked == ["Bet", "Its range", "Top award"]
    assert slots.title == "Slots, estimated by simulation"
    assert "exact" not in " ".join(figures.accuracy(rules))
    assert figures.return_in_words(rules.sheet.bets[0]).startswith("98.5100% (simulated, ")


def test_neither_the_workbook_nor_the_designers_json_has_an_estimate_as_a_fraction():
    pace = figures.Pace.of(rules := estimated())
    with zipfile.ZipFile(io.BytesIO(workbook.par_sheet(rules, pace, {}))) as book:
        cells = "".join(book.read(name).decode() for name in book.namelist() if re.search("sheet|Strings", name))
    assert "estimated by simulation" in cells
    assert "/10000" not in cells + json.dumps([figures.for_designers(rules, pace), figures.breakdown_figures(rules)])


def test_a_figure_with_no_margin_stays_exact():
    [bet] = figures.bet_figures(rules := estimated(margins=Margins(hit_rate=0.001)), figures.Pace.of(rules))
    assert (bet.rtp, bet.rtp_is_simulated, bet.hit_rate, list(bet.estimates)) == (
        "9851/10000",
        False,
        None,
        ["hit_rate"],
    )


def test_a_return_whose_interval_reaches_100_percent_bars_publishing():
    with pytest.raises(InvalidRules, match="about"):
        estimated(rtp="0.997")


@pytest.mark.parametrize("margin", [-0.1, float("inf"), float("nan")])
def test_a_margin_must_be_finite_and_not_negative(margin):
    with pytest.raises(ValueError, match="margin of error"):
        Margins(rtp=margin)


@pytest.mark.parametrize(("paid", "verdict"), [(0.9875, Verdict.FINE), (1.0, Verdict.ALARM), (0.97, Verdict.ALARM)])
def test_the_monitor_allows_for_the_margin_however_many_rounds_are_played(paid, verdict):
    rounds = 10**9
    [found] = Judge(estimated(), None).returns(Sample(rounds, {"low/4": Sums(rounds, paid * rounds, 1.66 * rounds)}), 0)
    assert (found.verdict, found.is_estimate) == (verdict, True)


@pytest.mark.parametrize(("rtp", "problems"), [("0.9851", 0), ("0.76", 1)])
def test_games_check_holds_an_estimate_to_its_margin(rtp, problems):
    assert len(list(Simulation(estimated(rtp), 3_000).check(print))) == problems


def test_a_price_that_version_0_1_0_stored_is_read_as_exact():
    stored = """{"sheet": {"bets": [{"bet": "stake", "rtp": "4f/50", "cap_cost": "0/1", "hit_rate": "1/1",
        "variance": "2/3", "top_award": {"pays": "3/1", "chance": "1/8"}, "mean_bonus": "0/1", "worst_play": null,
        "results": [["1/8", "3/1"]], "stakes": 1, "free_spin_worth": "0/1", "variance_before_cap": null}],
        "breakdowns": [{"title": "Slots", "rows": [], "is_distribution": false}]}, "most_paid": "3/1"}"""
    price = price_storage.decode(stored, Price)
    [bet], [slots] = price.sheet.bets, price.sheet.breakdowns
    assert (bet.net_return, bet.net_interval, slots.is_simulated, price.families) == (Fraction(79, 80), None, False, ())
