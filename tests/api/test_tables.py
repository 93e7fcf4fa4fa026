"""Live tables, as their players see them."""

import hashlib
import json
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db.backends.utils import CursorWrapper

from casino.api.realtime import table_cache
from casino.core import clock, redis, subscriptions
from casino.core.sql import Statement
from games.rules.operations import set_enabled
from games.sdk.stream import Stream
from games.tables.models import Spin
from games.tables.operations import set_open
from tests.support.api import Caller, new_player
from tests.support.asgi import run_on_event_loop
from tests.support.play import command, play_all
from tests.support.processes import eventually
from tests.support.slots import publish_rules
from tests.support.tables import EVERY_SPOT, FEATURES, GAME, LiveTable, outcome_of

pytestmark = pytest.mark.usefixtures("casino")

STAFF = {"staff": "tests", "reason": "", "now": clock.now()}


def all_that_shows(player, round_id):
    paths = [f"tables/{GAME}", f"tables/{GAME}/spins", f"tables/{GAME}/spins/1", "me", "rounds", "wallet/entries"]
    return json.dumps([player.get(path).body for path in (*paths, f"rounds/{round_id}/events")])


def test_a_spin_is_committed_shared_paid_and_revealed():
    players = [new_player() for _ in range(5)]
    table = LiveTable("flip")
    betting = table.shown
    assert (betting["spin"], betting["phase"], betting["rules_version"], betting["outcome"]) == (1, "betting", 1, None)
    committed = hashlib.sha256(table.seeds.server_seed.encode()).hexdigest()
    chain = {"first_spin": 1, "commitment": committed}
    not_yet = dict.fromkeys(["client_seed", "server_seed", "beacon"])
    assert betting["fairness"] == {"server_seed_hash": committed, "nonce": 1, "hash_chain": chain, **not_yet}

    bets = [table.bet(player, wait=None) for player in players]
    assert {(bet.status, bet["status"], bet["table_spin"], bet["outcome"]) for bet in bets} == {
        (201, "awaiting_table", 1, None)
    }
    play_all(clock.now() + timedelta(days=30))
    assert players[0].get(f"rounds/{bets[0]['id']}").body == bets[0].body

    spinning, expected = table.end_phase(), outcome_of(table.seeds, EVERY_SPOT)
    assert (spinning["phase"], spinning["fairness"]["server_seed"]) == ("spinning", None)
    assert spinning["outcome"] | {"payout": expected["payout"]} == expected
    assert players[0].get("wallet").body == {"balance": 9950, "in_play": 50, "currency": "COIN"}

    settled = table.end_phase()
    assert (settled["phase"], settled["fairness"]["server_seed"]) == ("settled", table.seeds.server_seed)
    for player, bet in zip(players, bets, strict=True):
        round_ = player.get(f"rounds/{bet['id']}")
        assert (round_["outcome"], round_["fairness"]) == (expected, settled["fairness"])
        assert (player.balance, player.get("seeds")["nonce"]) == (9950 + expected["payout"], 0)
    again = Caller().post("verify", {"game": GAME, "rules_version": 1, "bets": EVERY_SPOT, **settled["fairness"]})
    assert again["outcome"] == expected

    assert (table.end_phase()["spin"], table.shown["phase"]) == (2, "betting")
    assert [spin["fairness"] for spin in Caller().everything(f"tables/{GAME}/spins")] == [settled["fairness"]]
    assert command("audit")[0] == command("rebuild", "--check")[0] == 0


@pytest.mark.parametrize("bettors", [0, 1, 4])
def test_the_client_seed_is_the_chains_commitment_whoever_bets(bettors):
    table = LiveTable()
    for _ in range(bettors):
        table.bet(new_player())
    assert table.end_phase()["fairness"]["client_seed"] == table.shown["fairness"]["hash_chain"]["commitment"]


def test_neither_a_second_account_nor_an_early_choice_learns_a_prize():
    early, second_account, late, absent = players = [new_player() for _ in range(4)]
    table = LiveTable("hunt")
    rounds = {each.id: table.bet(each, {"1": 10} if each is second_account else EVERY_SPOT)["id"] for each in players}
    prizes = outcome_of(table.seeds, EVERY_SPOT)["bonus"]["prizes"]

    def pick(player, choice):
        return player.post(f"rounds/{rounds[player.id]}/pick", {"choice": choice}, wait=None)

    assert pick(early, 1).refusal == (409, "wrong_state")
    table.run_to("picking")
    asked = early.get(f"rounds/{rounds[early.id]}")
    assert (asked["status"], asked["next"]["seal"]) == ("awaiting_pick", Stream(table.seeds).seal(prizes))
    assert asked["next"]["expires_at"] <= table.shown["phase_ends_at"]
    chosen = pick(early, 1)
    assert (chosen.status, chosen["status"], chosen["next"]) == (200, "awaiting_table", None)
    assert pick(second_account, 0).refusal == (409, "wrong_state")
    table.turn(1), play_all(table.now + timedelta(days=30))
    for player in players:
        shown = all_that_shows(player, rounds[player.id])
        assert '"prizes": [' not in shown
        assert '"prizes": null' in shown
        assert table.seeds.server_seed not in shown
        assert player.get("wallet")["balance"] + player.get("wallet")["in_play"] == 10_000

    Spin.objects.update(ends_at=clock.now())  # the deadline passes with no worker there to notice
    assert pick(late, 1).refusal == (409, "already_chosen")
    table.turn(60)
    for player, choice, finisher in ((early, 1, None), (late, 0, "expiry"), (absent, 0, "expiry")):
        round_ = player.get(f"rounds/{rounds[player.id]}")
        assert (round_["outcome"], round_["finished_by"]) == (outcome_of(table.seeds, EVERY_SPOT, choice), finisher)
    assert table.shown["outcome"]["bonus"] == {"prizes": prizes, "stops": [], "choice": None, "prize": None}
    assert command("audit")[0] == command("rebuild", "--check")[0] == 0


