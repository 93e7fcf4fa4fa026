"""Crash through the server's layers, on a table that is run by hand. Its first flight crashes at ×2.31, on tick 141."""

import json
import re
import threading
from datetime import timedelta
from functools import partial

import pytest
from django.db import ProgrammingError

from casino.core import clock
from games.rounds import spin_clocks, store
from games.rounds.clock_recovery import recover_play
from games.rounds.models import OpenRound
from games.tables.models import Spin, SpinClock
from games.tables.queries import stalled
from ledger.models import Kind, Transfer
from tests.backoffice.test_admin import signed_in
from tests.support.api import Caller, new_player
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator
from tests.support.crash import CASH_OUT, VECTOR, CrashTable, cash_out
from tests.support.play import at_once, command
from verification.models import Watch
from verification.monitor.watches import assess

pytestmark = pytest.mark.usefixtures("casino")

LOST = {"cashed_out100": None, "payout": 0}


def in_flight(player, tick=10, **bet):
    table = CrashTable()
    round_id = table.bet(player, **bet)["id"]
    table.launch(), table.fly_to(tick)
    return table, round_id


def is_in_order():
    return findings() == set() and command("rebuild", "--check")[0] == 0


def test_every_bet_of_the_vectors_first_spins_is_paid_as_it_says_and_can_be_verified(tmp_path):
    table, players = CrashTable(), [new_player() for _ in range(6)]
    for spin in VECTOR["spins"][:2]:
        pairs = zip(players, spin["bets"], strict=True)
        bets = [(player, bet, table.bet(player, bet["stake"], bet["target100"])["id"]) for player, bet in pairs]
        table.launch()
        for player, bet, round_id in sorted(bets, key=lambda each: each[1]["cash_out_tick"] or 0):
            if bet["cash_out_tick"]:
                table.fly_to(bet["cash_out_tick"]), cash_out(player, round_id)
        settled = table.land()
        assert settled["outcome"] == {
            "tick": spin["ends_on_tick"],
            **dict.fromkeys(["at100", "crash100"], spin["crash100"]),
        }
        for player, bet, round_id in bets:
            round_ = player.get(f"rounds/{round_id}").body
            assert (round_["outcome"], round_["fairness"]) == (bet["outcome"], settled["fairness"])
            asked = {name: round_[name] for name in ("game", "rules_version", "stake", "selection", "actions")}
            assert Caller().post("verify", asked | round_["fairness"])["outcome"] == bet["outcome"]
        table.end_phase()
    assert [player.balance for player in players] == [9600, 10_540, 9600, 10_538, 10_004, 10_004]
    (export := tmp_path / "rounds.json").write_text(json.dumps(players[3].get("rounds/export").body))
    assert "Rounds: 2 verified." in command("verify", str(export))[1]
    assert is_in_order()


def test_a_bet_is_offered_its_cash_out_with_no_deadline_and_is_paid_while_the_flight_goes_on(player):
    table = CrashTable()
    betting = table.shown
    assert (table.row.ends_at - table.row.opened_at, betting["clock"]) == (timedelta(seconds=7), None)
    round_id = table.bet(player)["id"]
    assert cash_out(player, round_id).refusal == (409, "wrong_state")
    table.launch(), table.fly_to(1)
    assert cash_out(player, round_id).refusal == (409, "wrong_state")
    shown, waiting = table.fly_to(116), player.get(f"rounds/{round_id}")
    assert (shown["outcome"], shown["phase_ends_at"]) == ({"tick": 116, "at100": 200, "crash100": None}, None)
    assert (shown["clock"]["players"], shown["clock"]["players_in"], shown["clock"]["drawable_through"]) == (1, 1, 122)
    assert (waiting["status"], waiting["outcome"]) == ("awaiting_action", None)
    assert (waiting["next"]["actions"], waiting["next"]["expires_at"]) == ([{"type": "cash_out"}], None)

    naming_a_tick = {"step": 0, "action": {"type": "cash_out", "tick": 140}}
    assert player.post(f"rounds/{round_id}/actions", naming_a_tick).refusal == (400, "invalid")
    taken = cash_out(player, round_id)
    assert (taken.status, taken["actions"]) == (200, [{"type": "cash_out", "tick": 116}])
    assert taken["outcome"] == {"cashed_out100": 200, "payout": 400}
    table.turn()
    assert (table.fly_to(120)["clock"]["players_in"], table.shown["phase"], player.balance) == (0, "running", 10_200)
    assert player.get(f"rounds/{round_id}")["fairness"]["server_seed"] is None
    table.land()
    assert table.row.ends_at == table.now + timedelta(seconds=3)


