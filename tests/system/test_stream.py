"""`GET stream`, through the real server. Rounds are played in this process, so that each step is the test's own."""

import time
from unittest.mock import patch
from uuid import UUID, uuid4

import pytest

from casino.api.realtime.streams import HEARTBEAT_SECONDS, MOST_PER_TOKEN
from casino.core import clock, redis
from casino.core.ids import first_id
from games.rounds.stream_updates import Cursor
from tests.support.api import new_player
from tests.support.brands import Operator
from tests.support.play import play_all, play_rounds, vector_player
from tests.support.processes import eventually
from tests.support.slots import Bonus
from tests.support.streams import ENDED, Events
from tests.support.tables import GAME, LiveTable


def balance(coins):
    return "balance", {"balance": coins, "currency": "COIN"}


def test_a_player_hears_of_each_change_to_their_own_rounds_and_balance(server, operator):
    player, other = vector_player(), new_player()
    play_rounds(player, 2)
    events = Events(server, player.token)
    assert events.response.headers["Content-Type"] == "text/event-stream"
    assert events.next() == balance(before := player.balance)
    play_rounds(other, 1)
    placed = player.bet()
    assert [events.next(), events.next()] == [("round", placed.body), balance(before - 100)]
    play_all()
    assert [events.next(), events.next()] == [
        ("round", player.get(f"rounds/{placed['id']}").body),
        balance(before + 50),
    ]
    player.post("wallet/daily-bonus")
    assert events.next() == balance(before + 2550)
    operator.post(f"operator/players/{player.id}/credits", {"amount": 7, "reason": "gift"})
    assert events.next() == balance(before + 2557)


def test_the_balance_is_that_of_the_sessions_currency(server):
    acme = Operator.of()
    player = acme.player("SC", 500)
    events = Events(server, player.token)
    assert events.next() == ("balance", {"balance": 500, "currency": "SC"})
    acme.credit(player.id, 9, "GC"), acme.credit(player.id, 1, "SC", "debits")
    assert events.next() == ("balance", {"balance": 499, "currency": "SC"})


def test_a_player_hears_of_free_rounds_as_they_are_granted_played_and_withdrawn(server):
    acme = Operator.of()
    player = acme.player("SC", 500)
    events = Events(server, player.token)
    events.until("balance")
    acme.grant(player.id, currency="GC")
    grant_id = acme.grant(player.id, currency="SC")["id"]
    assert events.next() == ("free_rounds", {"free_rounds": [{"id": grant_id, "game": "bingo", "left": 3}]})
    player.bet(free_rounds=grant_id)
    assert events.until("free_rounds")["free_rounds"][0]["left"] == 2
    acme.send("DELETE", f"operator/players/{player.id}/free-rounds/{grant_id}")
    assert events.until("free_rounds") == {"free_rounds": []}


def test_it_begins_with_the_open_rounds_and_follows_them_to_their_end(server):
    bonus = Bonus()
    events, path = Events(server, bonus.player.token), f"rounds/{bonus.id}"
    assert [events.next(), events.next()] == [balance(bonus.player.balance), ("round", bonus.player.get(path).body)]
    for step, body, status in (("pick", {"choice": 0}, "awaiting_spins"), ("spins", {"through": 999}, "settled")):
        bonus.player.post(f"{path}/{step}", body), play_all()
        assert events.until("round", status=status) == bonus.player.get(path).body


def test_a_table_needs_no_token_and_its_bettor_hears_of_the_payout(server, player):
    table = LiveTable("1", betting=600)
    public, own = Events(server, table=GAME), Events(server, player.token, GAME)
    kind, first = public.next()
    assert (kind, first | {"server_time": None}) == ("table", table.shown | {"server_time": None})
    round_id = table.bet(player)["id"]
    for phase in ("spinning", "settled"):
        table.run_to(phase)
        assert public.until("table", phase=phase)["outcome"] == table.shown["outcome"]
    assert own.until("round", id=round_id, status="settled")["payout"] == player.get(f"rounds/{round_id}")["payout"]
    assert own.until("balance")["balance"] == player.balance


def test_it_ends_when_its_session_does(server, player):
    assert (events := Events(server, player.token)).next() == balance(10_000)
    player.send("DELETE", "sessions/current")
    assert events.next() == ENDED


def test_a_bad_request_is_refused_in_the_usual_way(server):
    LiveTable()
    assert Events(server).refusal == Events(server, "ps_nobody", GAME).refusal == (401, "unauthenticated")
    assert Events(server, table="bingo").refusal == (404, "not_found")
    assert Events(server, table="a%00b").refusal == (400, "invalid")


def test_streams_are_bounded_for_a_token_and_closing_one_makes_room(server, player):
    first, *_rest = (Events(server, player.token) for _ in range(MOST_PER_TOKEN))
    assert Events(server, player.token).refusal == (429, "rate_limited")
    assert Events(server, new_player().token).response.status == 200
    first.close()
    eventually(lambda: Events(server, player.token).response.status == 200, seconds=10)


def test_a_process_hears_only_what_it_waits_for(server, player):
    def channels():
        return [name for name in redis.client().pubsub_channels() if player.id.replace("-", "").encode() in name]

    (events := Events(server, player.token)).next()
    eventually(lambda: len(channels()) == 2, seconds=10)  # a process's first stream begins before it has connected
    events.close()
    eventually(lambda: not channels(), seconds=10)


def test_what_changed_while_redis_was_cut_off_is_sent(server, player):
    (events := Events(server, player.token)).next()
    with patch("casino.core.notifications._publish"):
        [round_id] = play_rounds(player, 1)
    redis.client().client_kill_filter(_type="pubsub")
    assert events.until("round", id=round_id)["status"] == "settled"


@pytest.mark.slow
def test_streams_are_bounded_for_an_address_have_a_heartbeat_and_end_with_the_server(processes, player):
    url = processes.web(CASINO_RATE_LIMITS="on", CASINO_STREAMS_PER_ADDRESS="2")
    events, _second, third = (Events(url, each.token) for each in (player, new_player(), new_player()))
    assert (events.next(), third.refusal) == (balance(10_000), (429, "rate_limited"))
    started = time.monotonic()
    assert events.next(2 * HEARTBEAT_SECONDS) == ("comment", "heartbeat")
    assert time.monotonic() - started > HEARTBEAT_SECONDS / 2
    (web := processes.last).terminate()
    assert (events.next(), web.wait(20), web.output) == (ENDED, 0, "")


def test_a_stream_whose_player_a_restore_has_lost_ends_and_spoils_no_other(player):
    from casino.api.realtime import streams

    def cursor_of(player_id):
        return Cursor(player_id, player_id, newest=first_id(clock.now()))

    asked = [("ps_lost", cursor_of(uuid4())), (player.token, cursor_of(UUID(player.id)))]
    lost, kept = streams._read_changes(asked, clock.now())
    assert (lost, kept.balance) == (None, 10_000)
