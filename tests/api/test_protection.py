from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

import psycopg
import pytest

from casino.core import clock
from casino.core.refusals import LimitReached
from casino.players import limits
from games.rounds.models import RoundRow
from ledger import operations as ledger
from tests.support.api import Caller
from tests.support.play import at_once, bet_at, play_all, play_rounds, publish_bingo, vector_player
from tests.support.slots import Bonus


def test_a_stake_limit_counts_earlier_play_and_stops_exactly_at_its_amount(player):
    play_rounds(player, 2)
    limit = {"kind": "stake", "period": "day", "amount": 250, "used": 200, "pending": None, "currency": "COIN"}
    assert player.put("limits/stake/day", {"amount": 250}).body == limit
    refused, first = player.bet(60, key="k"), player.everything("wallet/entries")[-2]
    assert (refused.refusal, refused["limit"]) == ((403, "limit_reached"), limit)
    assert datetime.fromisoformat(refused["resets_at"]) == datetime.fromisoformat(first["created_at"]) + timedelta(
        days=1
    )
    assert player.bet(50, key="k").status == player.bet(50, key="k").status == 202
    assert player.get("limits")["results"] == [limit | {"used": 250}]


def test_a_loss_limit_counts_wins_and_takes_the_bet_as_lost(casino):
    player = vector_player()
    play_rounds(player, 3)
    lost = 10_000 - player.balance
    assert (
        player.put("limits/loss/week", {"amount": lost + 100})["used"]
        == lost
        == 300 - player.get("me")["session"]["won"]
        < 300
    )
    assert (player.bet(110).refusal, player.bet(100).status) == ((403, "limit_reached"), 202)


def test_a_limit_on_minutes_refuses_only_a_new_minute(player):
    start = clock.now().replace(second=0) + timedelta(minutes=1)
    player.put("limits/minutes/day", {"amount": 2})
    for seconds in (0, 30, 60, 119):
        bet_at(player, start.replace(microsecond=0) + timedelta(seconds=seconds), 10)
    with pytest.raises(LimitReached, match="2 minutes"):
        bet_at(player, start + timedelta(seconds=120), 10)


@pytest.mark.parametrize(("period", "days"), [("day", 1), ("week", 7), ("month", 30)])
def test_play_leaves_a_rolling_window_when_the_refusal_said_it_would(player, period, days):
    start = clock.now()
    player.put(f"limits/stake/{period}", {"amount": 300})
    for hours in range(3):
        bet_at(player, start + timedelta(hours=hours))
    with pytest.raises(LimitReached) as refused:
        bet_at(player, start + timedelta(hours=3), 200)
    resets_at = refused.value.facts["resets_at"]
    assert resets_at == start + timedelta(days=days, hours=1)
    with pytest.raises(LimitReached):
        bet_at(player, resets_at - timedelta(microseconds=1), 200)
    bet_at(player, resets_at, 200)


@pytest.mark.parametrize("looser", [500, None])
def test_loosening_waits_a_day_and_tightening_cancels_it(player, looser):
    player.put("limits/stake/month", {"amount": 50})
    asked = player.put("limits/stake/month", {"amount": looser})
    assert (asked["amount"], asked["pending"]["amount"]) == (50, looser)
    assert player.put("limits/stake/month", {"amount": looser})["pending"] == asked["pending"]
    effective_at = datetime.fromisoformat(asked["pending"]["effective_at"])
    assert timedelta(hours=23, minutes=59) < effective_at - clock.now() <= timedelta(hours=24)
    with pytest.raises(LimitReached):
        bet_at(player, effective_at - timedelta(seconds=1))
    assert [each.amount for each in limits.limits_of(UUID(player.id), effective_at)] == [looser] * bool(looser)

    assert player.put("limits/stake/month", {"amount": 40})["pending"] is None
    with pytest.raises(LimitReached):
        bet_at(player, effective_at)


def refusal_at(player, moment, stake):
    with pytest.raises(LimitReached) as refused:
        bet_at(player, moment, stake)
    return refused.value.facts


@pytest.mark.parametrize("looser", [500, None])
def test_a_refusal_counts_on_a_pending_raise_which_then_takes_effect(player, looser):
    player.put("limits/stake/week", {"amount": 100}), play_rounds(player, 1)
    raised_at = datetime.fromisoformat(player.put("limits/stake/week", {"amount": looser})["pending"]["effective_at"])
    assert refusal_at(player, raised_at - timedelta(microseconds=1), 400)["resets_at"] == raised_at
    bet_at(player, raised_at, 400)


