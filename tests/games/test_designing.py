"""The designer's commands: a workbook, tuning, and finding a rare round."""

import json
from fractions import Fraction

import openpyxl
import pytest

from casino.core.usage import UsageError
from tests.support.play import command
from tests.support.processes import bare_environment, run
from tests.support.reels import machine
from tests.support.slots import publish_rules, shipped_document
from tests.support.vectors import vector


@pytest.fixture
def file(tmp_path):
    def write(document):
        (tmp_path / "rules.json").write_text(json.dumps(document))
        return str(tmp_path / "rules.json")

    return write


def test_json_has_the_exact_figures_with_a_decimal_beside_each(file):
    sheet = json.loads(command("rules", "check", file(machine()), "--json")[1])
    for bet in sheet["bets"]:
        known = vector("reels-lines")["exact"][bet["bet"]]
        assert [bet[name] for name in ("rtp", "hit_rate_exact", "variance_exact")] == [
            known.get(name) for name in ("rtp", "hit_rate", "variance")
        ]
        assert bet["variance_decimal"] == float(Fraction(known["variance"]))
    assert sum(row["probability_decimal"] for row in sheet["win_bands_of_a_base_spin"]) == pytest.approx(1)


def test_a_bought_bonus_costs_its_price_in_each_round_of_the_hour(file):
    stake, buy = json.loads(command("rules", "check", file(machine(max_win=10**9)), "--json")[1])["bets"]
    assert (stake["cost_per_hour"], buy["cost_per_hour"]) == (
        pytest.approx(100 * 100 * (1 - 34606390779379 / 36387737568000)),
        pytest.approx(100 * 1800 * (1 - 119463461 / 124957890)),
    )


def test_a_cap_that_takes_too_much_of_a_single_spin_is_a_problem_that_comes_with_the_sheet(file):
    status, printed = command("rules", "check", file(shipped_document("hanabi") | {"max_win": 2}))
    assert (status, "It must return at least 75%" in printed, "Cap's cost" in printed) == (1, True, True)


def test_the_lowest_return_that_is_allowed_can_be_tuned_to(file):
    assert command("rules", "tune", file(shipped_document("hanabi")), "--return=75")[0] == 0


def test_a_wheels_exact_variance_is_the_one_before_its_cap(file):
    wheel = shipped_document("respin-wheel") | {"respins": [{"id": "x", "multiplier": 2}], "max_odds": 100}
    wheel |= {"spots": [{"id": each, "odds": 2, "bonus": None} for each in "abcd"], "segments": [*"abcd" * 2, "x"]}
    [bet, *_] = json.loads(command("rules", "check", file(wheel), "--json")[1])["bets"]
    # It lands one time in four, and then pays 1 + 2 × 2^k with the chance (8/9)(1/9)^k.
    mean, square = Fraction(8, 7), Fraction(8, 5)
    assert Fraction(bet["variance_exact"]) == (1 + 4 * mean + 4 * square) / 4 - ((1 + 2 * mean) / 4) ** 2


def test_what_is_not_exact_is_named_and_then_simulated_with_intervals(file):
    assert "estimates the hit rate of buy." in command("rules", "check", file(machine("cascade")))[1]
    printed = run("rules", "check", file(machine("cascade")), "--simulate=200").stdout
    assert ("Simulated over 200 rounds, on buy" in printed, "95% from" in printed) == (True, True)


def test_the_workbook_has_numbers_keeps_text_as_text_and_gives_its_strips_back(file, tmp_path):
    document, out = machine(name="=1+1"), tmp_path / "par.xlsx"
    document["symbols"][0]["name"] = '=HYPERLINK("http://example.com")'
    assert command("rules", "check", file(document), f"--xlsx={out}")[0] == 0
    book = openpyxl.load_workbook(out)
    rtp = vector("reels-lines")["exact"]["stake"]["rtp"]
    assert ("Return, before any cap", pytest.approx(float(Fraction(rtp))), rtp) in list(book["Returns"].values)
    assert book["Returns"]["A1"].value == "=1+1"
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    emptied = document | {"strips": [], "free_spins": document["free_spins"] | {"strips": None}}
    for which in ("base", "free"):
        emptied = json.loads(command("rules", "strips", file(emptied), str(out), f"--set={which}")[1])
    assert emptied == document
    with pytest.raises(UsageError, match="Cannot write"):
        command("rules", "check", file(document), f"--xlsx={tmp_path}")


def test_tuning_prints_a_valid_document_and_the_same_one_for_the_same_seed(file, tmp_path):
    path, environment = file(machine("atkins-diet")), bare_environment(CASINO_DATA=tmp_path / "data")
    first, again = (run("rules", "tune", path, "--return", "94", "--seed=5", env=environment) for _ in range(2))
    assert first.stdout == again.stdout != command("rules", "tune", path, "--return=94,0%", "--seed=6")[1]
    sheet = json.loads(command("rules", "check", file(json.loads(first.stdout)), "--json")[1])
    assert sheet["bets"][0]["rtp_percent"] == pytest.approx(94, abs=0.02)


def test_a_target_out_of_reach_exits_with_1_and_says_how_near_it_came(file):
    tiny = shipped_document("hanabi") | {"strips": [["willow", "night"]] * 3}
    done = run("rules", "tune", file(tiny), "--return=94")
    assert (done.returncode, done.stdout) == (1, "")
    assert "not reached. The nearest strips have a return of 312.5000% " in done.stderr  # 25 credits, one line in 8
    with pytest.raises(UsageError, match="the kind bingo has none"):
        command("rules", "tune", file(shipped_document("bingo")), "--return=94")


@pytest.mark.parametrize("flags", [["--min-win=30"], ["--bonus", "--stake=200"], ["--min-win=2", "--bet=buy"]])
def test_what_is_found_is_a_body_for_verify(anyone, file, flags):
    publish_rules(machine())
    body = json.loads(run("rules", "find", file(machine()), *flags).stdout)
    outcome = anyone.post("verify", body)["outcome"]
    least = int(flags[0].partition("=")[2] or 0)
    assert outcome["payout"] >= least * body["stake"]
    assert least or (body["stake"], bool(outcome["free_spins"])) == (200, True)


def test_a_win_that_needs_further_stakes_is_found_with_its_actions(anyone, file):
    body = json.loads(command("rules", "find", file(shipped_document("blackjack")), "--min-win=4")[1])
    verified = anyone.post("verify", body)
    assert verified["stake"] > body["stake"]
    assert verified["outcome"]["payout"] >= 4 * body["stake"]


def test_a_round_that_is_not_found_exits_with_1(file):
    assert command("rules", "find", file(machine()), "--min-win=101") == (1, "")
    assert command("rules", "find", file(machine()), "--min-win=6", "--bet=buy") == (1, "")  # 100 stakes, for 18
    done = run("rules", "find", file(machine()), "--min-win=100", "--rounds=10")
    assert (done.returncode, "No such round came up in 10" in done.stderr) == (1, True)