def test_a_target_is_paid_on_its_tick_and_takes_no_later_cash_out(player):
    table, round_id = in_flight(player, 115, target100=200)
    assert player.balance == 9800
    table.count_to(116)
    assert cash_out(player, round_id).refusal == (409, "wrong_state")
    table.turn()
    assert (player.balance, table.shown["phase"]) == (10_200, "running")


def test_repeating_a_cash_out_is_harmless_at_once_later_and_after_the_crash(player, room_for_races):
    table, round_id = in_flight(player)
    answers = at_once(*[partial(cash_out, player, round_id)] * 4)
    table.count_to(50), answers.append(cash_out(player, round_id))
    table.land(), answers.append(cash_out(player, round_id))
    assert [(each.status, each["outcome"]) for each in answers] == [(200, {"cashed_out100": 106, "payout": 212})] * 6
    assert player.post(f"rounds/{round_id}/actions", CASH_OUT | {"step": 1}).refusal == (409, "wrong_state")
    assert (player.balance, is_in_order()) == (10_012, True)


def test_a_cash_out_after_the_stored_end_is_refused_although_no_worker_has_told_the_bet(player):
    table, round_id = in_flight(player)
    table.count_to(141)
    assert (table.shown["outcome"]["crash100"], OpenRound.objects.count()) == (231, 1)
    assert cash_out(player, round_id).refusal == (409, "wrong_state")
    table.turn()
    assert player.get(f"rounds/{round_id}")["outcome"] == LOST


def test_a_cash_out_that_is_committing_as_the_flight_ends_is_paid(player, monkeypatch, room_for_races):
    table, round_id = in_flight(player, 140)
    priced, ended, save_sql = threading.Event(), threading.Event(), store.save_sql
    monkeypatch.setattr(store, "save_sql", lambda rounds: (priced.set(), ended.wait(5), save_sql(rounds))[-1])

    def end_the_flight():
        priced.wait(5), table.count_to(141), table.turn()
        phase = table.row.phase
        ended.set()
        return phase

    answer, phase = at_once(partial(cash_out, player, round_id), end_the_flight)
    table.land()
    assert (phase, answer["outcome"]["cashed_out100"], player.balance, is_in_order()) == ("running", 231, 10_262, True)


def test_a_cash_out_that_is_not_committed_is_not_confirmed(player, superuser):
    table, round_id = in_flight(player)
    superuser("REVOKE INSERT ON rounds_commit FROM casino")
    try:
        with pytest.raises(ProgrammingError, match="permission denied"):  # which a real client sees as a 500
            cash_out(player, round_id)
    finally:
        superuser("GRANT INSERT ON rounds_commit TO casino")
    table.land()
    assert player.get(f"rounds/{round_id}")["outcome"] == LOST


