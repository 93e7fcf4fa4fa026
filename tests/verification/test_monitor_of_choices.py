"""The return monitor, on games whose players choose how much to stake (blackjack) or what to aim for (Limbo)."""

import random
from dataclasses import replace
from datetime import timedelta
from functools import cache

import msgspec
import pytest

from casino.core import clock
from games.engines.blackjack import ENGINE as BLACKJACK
from games.sdk import Share, bounds, playing
from games.sdk.stream import Seeds
from tests.support.audit import audit_what_is_new
from tests.support.blackjack import DOUBLE, SPLIT, STAND, Blackjack, at_random, blackjack, preferring, rounds_played
from tests.support.play import play_all, vector_player
from tests.support.plugins import engine_changed
from tests.support.slots import shipped
from verification.models import FindingRow, Watch
from verification.monitor.verdicts import Judge, Sample, Sums, Verdict
from verification.monitor.watches import assess

ROUNDS = 2_000
PLAYERS = {
    "the best play": BLACKJACK.strategy,
    "never hitting": preferring("stand"),
    "always hitting": preferring("hit"),
    "staking all that can be staked": preferring("insure", "split", "double", "hit"),
    "random play": at_random(1),
}


def judged(rules, opening_and_last_states):
    sample = Sample()
    for opening, state in opening_and_last_states:
        sample.add_round(rules, opening, state)
    return Judge(rules, None).returns(Sample.read(msgspec.to_builtins(sample)), 0)


def changed(rules, **changes):
    """Return these rules, with the same sheet, under an engine that has been changed."""
    return replace(rules, engine=replace(rules.engine, **changes), find_price=lambda _: rules.price)


@cache
def hands(player):
    opening = playing.start(blackjack(), {"stake": 100})
    return [(opening, state) for state in rounds_played(blackjack(), PLAYERS[player], ROUNDS)]


@pytest.mark.parametrize("player", PLAYERS)
def test_no_way_of_playing_blackjack_raises_an_alarm(player):
    [found] = judged(blackjack(), hands(player))
    won = sum(state.payout - state.stake for _, state in hands(player))
    assert found.observed == pytest.approx(1 + won / (100 * ROUNDS))
    assert found.verdict is not Verdict.ALARM


