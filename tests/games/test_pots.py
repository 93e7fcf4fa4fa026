"""The bingo hall at its table: dealing, pots, calls, payment, and checking it all afterwards."""

import json
from datetime import timedelta

import pytest
from django.test import Client

from casino.integrations.brand_files import InvalidBrand
from games.rounds import spin_clocks, table_scheduler
from games.sdk import pots as sharing
from games.sdk.spins import draw_spin
from games.tables.models import SpinPot, Table
from tests.backoffice.test_admin import signed_in
from tests.support.api import Caller, new_player
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator, apply_brand
from tests.support.hall import Hall
from tests.support.play import command
from tests.support.tables import first_spin_of
from verification.models import Watch


def latest(player):
    return player.get("rounds")["results"][0]


def is_clean():
    return (audit_what_is_new(), findings(), command("rebuild", "--check")[0]) == (set(), set(), 0)


@pytest.fixture
def players(casino):
    return [new_player() for _ in range(3)]


def test_cards_come_at_once_the_pot_grows_and_all_of_it_is_paid_after_the_last_call(players):
    hall, before = Hall(), sum(player.balance for player in players)
    assert hall.shown_to(players[0])["pot"] == {"players": 0, "stakes": 0, "outcome": None}
    bought = [hall.buy(player, cards) for player, cards in zip(players, (2, 1, 4), strict=True)]
    assert [(each["status"], len(each["outcome"]["cards"])) for each in bought] == [
        ("awaiting_table", n) for n in (2, 1, 4)
    ]
    assert hall.shown_to(players[0])["pot"] == {"players": 3, "stakes": 700, "outcome": None}
    assert ("pot" in hall.shown, hall.shown["phase"]) == (False, "betting")

    hall.launch()
    assert hall.clock.tick_length == timedelta(seconds=2)
    call, prizes = 0, []
    while not hall.clock.is_over:
        hall.turn()
        shown = hall.shown_to(players[0])
        assert (len(shown["outcome"]["balls"]), shown["fairness"]["server_seed"]) == (call, None)
        assert [each["call"] for each in shown["pot"]["outcome"]["prizes"] if each not in prizes] in (
            [],
            [call],
            [call] * 2,
        )
        assert latest(players[2]) == bought[2]
        prizes = shown["pot"]["outcome"]["prizes"]
        hall.count_to(call := call + 1)
    hall.turn()

    shown, rounds = hall.shown_to(players[0]), list(map(latest, players))
    prizes = {each["pattern"]: each for each in shown["pot"]["outcome"]["prizes"]}
    assert {pattern: each["amount"] for pattern, each in prizes.items()} == {
        "line": 199,
        "corners": 133,
        "blackout": 333,
    }
    assert (shown["phase"], len(shown["outcome"]["balls"])) == ("settled", prizes["blackout"]["call"])
    assert [each["outcome"]["cards"] for each in rounds] == [each["outcome"]["cards"] for each in bought]
    assert sum(each["payout"] for each in rounds) == 665 == 700 + sum(player.balance for player in players) - before
    assert (is_clean(), Watch.objects.exists()) == (True, False)


def test_each_brand_and_currency_has_its_own_pot_and_a_lone_player_is_refunded(players):
    acme = Operator.of()
    in_coins, in_cents = [acme.player(), acme.player()], acme.player("SC")
    hall = Hall()
    for player, cards in zip([*players[:2], *in_coins, in_cents], (1, 1, 12, 8, 3), strict=True):
        hall.buy(player, cards)
    assert [hall.shown_to(each)["pot"]["stakes"] for each in (players[0], in_coins[0], in_cents)] == [200, 2000, 300]
    balls = hall.play_out()["outcome"]["balls"]

    assert [sum(latest(each)["payout"] for each in pot) for pot in (players[:2], in_coins)] == [190, 1900]
    refund = latest(in_cents)
    assert (refund["payout"], refund["outcome"]["refunded"], in_cents.balance) == (300, True, 10_000)
    last_calls = [hall.shown_to(each)["pot"]["outcome"]["prizes"][-1]["call"] for each in (players[0], in_coins[0])]
    assert (len(balls), is_clean()) == (max(last_calls), True)


def test_a_hall_with_too_few_players_calls_no_ball(players):
    hall = Hall()
    assert hall.play_out()["outcome"] == {"balls": []}
    hall.end_phase()
    hall.bet(players[0], 500)  # Betting closes before any worker has dealt to it.
    hall.now = hall.row.ends_at
    hall.launch()
    assert (hall.land()["outcome"], latest(players[0])["payout"]) == ({"balls": []}, 500)
    assert (len(latest(players[0])["outcome"]["cards"]), is_clean()) == (5, True)


def test_workers_that_stop_and_seeds_that_are_retired_change_no_result(players):
    hall = Hall()
    bought = [hall.buy(player, 3) for player in players]
    hall.launch()
    hall.count_to(10)
    for forget in (spin_clocks._drawn_spin, draw_spin, sharing.shared, sharing._deal):
        forget.cache_clear()
    resumed = hall.stop_for(600)
    assert (resumed["clock"]["tick"], len(resumed["outcome"]["balls"])) == (10, 10)
    assert command("seeds", "retire")[0] == 0
    hall.land()
    for player, before in zip(players, bought, strict=True):
        asked = {"game": "bingo-hall", "stake": 300, "rules_version": 1, **(round_ := latest(player))["fairness"]}
        assert Caller().post("verify", asked)["outcome"] == round_["outcome"]
        assert round_["outcome"]["cards"] == before["outcome"]["cards"]
    assert (sum(latest(player)["payout"] for player in players), findings()) == (855, set())


