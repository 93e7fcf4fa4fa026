"""The fault campaign: a short one must find nothing, and one with a planted fault must find it."""

import re
import sys

import pytest

from chaos.faults import FAULTS, plan
from chaos.restores import RESTORES
from tests.support.folders import ROOT
from tests.support.processes import bare_environment, run


def chaos(*arguments):
    return run(*arguments, program=(sys.executable, "-m", "chaos"), env=bare_environment(), cwd=ROOT)


def test_a_seed_plans_the_same_faults_and_every_kind_in_turn():
    planned = plan(7, 2 * len(FAULTS), [*FAULTS])
    assert planned == plan(7, 2 * len(FAULTS), [*FAULTS]) != plan(8, 2 * len(FAULTS), [*FAULTS])
    assert sorted(planned) == sorted([*FAULTS] * 2)


def test_a_long_campaign_makes_each_restore_twice():
    planned = plan(7, 500, [*FAULTS, *RESTORES])
    assert (len(planned), {planned.count(name) for name in RESTORES}) == (500, {2})


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_short_campaign_finds_nothing():
    done = chaos("--short")
    assert done.returncode == 0, done.stdout
    assert f"Faults: {len(FAULTS) + len(RESTORES) - ('Left out: full-disk' in done.stdout)}\n" in done.stdout
    for game in ("bingo", "keno", "golden-tiger", "money-wheel, live", "board-wheel, live", "mines", "plinko"):
        assert re.search(f"{game} [1-9]", done.stdout)
    assert f"tries at using what a restore had lost {len(RESTORES)}" in done.stdout


@pytest.mark.slow
def test_a_restore_whose_evidence_is_wiped_lets_the_cheat_win_and_the_campaign_says_so():
    done = chaos("--only=restore-a-disk", "--faults=1", "--rounds=1", "--plant-unseen-restore")
    assert done.returncode == 1, done.stdout
    for words in ("A cheat who had seen its mines won", "a seed that it had been shown", "retired 0 times for 1"):
        assert words in done.stdout


@pytest.mark.slow
def test_a_planted_double_payment_is_caught_by_the_books_the_count_and_the_audit():
    done = chaos("--faults=0", "--rounds=100", "--plant-double-payment")
    [round_id] = re.findall(r"Planted: round (\S+)", done.stdout)
    problems = done.stdout.partition("Problems:")[2]
    assert (done.returncode, problems.count("A client's books say")) == (1, 1)
    assert f"Round {round_id} has the player" in problems
    assert f"`casino audit` exited with 1: payout_mismatch: round {round_id}" in problems


@pytest.mark.slow
def test_a_hostile_wallet_leaves_only_the_win_that_it_was_told_to_lose():
    faults = ["--only=kill-a-web-and-wallet-at-random", "--only=wallet-down", "--only=restore-a-disk", "--faults=3"]
    done = chaos("--wallet", *faults, "--rounds=300", "--plant-lost-win")
    [round_id] = re.findall(r"lost the win of round (\S+)", done.stdout)
    assert (done.returncode, "Problems: 4\n" in done.stdout) == (1, True), done.stdout
    for words in ("A client's books say", f"round {round_id} the wallet applied ['bet'], not", "Our books say"):
        assert words in done.stdout
    assert "`casino wallet reconcile` exited with 1" in done.stdout
    assert re.search("Restores left [23] transactions different", done.stdout)
