import hashlib
import json

import pytest

from casino.core import clock
from games.rules.operations import set_enabled
from tests.support.api import Caller, new_player
from tests.support.play import play_all, play_rounds, publish_bingo, vector_player
from tests.support.vectors import vector

BINGO = vector("bingo")


def test_a_bet_is_pending_until_a_worker_plays_it(player):
    seeds = player.get("seeds")
    placed = player.bet(100)
    assert (placed.status, placed.headers["Location"]) == (202, f"/api/v1/rounds/{placed['id']}")
    assert placed.body == {
        **dict.fromkeys(["bets", "selection", "table_spin", "payout", "next", "outcome", "settled_at", "finished_by"]),
        "id": placed["id"],
        "currency": "COIN",
        "free_rounds": None,
        "jackpots": [],
        "actions": [],
        "game": "bingo",
        "rules_version": 1,
        "rules_hash": BINGO["rules_hash"],
        "seq": 1,
        "status": "pending",
        "stake": 100,
        "first_stake": 100,
        "balance": 9900,
        "created_at": placed["created_at"],
        "fairness": {"server_seed_hash": seeds["server_seed_hash"], "client_seed": seeds["client_seed"]}
        | {"nonce": 0, "server_seed": None},
    }
    assert player.get("wallet").body == {"balance": 9900, "in_play": 100, "currency": "COIN"}
    assert player.get("me")["open_rounds"] == [placed.body]
    play_all()
    assert player.get(placed.headers["Location"])["status"] == "settled"
    assert player.get("wallet")["in_play"] == 0


def test_rounds_are_drawn_and_paid_as_the_vectors_say(casino):
    player = vector_player()
    rounds = [player.get(f"rounds/{round_id}").body for round_id in play_rounds(player, 5)]
    for case in BINGO["rounds"][:3]:
        assert rounds[case["nonce"]]["outcome"] == case["outcome"]
        assert rounds[case["nonce"]]["payout"] == case["outcome"]["payout"]
    won = sum(round_["payout"] for round_ in rounds)
    assert player.balance == 10_000 - 500 + won
    assert sum(entry["amount"] for entry in player.everything("wallet/entries?limit=2")) == player.balance
    session = player.get("me")["session"]
    assert (session["staked"], session["won"]) == (500, won)


def test_a_player_can_recompute_the_chain_of_events(player):
    player.post("seeds/rotate", {"client_seed": 'são "joão" 🎲'})
    [round_id] = play_rounds(player, 1)
    events, previous = player.everything(f"rounds/{round_id}/events?limit=3"), ""
    for event in events:
        claimed = event.pop("hash")
        content = json.dumps(
            event | {"round": round_id, "previous": previous}, sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        previous = hashlib.sha256(content.encode()).hexdigest()
        assert claimed == previous
    # Stored rounds are read by these names for ever.
    opened = (
        "beacon bet client_seed currency external free_rounds game nonce player rules_hash rules_version "
        "server_seed_hash stake table_seq table_spin"
    )
    assert [(event["type"], event["version"], event["actor"], " ".join(event["data"])) for event in events] == [
        ("RoundOpened", 5, "player", opened),
        ("CardDealt", 1, "worker", "card cursor"),
        ("BallsCalled", 1, "worker", "balls cursor line_cells pay100 payout"),
        ("RoundSettled", 1, "worker", "payout"),
    ]


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        *(({"stake": stake}, (400, "invalid")) for stake in (10.5, 10.0, "10", True, None, [10], 2**53, -(2**53))),
        *(({"stake": stake}, (400, "invalid_stake")) for stake in (0, -10, 5, 15, 10_010, 2**53 - 1)),
        ({"stake": 10, "bets": {"1": 10}}, (400, "invalid")),
        ({"stake": 10, "rules_verison": 1}, (400, "invalid")),
        ({"stake": 10, "game": "a\0"}, (400, "invalid")),
        ({"stake": 10, "selection": {"\ud800": 1}}, (400, "invalid")),
        ({"stake": 10, "game": "poker"}, (404, "not_found")),
        ({"stake": 10, "rules_version": 2}, (409, "rules_changed")),
        ({"stake": 10, "server_seed_hash": "0" * 64}, (409, "seeds_changed")),
        ({"stake": 10, "server_seed_hash": "0"}, (400, "invalid")),
    ],
    ids=ascii,
)
def test_a_refused_bet_uses_no_coin_nonce_or_key(player, body, refusal):
    assert player.post("rounds", {"game": "bingo", **body}, key="mine").refusal == refusal
    placed = player.bet(10, key="mine")
    assert (placed["balance"], placed["fairness"]["nonce"]) == (9990, 0)