class Played:
    def __init__(self, players):
        self.hall = Hall()
        for player in players:
            self.hall.buy(player, 2)
        self.hall.play_out()
        self.player, self.round = players[0], latest(players[0])


@pytest.fixture
def played(players):
    return Played(players)


def test_an_export_lists_the_pot_with_no_names_and_verify_recomputes_it(played, players, tmp_path):
    def verify(export):
        (file := tmp_path / "rounds.json").write_text(json.dumps(export))
        return command("verify", str(file))

    export = played.player.get("rounds/export").body
    [exported], seqs = export["rounds"], [latest(each)["fairness"]["table_seq"] for each in players]
    assert exported["pot"] == [{"table_seq": seq, "stake": 200} for seq in seqs]
    assert (
        played.player.get(f"tables/bingo-hall/pots/{played.round['fairness']['pot_hash']}")["results"]
        == exported["pot"]
    )
    assert (players[1].id in json.dumps(export), verify(export)[0]) == (False, 0)
    exported["pot"].pop()
    assert "The file does not list the pot that it names" in verify(export)[1]


def test_verify_names_what_is_wrong_with_a_pot(played, monkeypatch):
    asked = {"game": "bingo-hall", "stake": 200, "rules_version": 1, **played.round["fairness"]}

    def refusal(**changes):
        return Caller().post("verify", asked | changes)["detail"]

    assert "because the bets in this game share a pot" in refusal(pot_hash=None)
    assert "No pot has this hash" in refusal(pot_hash="0" * 64)
    assert "The pot has no bet with this" in refusal(stake=100)
    monkeypatch.setattr("casino.api.views.games.LARGEST_POT_VERIFIED", 2)
    assert "recomputes a pot of up to 2 bets" in refusal()
    assert Caller().get("tables/bingo-hall/pots/%00").status == 404


def test_the_audit_catches_cards_that_the_house_adds_to_a_pot(players, monkeypatch):
    honest = table_scheduler.pots_of_bets

    def with_a_ghost(commitment):
        ghost = sharing.PotEntry(10**9, 1200)
        return {book: sharing.Pot.of([*pot.entries, ghost]) for book, pot in honest(commitment).items()}

    monkeypatch.setattr(table_scheduler, "pots_of_bets", with_a_ghost)
    Played(players)
    assert audit_what_is_new() == findings() == {("spin_mismatch", None)}


def test_the_audit_catches_a_pot_that_is_altered_afterwards(played, superuser):
    superuser("UPDATE tables_spinpot SET entries = entries - 2")
    assert {("spin_mismatch", None), ("outcome_mismatch", played.round["id"])} <= findings()
    assert SpinPot.objects.count() == 1


def test_it_takes_no_free_rounds_and_a_brand_can_only_narrow_its_stakes(casino):
    wide = [{"code": "GC", "decimals": 0, "stake": {"min": 200, "max": 1_000_000}}]
    acme = Operator.of(currencies=wide)
    player, hall = acme.player(), Hall()
    assert player.get("games/bingo-hall")["stake"] == {"min": 200, "max": 1200, "step": 100}
    assert [hall.bet(player, stake).status for stake in (100, 1300, 1200)] == [400, 400, 201]
    assert "its prizes are made of stakes" in acme.grant(player.id, game="bingo-hall", stake=200)["detail"]
    assert "played only at its live table" in player.bet(200, "bingo-hall")["detail"]
    with pytest.raises(InvalidBrand, match="a brand can only narrow those"):
        apply_brand(currencies=[wide[0] | {"stake": {"min": 2000, "max": 5000}}])


def test_staff_set_the_time_between_calls_and_see_no_ball_early(players):
    hall, client = Hall(last_seed := "ab" * 32), signed_in("operator")
    timings = {"betting_seconds": 30, "settled_seconds": 8, "tick_milliseconds": 3000, "reason": "Slower"}
    client.post("/admin/tables/table/bingo-hall/timings/", timings)
    client.post("/admin/tables/table/crash/timings/", timings)
    assert dict(Table.objects.exclude(tick_milliseconds=None).values_list("pk", "tick_milliseconds")) == {
        "bingo-hall": 3000
    }
    round_id, *_ = [hall.buy(player)["id"] for player in players]
    hall.launch()
    hall.count_to(5)
    assert hall.clock.tick_length == timedelta(seconds=3)
    page = client.get("/admin/tables/table/bingo-hall/")
    assert (len(page.context["drawing"]["outcome"]["balls"]), first_spin_of(last_seed).server_seed in page.text) == (
        5,
        False,
    )
    assert "Was dealt 1 card" in client.get(f"/admin/rounds/roundrow/{round_id}/").text


def test_the_rules_page_gives_each_patterns_chance_and_warns_of_the_house(casino):
    page = Client().get("/rules/bingo-hall/").text
    assert ("41.368574" in page, "1 in 1,215,450" in page, "could buy cards that it knows will win" in page) == (
        True,
    ) * 3
