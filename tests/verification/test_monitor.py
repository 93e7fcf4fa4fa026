import random
from dataclasses import replace
from datetime import timedelta
from math import comb, exp, fsum
from types import SimpleNamespace

import msgspec
import pytest

from casino.core import clock
from games.rules import stored_simulations
from games.sdk import ReturnEstimate, bounds, ruleset
from games.sdk.sheet import BetResult
from games.sdk.simulation import simulate
from games.sdk.stream import Stream
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new
from tests.support.play import play_all
from tests.support.slots import Bonus, shipped, shipped_document
from tests.support.tables import LiveTable
from verification.models import FindingRow, Watch
from verification.monitor.verdicts import Judge, Sample, Sums, Verdict
from verification.monitor.watches import assess

WHEEL = shipped("money-wheel")


def of_the_one(rounds, wins, open_bonuses=0):
    """The bet on 1 pays 2 stakes, 23 times in 54."""
    return Judge(WHEEL, None).returns(Sample(rounds, {"1": Sums(rounds, 2 * wins, 4 * wins)}), open_bonuses)[0]


def test_the_band_narrows_and_few_rounds_are_called_few():
    looks = [of_the_one(54 * times, 23 * times) for times in (1, 10, 1000, 100_000)]
    assert [look.verdict for look in looks] == [Verdict.TOO_FEW, Verdict.TOO_FEW, Verdict.FINE, Verdict.FINE]
    widths = [look.high - look.low for look in looks]
    assert widths == sorted(widths, reverse=True)
    assert widths[-1] < 0.01


@pytest.mark.parametrize("wins", [21_500, 24_500])
def test_paying_too_little_or_too_much_is_an_alarm(wins):
    assert of_the_one(54_000, wins).verdict is Verdict.ALARM


def of_buying(paying, rounds_stored_before_cap=0):
    """Jade Paths capped at 60 stakes pays 74% on a bought bonus, which is worth 96% before the cap."""
    rules = ruleset.read(shipped_document("jade-paths") | {"max_win": 60})
    earlier = rounds_stored_before_cap
    sample = Sample.read({"bets": {"buy": {"rounds": earlier, "total": 0.96 * earlier, "squares": 1.5 * earlier}}})
    for luck in (-20, 20) * 10_000:
        sample.add({"buy": BetResult(100, paying + luck, taken_by_cap=96 - paying)}, [])
    return Judge(rules, None).returns(Sample.read(msgspec.to_builtins(sample)), 0)[1]


def test_a_capped_slot_is_held_to_its_return_after_the_cap():
    found = of_buying(74)
    assert (found.expected, found.observed) == pytest.approx((0.74, 0.74), abs=0.01)
    assert [of_buying(paying).verdict for paying in (60, 74, 96)] == [Verdict.ALARM, Verdict.FINE, Verdict.ALARM]


@pytest.mark.parametrize(("paid", "verdict"), [(0.93, Verdict.ALARM), (0.95, Verdict.FINE)])
def test_a_wide_estimate_after_the_cap_does_not_hide_underpayment(paid, verdict):
    rules = shipped("golden-tiger")
    loose = {"cap_cost": None, "after_cap": ReturnEstimate(0.95, 0.92, 0.96, is_simulated=True)}
    [bet] = rules.sheet.bets
    sheet = SimpleNamespace(bets=[replace(bet, **loose)])
    judge, rounds = Judge(SimpleNamespace(sheet=sheet, engine=rules.engine, rules=rules.rules), None), 10**9
    sums = Sums(rounds, paid * rounds, 20 * rounds, taken_by_cap=(float(bet.rtp) - 0.95) * rounds)
    assert judge.returns(Sample(rounds, {bet.bet: sums}), 0)[0].verdict is verdict


def test_rounds_that_were_summed_before_the_cap_raise_no_alarm_after_an_upgrade():
    found = of_buying(74, rounds_stored_before_cap=30_000)
    assert (found.verdict, found.rounds, found.observed) == (Verdict.FINE, 50_000, pytest.approx(0.74, abs=0.01))