def test_a_blackjack_engine_that_overpays_raises_an_alarm():
    overpaying = changed(blackjack(), split=lambda state: {"stake": Share(state.stake, state.payout * 5 // 4)})
    assert judged(overpaying, hands("the best play"))[0].verdict is Verdict.ALARM


@pytest.mark.parametrize(
    ("rtp", "verdict"),
    [(0.045, Verdict.ALARM), (0.0504, Verdict.FINE), (0.9948, Verdict.FINE), (0.996, Verdict.ALARM)],
)
def test_in_the_long_run_blackjacks_band_closes_on_the_worst_play_and_the_best(rtp, verdict):
    rounds = 10**9
    sample = Sample(rounds, {"stake": Sums(rounds, rtp * rounds, 2.3 * rounds)})
    assert Judge(blackjack(), None).returns(sample, 0)[0].verdict is verdict


def paying(payout_of):
    """Return an `evolve` in which each hand with a result is paid `payout_of(hand)`."""

    def evolve(state, event):
        state = BLACKJACK.evolve(state, event)
        hands = (replace(hand, payout=payout_of(hand)) if hand.result else hand for hand in state.hands)
        return replace(state, hands=tuple(hands))

    return evolve


def test_an_engine_that_pays_a_won_double_twice_raises_an_alarm():
    evolve = paying(lambda hand: 800 if (hand.result, hand.stake) == ("win", 200) else hand.payout)
    rules, opening = changed(blackjack(), evolve=evolve), playing.start(blackjack(), {"stake": 100})
    [found] = judged(rules, ((opening, state) for state in rounds_played(rules, BLACKJACK.strategy, 2 * ROUNDS)))
    assert (found.verdict, found.observed > found.high) == (Verdict.ALARM, True)


def test_an_overpayment_at_blackjack_that_replay_agrees_with_raises_a_finding(casino):
    player = vector_player()
    with engine_changed("blackjack", evolve=paying(lambda hand: 4 * hand.stake)):
        for _ in range(100):
            player.bet(10, "blackjack")
            play_all(), play_all(clock.now() + timedelta(days=8))
        assert audit_what_is_new() == {("return_alarm", None)}
    assert FindingRow.objects.get().detail == "The return of the bet stake in blackjack, version 1 is outside its band."


def test_the_monitor_counts_a_real_round_on_its_first_stake(casino):
    round_ = Blackjack().take(SPLIT, DOUBLE, STAND)
    assert (round_["stake"], round_["outcome"]["payout"], audit_what_is_new()) == (300, 600, set())
    [found] = assess(Watch.objects.get()).returns
    assert (found.rounds, found.observed) == (1, 4)


def test_the_limits_on_results_that_can_be_negative_keep_to_the_chance_allowed():
    """A round loses four further stakes one time in ten, and otherwise returns 1.5, so its mean result is 0.95."""
    generator, evidence, alarms, mean_square = random.Random(1), 3.0, 0, 0.1 * 16 + 0.9 * 2.25
    shortfalls = {rounds: bounds.most_shortfall(rounds, mean_square, evidence, -4) for rounds in range(1, 200)}
    for _ in range(60):
        total = squares = 0
        for rounds, shortfall in shortfalls.items():
            result = -4 if generator.random() < 0.1 else 1.5
            total, squares = total + result, squares + result**2
            if (
                not -shortfall
                <= total / rounds - 0.95
                <= bounds.most_excess(rounds, total, squares, 0.95, evidence, -4)
            ):
                alarms += 1
                break
    assert alarms <= 6  # which is 2 × e^−3 of the histories


def limbo_rounds(rules, choose_target, count):
    generator = random.Random(1)
    for nonce in range(count):
        opening = playing.start(rules, {"stake": 100, "selection": {"target100": choose_target(generator)}})
        yield opening, playing.play_out(rules, opening, Seeds("7" * 64, "limbo", nonce))


MIXES = {
    "one target that is not listed": lambda _: 333,
    "any target alike": lambda generator: generator.randint(101, 1_000_000),
    "low targets more often": lambda generator: int(101 * 9_900 ** generator.random()),
    "both ends of one group": lambda generator: generator.choice([1_001, 10_000]),
}


@pytest.mark.parametrize("mix", MIXES)
def test_no_mix_of_targets_raises_an_alarm(mix):
    found = judged(rules := shipped("limbo"), limbo_rounds(rules, MIXES[mix], ROUNDS))
    assert sum(group.rounds for group in found) == ROUNDS
    assert [group.bet for group in found if group.verdict is Verdict.ALARM] == []


@pytest.mark.parametrize("reached_by", [lambda result100: 2 * result100, lambda result100: result100 // 2])
def test_a_target_that_wins_too_often_or_too_seldom_raises_an_alarm(reached_by):
    rules = shipped("limbo")
    rounds = limbo_rounds(rules, lambda _: 333, ROUNDS)
    found = judged(rules, [(first, replace(last, result100=reached_by(last.result100))) for first, last in rounds])
    assert [group.bet for group in found if group.verdict is Verdict.ALARM] == ["500"]


def test_an_overpaid_target_that_is_not_listed_raises_a_finding(player, monkeypatch):
    monkeypatch.setattr("verification.monitor.verdicts.FEWEST_BETWEEN_LOOKS", 1)
    with engine_changed("limbo", split=lambda state: {str(state.target100): Share(state.stake, 10 * state.payout)}):
        for _ in range(10):  # All ten lose less than once in 10^13 runs.
            player.bet(100, "limbo", selection={"target100": 102})
            play_all()
        assert audit_what_is_new() == {("return_alarm", None)}
    detail = "The bet above ×1.01, up to ×1.50 in limbo, version 1 has paid more than its top award."
    assert FindingRow.objects.get().detail == detail
    assert assess(Watch.objects.get()).verdict is Verdict.ALARM
