from datetime import timedelta

import pytest

from casino.core import clock
from games.rules.models import Calculation
from tests.support.audit import findings
from tests.support.brands import Operator, apply_brand
from tests.support.play import command, play_all, vector_player
from tests.support.plugins import engine_changed, raising
from tests.support.reels import machine
from tests.support.slots import publish_rules
from tests.support.vectors import vector

BUY = {"game": "jade-paths", "stake": 1250, "selection": {"buy": True}}


@pytest.mark.parametrize(("name", "case"), [("lines", 5), ("cascade", 0)], ids=["bought", "won"])
def test_free_spins_are_played_a_few_at_a_time_finished_on_expiry_and_paid_once(casino, name, case):
    expected = vector(f"reels-{name}")["rounds"][case]
    game, player = publish_rules(machine(name)).game_id, vector_player()
    bet = {key: expected[key] for key in ("stake", "selection") if key in expected}
    path = f"rounds/{player.post('rounds', {'game': game, **bet})['id']}"
    play_all()
    waiting = player.get(path)
    assert (waiting["status"], waiting["outcome"]["free_spins"]) == ("awaiting_spins", [])
    assert waiting["next"]["spins_left"] == (8 if "selection" in bet else 2)
    assert player.post(f"{path}/pick", {"choice": 0}).refusal == (409, "wrong_state")
    for _ in range(2):
        player.post(f"{path}/spins", {"through": 1}), play_all()
    assert player.get(path)["outcome"]["free_spins"] == expected["outcome"]["free_spins"][:1]
    assert player.balance == 10_000 - bet["stake"]
    play_all(clock.now() + timedelta(days=8))
    assert player.get(path)["outcome"] == expected["outcome"]
    assert (player.balance, findings()) == (10_000 - bet["stake"] + expected["outcome"]["payout"], set())


def test_a_purchase_must_cost_a_whole_stake_times_its_price(player):
    assert player.post("rounds", BUY | {"stake": 1275}).refusal == (400, "invalid_stake")
    assert player.post("rounds", BUY | {"game": "hanabi"}).refusal == (400, "invalid")
    assert player.post("rounds", BUY | {"selection": {"buy": 1}}).refusal == (400, "invalid")
    assert player.post("rounds", BUY | {"selection": {"buy": False}, "stake": 25}).status == 202


def test_a_brand_can_switch_buying_off(casino, player):
    acme = Operator.of()
    theirs = acme.player("GC")
    granted = acme.grant(theirs.id, **BUY)["id"]
    apply_brand(bonus_buy=False)
    assert (theirs.get("me")["bonus_buy"], player.get("me")["bonus_buy"]) == (False, True)
    refused = (
        theirs.post("rounds", BUY),
        theirs.post("rounds", {"game": "jade-paths", "free_rounds": granted}),
        acme.grant(theirs.id, **BUY),
    )
    assert [each.refusal for each in refused] == [(409, "game_disabled")] * 3
    assert (theirs.bet(25, "jade-paths").status, player.post("rounds", BUY).status) == (202, 202)


def test_no_request_prices_a_game(player, client):
    with engine_changed("reels", sheet=raising, most_paid=raising):
        assert player.get("games/gem-quarry")["returns"][0]["rtp_percent"] == pytest.approx(96, abs=0.02)
        assert "Cascades" in client.get("/rules/gem-quarry/").text
        assert player.bet(20, "gem-quarry").status == 202


def test_setup_prices_what_has_no_price_from_todays_engine(anyone):
    before = dict(Calculation.objects.values_list("key", "answer"))
    hanabi, bingo = (anyone.get(f"games/{slug}")["rules_hash"] for slug in ("hanabi", "bingo"))
    Calculation.objects.filter(key=hanabi).update(answer=before[bingo], code_hash="an older engine's")
    Calculation.objects.filter(key=bingo).delete()
    command("setup")
    assert dict(Calculation.objects.values_list("key", "answer")) == before