def test_stakes_do_not_weigh():
    small, mixed = Sample(), Sample()
    for stake, multiple in ((10, 0), (10_000, 2), (10, 0)):
        small.add({"1": BetResult(10, 10 * multiple)}, [])
        mixed.add({"1": BetResult(stake, stake * multiple)}, [])
    assert small == mixed


def test_the_top_award_in_a_small_sample_is_no_alarm():
    sample = Sample(100, {"crazy-time": Sums(100, 10_001, 10_001**2)})
    assert Judge(WHEEL, None).returns(sample, 0)[-1].verdict is Verdict.TOO_FEW


def test_bonuses_left_open_are_no_alarm():
    """One spin in 27 is a Cash Hunt. Here nobody has finished one, so the bet seems never to have won."""
    seen = {
        WHEEL.rules.segment_label(stop): 1000 for stop, spot in enumerate(WHEEL.rules.segments) if spot != "cash-hunt"
    }
    sample, judge = Sample(52_000, {"cash-hunt": Sums(52_000)}, seen), Judge(WHEEL, None)
    for open_bonuses, alarms in ((2000, False), (0, True)):
        found = judge.returns(sample, open_bonuses) + judge.frequencies(sample, open_bonuses)
        assert any(each.verdict is Verdict.ALARM for each in found) == alarms


def test_the_evidence_on_a_frequency_is_a_fair_bet():
    """Ville's inequality needs its expectation to be 1."""
    chance, draws = 0.2, 30
    weights = [comb(draws, hits) * chance**hits * (1 - chance) ** (draws - hits) for hits in range(draws + 1)]
    assert fsum(
        w * exp(bounds.evidence_against(chance, hits, draws)) for hits, w in enumerate(weights)
    ) == pytest.approx(1)


def test_looking_after_every_round_keeps_to_the_chance_allowed():
    generator, evidence, alarms = random.Random(1), 3.0, 0
    for _ in range(100):
        wins = 0
        for rounds in range(1, 400):
            wins += generator.random() < 0.1
            over = bounds.most_excess(rounds, 9 * wins, 81 * wins, 0.9, evidence)
            if not -bounds.most_shortfall(rounds, 8.1, evidence) <= 9 * wins / rounds - 0.9 <= over:
                alarms += 1
                break
    assert alarms <= 100 * 2 * exp(-evidence)


def test_many_bets_on_one_spin_count_once(casino):
    players = [new_player() for _ in range(6)]
    table = LiveTable("1")
    for player in players:
        table.bet(player)
    table.run_to("settled"), audit_what_is_new()
    found = assess(Watch.objects.get())
    assert (found.rounds, found.returns[0].rounds, found.verdict) == (1, 1, Verdict.TOO_FEW)


def test_a_slot_with_an_exact_variance_needs_no_simulation_and_counts_its_open_bonuses(casino):
    finished, _ = Bonus(), Bonus()
    finished.pick(0), finished.spins(100), play_all(), audit_what_is_new()
    found = assess(Watch.objects.get())
    assert (found.verdict, found.open_bonuses, sum(each.observed for each in found.frequencies)) == (
        Verdict.TOO_FEW,
        1,
        24,
    )


def test_a_slot_with_sticky_wilds_waits_for_its_simulation(player, monkeypatch):
    player.bet(50, "wild-west-riches"), play_all(), play_all(clock.now() + timedelta(days=8)), audit_what_is_new()
    assert assess(Watch.objects.get()).verdict is Verdict.WAITING
    monkeypatch.setattr(stored_simulations, "result", lambda _: simulate(shipped("wild-west-riches"), range(100)))
    assert assess(Watch.objects.get()).verdict is Verdict.TOO_FEW


def test_a_biased_stream_that_replay_agrees_with_raises_a_finding(player, monkeypatch):
    below = Stream.below
    monkeypatch.setattr(Stream, "below", lambda stream, n: below(stream, n) * (below(stream, 2) if n == 54 else 1))
    for _ in range(100):
        player.bet(None, "money-wheel", bets={"2": 10})
        play_all(clock.now()), play_all(clock.now() + timedelta(days=8))
    assert audit_what_is_new() == {("frequency_alarm", None)}
    assert FindingRow.objects.get().detail == "In money-wheel, version 1, segment 0 (1) comes up too often."