def test_a_bet_that_names_its_seeds_is_taken_until_they_change_and_its_repeat_afterwards_too(player):
    named = {"server_seed_hash": player.get("seeds")["server_seed_hash"]}
    first = player.bet(key="first", **named)
    assert first["fairness"]["server_seed_hash"] == named["server_seed_hash"]
    play_all()
    player.post("seeds/rotate")
    assert player.bet(key="first", **named)["id"] == first["id"]
    assert player.bet(key="second", **named).refusal == (409, "seeds_changed")


def test_an_invalid_field_is_named(player):
    assert player.bet("10")["errors"] == {"stake": ['Must be a whole number, not "10".']}


def test_the_nonce_is_shared_by_games_and_each_has_one_open_round(player):
    publish_bingo(slug="other")
    first = player.bet(9000)
    second = player.bet(10)
    assert (second.refusal, second["round"]) == ((409, "round_open"), first["id"])
    assert player.bet(1010, "other").refusal == (409, "insufficient_funds")
    assert player.bet(1000, "other")["fairness"]["nonce"] == 1


def test_a_repeat_answers_with_the_round_as_it_stands_before_any_other_check(player):
    first = player.bet(10_000, key="once", rules_version=1)
    play_all()
    publish_bingo(name="Changed")
    set_enabled(slug="bingo", enabled=False, staff="tests", reason="test", now=clock.now())
    again = player.post("rounds/", {"rules_version": 1, "stake": 10_000, "game": "bingo"}, key="once")
    assert (again.status, again["id"], again["status"]) == (201, first["id"], "settled")
    assert player.bet(10, key="once").refusal == (422, "idempotency_key_reused")
    assert player.bet(10, "poker", key="once").refusal == (422, "idempotency_key_reused")
    assert player.bet(10).refusal == (409, "game_disabled")
    assert player.get("seeds")["nonce"] == 1


def test_keys_belong_to_the_player_not_the_token(player, operator):
    other_session = Caller(operator.post(f"operator/players/{player.id}/sessions")["token"])
    first = player.bet(key="shared")
    assert other_session.bet(key="shared")["id"] == first["id"]
    assert new_player().bet(key="shared")["id"] != first["id"]


def test_a_key_is_required_and_limited(player):
    assert player.send("POST", "rounds", {"game": "bingo", "stake": 10}).refusal == (400, "idempotency_key_required")
    assert player.bet(key="k" * 256).refusal == (400, "invalid")
    assert player.bet(key="k" * 255).status == 202


def test_rounds_are_listed_newest_first_and_filtered(player):
    publish_bingo(slug="other")
    settled = play_rounds(player, 5)
    pending = player.bet(game="other", key="clé".encode().decode("latin-1"))["id"]

    def found(query):
        return [round_["id"] for round_ in player.everything(f"rounds?limit=2&{query}")]

    assert found("") == [pending, *reversed(settled)]
    assert found("open=true") == found("game=other") == found("key=cl%C3%A9") == [pending]
    assert found("open=false") == found("game=bingo") == settled[::-1]
    assert found("key=unused") == []


def test_another_players_round_is_not_found(player):
    round_id, stranger = player.bet()["id"], new_player()
    assert stranger.get(f"rounds/{round_id}").refusal == (404, "not_found")
    assert stranger.get(f"rounds/{round_id}/events").refusal == (404, "not_found")
    assert stranger.get("rounds")["results"] == []
