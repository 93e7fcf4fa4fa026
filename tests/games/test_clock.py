"""A wrong clock does no lasting harm, and staff are told of it."""

import time
from concurrent.futures import wait
from datetime import timedelta
from uuid import UUID

import pytest

from benchmarks.harness.betting import place_bet
from casino.core import clock, incidents, sql
from casino.core.models import Incident
from casino.integrations.models import Endpoint
from casino.players import coins, limits
from games.rounds.bets import Bet
from games.rounds.clock_recovery import recover_play
from games.rounds.phase_cuts import cut_overlong_phases
from games.rounds.table_scheduler import advance_tables
from games.tables import relays
from games.tables.models import Spin, Table
from tests.support import beacons
from tests.support.audit import findings
from tests.support.play import bet_at, play_all
from tests.support.tables import LiveTable
from verification.clock_recovery import recover_background_work
from verification.incidents import record_incidents
from verification.models import FindingRow

FAST = timedelta(hours=3)
MINUTE = timedelta(minutes=1)

pytestmark = pytest.mark.usefixtures("casino")


def reported():
    record_incidents(clock.now())
    return " ".join(FindingRow.objects.filter(code="clock_wrong").values_list("detail", flat=True))


def true_now():
    return sql.run("SELECT clock_timestamp()")[0][0]


def test_a_hosts_fast_clock_dates_nothing_and_is_reported_once(player, monkeypatch):
    real_time = time.time
    monkeypatch.setattr(time, "time", lambda: real_time() + FAST.total_seconds())
    monkeypatch.setattr(clock, "_setting", clock._Setting(time.time() - clock.steady_seconds()))
    incidents._report_host.cache_clear()
    before = true_now()
    assert before - timedelta(seconds=1) <= clock.now() <= true_now() + timedelta(seconds=1)
    assert player.bet()["created_at"] < (before + MINUTE).isoformat()
    assert Incident.objects.count() == 1
    incidents.report_clocks()
    assert Incident.objects.count() == 1
    assert "was 180 minutes ahead of PostgreSQL's" in reported()


def test_a_jump_of_the_databases_clock_is_followed_and_reported(monkeypatch):
    monkeypatch.setattr(clock, "_setting", clock._Setting(clock._setting.offset_seconds + FAST.total_seconds(), True))
    assert abs(true_now() - clock.now()) < MINUTE
    incidents.report_clocks()
    assert "PostgreSQL's clock jumped back by 180 minutes" in reported()


def test_nothing_is_reported_or_moved_while_the_clock_is_right(player):
    table = LiveTable("hunt", betting=3000, picking=3000)
    table.bet(player), player.bet()
    ends_at = table.row.ends_at
    incidents.report_clocks(), recover_play(clock.now())
    recover_background_work(clock.now()), recover_background_work(clock.now())
    assert (table.row.ends_at, reported()) == (ends_at, "")


@pytest.mark.parametrize("phase", ["betting", "spinning", "picking", "settled"])
def test_a_table_that_stepped_under_a_fast_clock_turns_again_and_pays(player, phase):
    table = LiveTable("hunt")
    bet = table.bet(player)["id"]
    table.turn(FAST.total_seconds()), table.run_to("settled" if phase == "betting" else phase)
    if phase == "betting":
        table.end_phase()
    stuck_spin, table.now = table.row.number, clock.now()
    assert (table.row.phase, table.row.ends_at > table.now + FAST) == (phase, True)

    recover_play(table.now)
    for _ in range(5):
        table.turn(15)
    assert table.row.number > stuck_spin
    assert (player.get(f"rounds/{bet}")["status"], findings()) == ("settled", set())
    assert "A clock had run fast" in reported()


def test_a_table_with_a_beacon_commits_to_none_that_a_fast_clock_chose():
    def turn(now):
        while advance_tables(now=now) or relays._asked:
            wait(list(relays._asked.values()))
        return Spin.objects.filter(table=beacons.GAME).count()

    with beacons.Relay(secret=7, prompt=True) as relay:
        relay.serve()
        an_hour_ago = clock.now() - timedelta(hours=1)
        Table.objects.update(due_at=an_hour_ago)
        assert [turn(an_hour_ago + timedelta(seconds=seconds)) for seconds in (0, 20, 35)] == [1, 1, 1]
        assert turn(clock.now() + FAST) == 1
        assert "The time could not be confirmed" in Table.objects.get(pk=beacons.GAME).relay_error
        recover_play(clock.now())
        assert turn(clock.now() + timedelta(seconds=5)) == 2


def test_correcting_a_mistyped_timing_cuts_the_phase_short_and_pays_its_bets_in_time(player):
    table = LiveTable("hunt", picking=3000)
    bet = table.bet(player)["id"]
    table.run_to("picking"), Table.objects.update(picking_seconds=10)
    assert cut_overlong_phases(table.now) == {table.row.table_id}
    assert player.get(f"rounds/{bet}")["next"]["expires_at"] == table.shown["phase_ends_at"]
    table.turn(10)
    assert (player.get(f"rounds/{bet}")["status"], findings()) == ("settled", set())


def test_a_bet_that_was_dated_by_a_fast_clock_is_played(player):
    bet = Bet(player_id=UUID(player.id), game="bingo", bet={"stake": 100}, key="early")
    path = f"rounds/{place_bet(bet, clock.now() + FAST).summary.id}"
    play_all()
    assert player.get(path)["status"] == "pending"
    recover_play(clock.now()), play_all()
    assert (player.get(path)["status"], findings()) == ("settled", set())


def test_limits_go_on_counting_and_rolling_after_a_bet_under_a_fast_clock(player):
    start, player_id = clock.now(), UUID(player.id)
    limits.set_limit(player_id=player_id, kind="minutes", period="day", amount=4, now=start)
    limits.set_limit(player_id=player_id, kind="stake", period="day", amount=1000, now=start)

    def used(at):
        return [limit.used for limit in limits.limits_of(player_id, at)]

    bet_at(player, start + FAST)
    for minute in (1, 2, 3):
        bet_at(player, start + minute * MINUTE)
    assert used(start + 3 * MINUTE) == [4, 400]
    with pytest.raises(limits.LimitReached):
        bet_at(player, start + 4 * MINUTE)
    assert used(start + timedelta(days=1) + 2 * MINUTE) == [1, 100]
    assert used(start + timedelta(days=1) + 2 * FAST) == [0, 0]
    assert findings() == set()


def test_daily_coins_that_were_taken_years_ahead_do_not_hold_up_todays(player):
    coins.claim_daily_bonus(player_id=UUID(player.id), now=clock.now() + timedelta(days=3650))
    assert player.post("wallet/daily-bonus").status == 201


def test_backdating_a_transfer_is_not_taken_for_a_return_from_a_fast_clock(player, superuser):
    bet_at(player, clock.now())
    superuser("UPDATE ledger_transfer SET created_at = created_at - interval '3 hours' WHERE kind = 'stake'")
    assert "ledger_mismatch" in {code for code, _ in findings()}


def test_deliveries_that_a_fast_clock_put_off_are_due_once_it_is_put_back():
    now = clock.now()
    Endpoint.objects.create(id="default/webhook", brand_id="default", kind="webhook", secret=b"", due_at=now + FAST)
    recover_background_work(now + FAST), recover_background_work(now)
    assert Endpoint.objects.get().due_at == now
    assert "The clock has gone back" in reported()