def test_a_raise_that_is_too_small_leaves_the_wait_for_the_window(player):
    start = clock.now()
    (
        player.put("limits/stake/week", {"amount": 100}),
        bet_at(player, start),
        player.put("limits/stake/week", {"amount": 150}),
    )
    assert refusal_at(player, start, 150)["resets_at"] == start + timedelta(days=7)
    assert "resets_at" not in refusal_at(player, start, 160)
    bet_at(player, start + timedelta(days=7), 150)


def test_a_stake_that_can_never_fit_is_told_the_room_left_and_no_time(player):
    player.put("limits/stake/day", {"amount": 132}), player.put("limits/stake/week", {"amount": 140})
    play_rounds(player, 1)
    refused = player.bet(200)
    assert ("resets_at" in refused.body, refused["room"]) == (False, 32)
    assert refused["detail"].endswith("You can still stake up to 32.")


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("stake/year", {"amount": 1}, 404),
        ("wins/day", {"amount": 1}, 404),
        *(("stake/day", body, 400) for body in ({}, {"amount": -1}, {"amount": "1"}, {"amount": 1.5})),
        ("stake/day", {"amount": None}, 200),
    ],
)
def test_only_a_whole_amount_of_a_known_limit_is_set(player, path, body, status):
    assert (player.put(f"limits/{path}", body).status, player.get("limits")["results"]) == (status, [])


def race_to_the_limit(player):
    for number in range(10):
        publish_bingo(slug=f"hall-{number}")
    player.put("limits/stake/day", {"amount": 300})
    return at_once(*(partial(player.bet, 100, f"hall-{number}") for number in range(10)))


def test_racing_bets_stop_exactly_at_a_limit(room_for_races, player):
    assert sorted(answer.status for answer in race_to_the_limit(player)) == [202] * 3 + [403] * 7
    assert player.balance == 9700


def test_checked_before_the_lock_they_pass_it(room_for_races, player, monkeypatch):
    require_room, before = limits.require_room, ledger.lock([UUID(player.id)])
    monkeypatch.setattr(limits, "require_room", lambda in_force, _, *bet: require_room(in_force, before, *bet))
    race_to_the_limit(player)
    assert RoundRow.objects.count() > 3


def test_self_exclusion_stops_bets_and_daily_coins_but_not_an_open_bonus(casino):
    bonus = Bonus()
    player = bonus.player
    until = player.post("self-exclusion", {"days": 30})["until"]
    assert (player.get("me")["status"], player.get("me")["excluded_until"]) == ("self_excluded", until)
    assert player.bet().refusal == player.post("wallet/daily-bonus").refusal == (403, "self_excluded")
    bonus.pick(2), bonus.spins(100), play_all()
    bonus.assert_paid_once(2)
    bet_at(player, datetime.fromisoformat(until))


def test_nobody_can_shorten_a_self_exclusion(player, postgres):
    until = player.post("self-exclusion", {"days": 30})["until"]
    assert (
        player.post("self-exclusion", {"days": 1})["until"]
        == until
        < player.post("self-exclusion", {"days": 31})["until"]
    )
    assert {player.post("self-exclusion", {"days": days}).status for days in (0, 1826, "1")} == {400}
    with psycopg.connect(postgres.url("casino_owner"), autocommit=True) as owner:
        for shorter in ("NULL", "now()"):
            with pytest.raises(psycopg.Error, match="cannot be shortened"):
                owner.execute(f"UPDATE players_player SET excluded_until = {shorter}")


def test_me_has_the_sessions_net_result(player):
    play_rounds(player, 3)
    assert player.get("me")["session"]["net"] == player.balance - 10_000


def test_changing_the_password_ends_the_other_sessions(player):
    account = {"username": player.get("me")["username"], "password": "a long password"}
    other, change = Caller(Caller().post("sessions", account)["token"]), {"new_password": "another password"}
    assert player.put("me/password", change | {"password": "wrong"}).refusal == (400, "invalid")
    assert other.get("me").status == 200
    assert player.put("me/password", change | {"password": account["password"]}).status == 204
    assert (player.get("me").status, other.get("me").status, Caller().post("sessions", account).status) == (
        200,
        401,
        401,
    )
    assert Caller().post("sessions", account | {"password": "another password"}).status == 201