def test_two_flights_look_the_same_to_players_and_staff_until_the_first_ends():
    staff, seen = signed_in("operator"), []
    for slug, within in (("crash-a", (150, 152)), ("crash-b", (900, 5000))):
        table, players = CrashTable(within, slug=slug), [new_player(f"{slug}-{number}") for number in range(2)]
        rounds = [table.bet(players[0])["id"], table.bet(players[1], target100=300)["id"]]
        table.launch()
        launched_at, views = table.now, []
        for tick in (0, 30, 60, 68):  # The first flight ends on tick 69, 70 or 71.
            shown = table.fly_to(tick)
            pages = [
                f"tables/table/{slug}",
                f"tables/spin/{table.row.pk}",
                *(f"rounds/roundrow/{each}" for each in rounds),
            ]
            texts = [staff.get(f"/admin/{page}/", follow=True).text.partition('class="page"')[2] for page in pages]
            assert all(texts)
            for player, round_id in zip(players, rounds, strict=True):
                texts += [json.dumps(player.get(f"rounds/{round_id}{part}").body) for part in ("", "/events")]
            spin, running = (
                Spin.objects.filter(table=slug).values().get(),
                SpinClock.objects.filter(spin__table=slug).values().get(),
            )
            bets = OpenRound.objects.filter(game=slug).order_by("id").values_list("due_at", "expires_at", "due_tick")
            times = [spin["ends_at"], spin["due_at"], running["tick_at"], *(due_at for due_at, _, _ in bets)]
            stored = [time - launched_at for time in times], [bet[1:] for bet in bets], running["outcome"]
            views.append((stored, [_without_names(text, slug) for text in (json.dumps(shown), *texts)]))
        seen.append(views)
    assert seen[0] == seen[1]


def _without_names(text, slug):
    """Blank out what differs between any two spins: ids, hashes, tokens and absolute times."""
    text = re.sub(
        r"\d{4}-\d\d-\d\d[T ][\d:.]+|value=\"[^\"]{20,}\"|[0-9a-f]{8}[0-9a-f-]*|table_seq\D+\d+|/\d+/", "", text
    )
    return text.replace(slug, "")


@pytest.mark.parametrize("seconds", [1.2, 3600])
def test_after_an_outage_the_flight_goes_on_from_the_furthest_tick_drawn_after_a_warning(player, seconds):
    table, round_id = in_flight(player, 20)
    assert table.shown["clock"]["drawable_through"] == 26
    assert (stalled(table.now - timedelta(seconds=10)), stalled(table.now + timedelta(seconds=1))) == ([], ["crash"])
    assert (table.stop_for(seconds)["outcome"]["tick"], table.clock.tick_at) == (26, table.now + timedelta(seconds=5))
    spin_clocks.advance_clocks(now=table.now + timedelta(seconds=5.05))
    assert cash_out(player, round_id)["actions"] == [{"type": "cash_out", "tick": 26}]
    spin_clocks.advance_clocks(now=table.now + timedelta(seconds=5.15))
    assert table.clock.tick == 27


def test_a_short_delay_is_caught_up_with_and_an_end_within_the_drawn_ticks_is_not_put_off(player):
    table, _ = in_flight(player, 120)
    assert (table.stop_for(1)["outcome"]["tick"], table.clock.tick_at) == (130, table.now)
    table.count_to(137)
    assert table.stop_for(60)["outcome"] == {"tick": 141, "at100": 231, "crash100": 231}


def test_a_flight_that_starts_late_or_was_dated_by_a_fast_clock_gives_its_warning(player):
    table = CrashTable()
    table.bet(player), table.turn(3600)
    assert (table.clock.tick, table.clock.tick_at) == (0, table.now + timedelta(seconds=5))
    spin_clocks.advance_clocks(now=(put_right := clock.now()))
    assert table.clock.tick_at == put_right + timedelta(seconds=5)


@pytest.mark.parametrize(("tick", "left100"), [(None, 100), (1, 100), (116, 200), (141, None)])
def test_retiring_seeds_ends_cash_outs_pays_the_stored_tick_and_lets_targets_run(tick, left100):
    table, (by_hand, low, high) = CrashTable(), [new_player() for _ in range(3)]
    rounds = {
        each.id: table.bet(each, target100=target)["id"] for each, target in ((by_hand, None), (low, 231), (high, 232))
    }
    if tick:
        table.launch(), table.count_to(tick)
    command("seeds", "retire"), table.turn()
    if tick != 141:
        table.stop_for(10), table.count_to(130)
    assert cash_out(high, rounds[high.id]).refusal == (409, "wrong_state")
    table.turn()
    if tick != 141:
        table.land()
    outcomes = [each.get(f"rounds/{rounds[each.id]}").body for each in (by_hand, low, high)]
    assert [each["outcome"]["cashed_out100"] for each in outcomes] == [left100, 231, None]
    assert (outcomes[0]["finished_by"], is_in_order()) == (left100 and "support", True)