def test_players_get_their_full_time_to_pick_after_an_outage(player):
    table = LiveTable("big")
    round_id = table.bet(player)["id"]
    table.end_phase()
    table.turn(3600)
    assert (table.row.phase, table.row.ends_at) == ("picking", table.now + timedelta(seconds=10))
    assert player.post(f"rounds/{round_id}/pick", {"choice": 2}).status == 200


def test_one_bet_a_spin_which_blocks_nothing_else(player):
    table = LiveTable()
    first = table.bet(player, key="k")
    assert (table.bet(player).refusal, table.bet(player)["round"]) == ((409, "round_open"), first["id"])
    assert table.bet(player, spin=2, key="k").refusal == (422, "idempotency_key_reused")
    assert [round_["id"] for round_ in player.get("me")["open_rounds"]] == [first["id"]]
    assert player.post("seeds/rotate").status == 200
    assert player.bet(None, GAME, bets={"1": 10}).status == 202
    table.end_phase()
    assert table.bet(player, key="k")["id"] == first["id"]


def test_a_bet_outside_betting_is_refused_and_changes_nothing(player):
    table = LiveTable()
    assert table.bet(player, spin=2).refusal == table.bet(player, spin=2**53 - 1).refusal == (409, "betting_closed")
    assert player.bet(table_spin=1).refusal == (400, "invalid")
    Spin.objects.update(ends_at=clock.now())
    assert table.bet(player).refusal == (409, "betting_closed")
    table.turn(60)
    assert table.bet(player).refusal == (409, "betting_closed")
    assert (player.balance, player.get("rounds")["results"]) == (10_000, [])


def test_a_spin_keeps_the_rules_that_it_was_committed_with(player):
    table = LiveTable()
    publish_rules(FEATURES | {"name": "Newer"})
    assert table.bet(player, rules_version=2).refusal == (409, "rules_changed")
    assert table.bet(player, server_seed_hash=table.shown["fairness"]["server_seed_hash"]).refusal == (
        409,
        "seeds_changed",
    )
    assert table.bet(player, rules_version=1)["rules_version"] == 1
    table.run_to("settled")
    assert table.end_phase()["rules_version"] == 2


@pytest.mark.parametrize("switch", [(set_open, "is_open"), (set_enabled, "enabled")], ids=["closed", "disabled"])
def test_a_stopped_table_finishes_its_spin_and_opens_no_other(player, switch):
    (operation, flag), table = switch, LiveTable()
    round_id = table.bet(player)["id"]
    assert table.shown["table_open"]
    operation(slug=GAME, **{flag: False}, **STAFF)
    assert not table.shown["table_open"]
    table.run_to("settled"), table.turn(3600)
    assert (table.shown["spin"], table.shown["table_open"]) == (1, False)
    assert player.get(f"rounds/{round_id}")["status"] == "settled"
    operation(slug=GAME, **{flag: True}, **STAFF)
    table.turn()
    assert (table.shown["spin"], table.shown["table_open"]) == (2, True)


@pytest.mark.parametrize("path", ["bingo", "nothing", "a%00b", "bingo/spins", "money-wheel", f"{GAME}/spins/{10**30}"])
def test_what_is_not_there_is_not_found(anyone, path):
    LiveTable()
    assert anyone.get(f"tables/{path}").refusal == (404, "not_found")


def test_a_thousand_polls_in_a_phase_make_one_query(anyone, monkeypatch):
    # A new connection to Redis, or a late answer from it, is rightly taken for a missed change.
    monkeypatch.setattr(redis, "TIMEOUT_SECONDS", 30), monkeypatch.setattr(subscriptions, "PONG_TIMEOUT_SECONDS", 30)
    table = LiveTable(betting=600)
    run_on_event_loop(table_cache.cache_of(GAME))
    eventually(lambda: subscriptions._subscriber.is_connected)
    run_on_event_loop(table_cache.cache_of(GAME))
    with (
        patch.object(CursorWrapper, "execute", autospec=True, side_effect=CursorWrapper.execute) as queries,
        patch.object(Statement, "__init__", side_effect=AssertionError),
    ):
        polls = [anyone.get(f"tables/{GAME}" + "/spins/1" * (number % 2)) for number in range(1000)]
    assert queries.call_count == 1
    assert {poll["phase"] for poll in polls} == {"betting"}
    assert polls[0]["server_time"] < polls[-1]["server_time"]
    assert table.end_phase()["phase"] == "spinning"


def test_without_notifications_a_poller_learns_of_the_next_phase_by_the_clock():
    table = LiveTable(betting=600)
    with patch.object(subscriptions.Subscription, "take", return_value=[]):
        cache = run_on_event_loop(table_cache.cache_of(GAME))
        ends_at = run_on_event_loop(cache.spin(table.now)).ends_at
        assert table.end_phase()["phase"] == "betting"
        assert run_on_event_loop(cache.spin(ends_at + timedelta(seconds=1))).phase == "spinning"
