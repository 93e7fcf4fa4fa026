"""The fault campaign: a short one must find nothing, and one with a planted fault must find it."""

import fcntl
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.stand_ins.wallet import Applied
from chaos.blackjack import Deal, check_deals
from chaos.faults import FAULTS, plan
from chaos.hostile_wallet import UNIT
from chaos.restores import RESTORES
from chaos.wallet_verdict import check_round
from tests.support.folders import ROOT
from tests.support.processes import bare_environment, run

pytestmark = pytest.mark.timeout(900)  # A campaign may have to wait for the other two.


def chaos(*arguments):
    """Run one campaign at a time. Several would starve each other, so that no bet could settle within a second."""
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return run(*arguments, program=(sys.executable, "-m", "chaos"), env=bare_environment(), cwd=ROOT)


def test_a_seed_plans_the_same_faults_and_every_kind_in_turn():
    planned = plan(7, 2 * len(FAULTS), [*FAULTS])
    assert planned == plan(7, 2 * len(FAULTS), [*FAULTS]) != plan(8, 2 * len(FAULTS), [*FAULTS])
    assert sorted(planned) == sorted([*FAULTS] * 2)


def test_a_long_campaign_makes_each_restore_twice():
    planned = plan(7, 500, [*FAULTS, *RESTORES])
    assert (len(planned), {planned.count(name) for name in RESTORES}) == (500, {2})


def test_a_deal_passes_only_if_it_shows_the_first_cards_of_its_seeds():
    seeds = {"hash": "0" * 63 + "1"}
    dealt = ["5c", "6d", "6c", "7d", "4s", "6s"]  # a published round, in which the player doubles and takes the 6c

    def problems(cards, known=seeds):
        return list(check_deals([Deal("R", "hash", "vector", 6, cards)], known))

    assert problems(dealt) == []
    assert "but its seeds give" in problems([card for card in dealt if card != "6c"])[0]
    assert "never revealed" in problems(dealt, known={})[0]


BET, WIN = Applied("bet", "ada", "R", -10 * UNIT, None, False), Applied("win", "ada", "R", 0, "first", True)
ROLLBACK = Applied("rollback", "ada", "R", 10 * UNIT, "failed", False)
DOUBLED_AT_THE_SECOND_TRY = {"first": BET, "failed": BET, "double": BET, "rollback": ROLLBACK, "win": WIN}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"again": BET}, "([10, 10, 10], 1), not ([10, 10], 1)"),
        ({"again": WIN}, "([10, 10], 2), not ([10, 10], 1)"),
        ({"again": replace(ROLLBACK, reference="double")}, "([10], 1), not ([10, 10], 1)"),
        ({"again": ROLLBACK}, "rolled back more than once"),
        ({"win": replace(WIN, reference="failed")}, "names a bet that the wallet has not kept"),
        ({"rollback": replace(ROLLBACK, closes_round=True)}, "its win alone closes it"),
    ],
)
def test_a_round_in_the_wallet_must_have_each_stake_once_and_one_win(changes, words):
    assert list(check_round("R", DOUBLED_AT_THE_SECOND_TRY, [10, 10])) == []
    [problem] = check_round("R", DOUBLED_AT_THE_SECOND_TRY | changes, [10, 10])
    assert words in problem


@pytest.mark.slow
@pytest.mark.outside_ci
def test_a_short_campaign_finds_nothing():
    done = chaos("--short")
    assert done.returncode == 0, done.stdout
    assert f"Faults: {len(FAULTS) + len(RESTORES) - ('Left out: full-disk' in done.stdout)}\n" in done.stdout
    for game in ("bingo", "keno", "golden-tiger", "money-wheel, live", "board-wheel, live", "mines", "plinko"):
        assert re.search(f"{game} [1-9]", done.stdout)
    for count in ("limbo", "blackjack", "double", "split", "insure", "actions raced", "checked against their seeds:"):
        assert re.search(f"{count} [1-9]", done.stdout)
    for count in (
        "crash, live",
        "cash-outs confirmed",
        "flights seen to go on after a warning",
        "bingo-hall, live",
        "jackpots won",
    ):
        assert re.search(f"{count} [1-9]", done.stdout)
    assert f"tries at using what a restore had lost {len(RESTORES)}" in done.stdout


@pytest.mark.slow
@pytest.mark.outside_ci
def test_a_wiped_restore_and_a_double_payment_award_and_charge_are_each_caught():
    """The four faults share one campaign, because starting its system takes most of a small campaign's time."""
    planted = ["--plant-unseen-restore", "--plant-double-payment", "--plant-double-award", "--plant-double-charge"]
    done = chaos("--only=restore-a-disk", "--faults=1", "--rounds=100", *planted)
    paid, awarded, charged = re.findall(r"Planted: round (\S+)", done.stdout)
    problems = done.stdout.partition("Problems:")[2]
    assert (done.returncode, problems.count("A client's books say")) == (1, 3), done.stdout
    for words in ("A cheat who had seen its mines won", "a seed that it had been shown", "retired 0 times for 1"):
        assert words in problems
    for round_id, finding in ((paid, "payout_mismatch"), (awarded, "payout_mismatch"), (charged, "stake_mismatch")):
        assert f"Round {round_id} has the player" in problems
        assert f"`casino audit` exited with 1: {finding}: round {round_id}" in problems


@pytest.mark.slow
@pytest.mark.outside_ci
def test_a_hostile_wallet_leaves_only_the_win_and_the_rollback_that_it_was_told_to_lose():
    faults = ["--only=kill-a-web-and-wallet-at-random", "--only=wallet-down", "--only=restore-a-disk", "--faults=3"]
    done = chaos("--wallet", *faults, "--rounds=300", "--plant-lost-win", "--plant-lost-rollback")
    assert (done.returncode, "Problems: 7\n" in done.stdout) == (1, True), done.stdout
    for lost in ("the win", "a rollback"):
        [round_id] = re.findall(rf"lost {lost} of round (\S+)", done.stdout)
        assert f"For round {round_id} the wallet has" in done.stdout
    assert (done.stdout.count("A client's books say"), done.stdout.count("Our books say")) == (2, 2)
    assert "`casino wallet reconcile` exited with 1" in done.stdout
    assert re.search("Restores left [23] transactions different", done.stdout)