def test_a_flight_with_no_bet_stores_only_the_announced_ticks_and_its_end():
    table, stored = CrashTable(), []
    table.launch()
    while not table.clock.is_over:
        table.now += timedelta(milliseconds=100)
        spin_clocks.advance_clocks(now=table.now), stored.append(table.clock.tick)
    assert (sorted(set(stored)), len(stored)) == ([*range(0, 141, 8), 141], 141)


def test_it_is_not_played_alone_and_says_so(player):
    assert [player.get(f"games/{slug}")["live_only"] for slug in ("crash", "money-wheel")] == [True, False]
    refused = player.bet(100, "crash")
    assert (refused.refusal, "only at its live table" in refused["errors"]["table_spin"][0]) == ((400, "invalid"), True)


def test_it_keeps_to_a_brands_currencies_stakes_free_rounds_and_a_players_limits():
    operator = Operator.of(games=[{"slug": "crash", "stake": {"SC": {"min": 100, "max": 500}}}])
    table, sweeps, free, limited = CrashTable(), operator.player("SC"), operator.player("GC"), operator.player("GC")
    limited.put("limits/stake/day", {"amount": 100})
    assert (table.bet(sweeps, 600).refusal[1], table.bet(limited).refusal[1]) == ("invalid_stake", "limit_reached")
    grant = operator.grant(free.id, game="crash", currency="GC")["id"]
    rounds = table.bet(sweeps, 500)["id"], table.bet(free, None, free_rounds=grant)["id"]
    table.launch(), table.fly_to(116)
    cash_out(sweeps, rounds[0]), cash_out(free, rounds[1]), table.land()
    assert (operator.balances(sweeps.id), free.balance) == ({"GC": 0, "SC": 10_500}, 10_200)
    assert (Transfer.objects.filter(kind=Kind.FREE_PAYOUT).count(), is_in_order()) == (1, True)


def test_a_player_who_takes_a_break_in_mid_flight_can_still_cash_out(player):
    _, round_id = in_flight(player)
    assert player.post("self-exclusion", {"days": 1}).status < 300
    assert cash_out(player, round_id).status == 200


def test_staff_read_its_rounds_and_the_monitor_counts_one_bet_of_each_flight(player):
    table, other, staff = CrashTable(), new_player(), signed_in("operator")
    round_id = table.bet(player, target100=222)["id"]
    table.bet(other), table.launch(), table.fly_to(10), cash_out(player, round_id), table.land(), audit_what_is_new()
    assert "Cashed out on tick 10" in staff.get(f"/admin/rounds/roundrow/{round_id}/", follow=True).text
    page = staff.get("/admin/tables/table/crash/", follow=True).text
    assert ("crashed at ×2.31" in page, "above ×2.00, up to ×5.00" in page) == (True, True)
    assert "spinning_seconds" not in page
    found = assess(Watch.objects.get())
    assert [(each.bet, each.rounds, each.observed) for each in found.returns if each.rounds] == [("500", 1, 1.06)]


def test_a_bet_that_is_held_up_until_after_the_crash_still_leaves_where_seeds_were_retired(player):
    table = CrashTable()
    round_id = table.bet(player)["id"]
    table.launch(), table.count_to(116), command("seeds", "retire")
    OpenRound.objects.update(due_at=table.now + timedelta(seconds=60))
    table.stop_for(10), table.land()
    assert (player.get(f"rounds/{round_id}")["outcome"], stalled(table.now + timedelta(seconds=2))) == (None, [])
    table.turn(60)
    assert player.get(f"rounds/{round_id}")["outcome"] == {"cashed_out100": 200, "payout": 400}
    assert not SpinClock.objects.filter(spin__number=1).exists()


def test_a_bet_that_joined_its_flight_under_a_fast_clock_is_paid_its_target(player):
    table = CrashTable()
    round_id = table.bet(player, target100=150)["id"]
    table.turn(3600)
    table.now = clock.now()
    recover_play(table.now), spin_clocks.advance_clocks(now=table.now), table.fly_to(80)
    assert player.get(f"rounds/{round_id}")["outcome"] == {"cashed_out100": 150, "payout": 300}
