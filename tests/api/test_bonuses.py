import hashlib
import hmac
import json
import re
from datetime import datetime, timedelta
from uuid import UUID

import pytest

from casino.core import clock, redis
from casino.players.accounts import set_status
from games import practice
from games.rounds.models import RoundRow
from games.rules.operations import set_enabled, set_shows_returns
from games.sdk.registry import installed
from tests.backoffice.test_admin import signed_in
from tests.support.api import new_player
from tests.support.dumps import everything_stored
from tests.support.play import command, play_all, play_rounds, vector_player
from tests.support.slots import GAME, Bonus, publish_rules, shipped_document
from tests.support.tampering import tamper
from tests.support.vectors import vector


@pytest.fixture
def bonus(casino):
    return Bonus()


def test_a_bonus_played_step_by_step_is_the_vectors(casino):
    machine, player = vector("slots-sticky"), vector_player()
    expected = machine["rounds"][2]["outcome"]
    publish_rules(machine["rules"])
    play_rounds(player, 30, stake=10)
    path = f"rounds/{player.bet(500, 'vector-sticky')['id']}"
    balance = player.balance
    play_all()

    opened = player.get(path)
    assert (opened["status"], opened["payout"]) == ("awaiting_pick", None)
    assert opened["outcome"]["bonus"] == {"cases": None, "choice": None, "spins": []}
    assert (opened["next"]["options"], opened["next"]["spins_left"]) == (3, None)
    assert player.post(f"{path}/pick", {"choice": 1}).status == 202
    play_all()
    won = expected["spin"]["win"]
    for played, spin in enumerate(expected["bonus"]["spins"]):
        [waiting] = player.get("me")["open_rounds"]
        assert player.get("rounds?open=true")["results"] == [waiting]
        assert (waiting["status"], waiting["balance"]) == ("awaiting_spins", balance)
        assert waiting["outcome"]["bonus"]["spins"] == expected["bonus"]["spins"][:played]
        assert waiting["next"] == opened["next"] | {
            "step": 1 + played,
            "actions": [{"type": "spins", "through": {"min": played + 1, "max": 2**53 - 1, "step": 1}}],
            "options": None,
            "seal": None,
            "spins_left": 4 - played,
            "won_so_far": won,
        }
        player.post(f"{path}/spins", {"through": played + 1})
        play_all()
        won += spin["win"]

    settled = player.get(path)
    assert (settled["outcome"], settled["next"], settled["finished_by"]) == (expected, None, None)
    assert settled["balance"] == balance + expected["payout"]
    assert command("audit")[0] == 0


def test_repeats_are_harmless_and_steps_out_of_turn_are_refused(bonus):
    assert bonus.spins(1).refusal == (409, "wrong_state")
    assert bonus.pick(3).refusal == bonus.pick(-1).refusal == bonus.spins(0).refusal == (400, "invalid")
    for _ in range(2):
        bonus.pick(2)
        assert bonus.pick(0).refusal == (409, "already_chosen")
        bonus.spins(2)
        play_all()
    assert (bonus.pick(2).status, len(bonus.spins(1)["outcome"]["bonus"]["spins"])) == (200, 2)
    bonus.spins(10**6)
    play_all()
    assert (bonus.spins(10**7).status, bonus.pick(2).status) == (200, 200)
    bonus.assert_paid_once(2)
    # Stored rounds are read by these names for ever.
    assert list(dict.fromkeys((event["type"], " ".join(event["data"])) for event in bonus.events[1:])) == [
        ("SpinPlayed", "cursor spin"),
        ("CasesSealed", "cursor seal"),
        ("PlayerAwaited", "expires_at"),
        ("OptionPicked", "choice"),
        ("SpinsRequested", "through"),
        ("CasesOpened", "cases cursor spins_awarded"),
        ("FreeSpinPlayed", "cursor spin spins_awarded"),
        ("RoundSettled", "payout"),
    ]


def test_only_a_round_of_ones_own_with_a_bonus_can_be_picked(bonus):
    stranger = new_player()
    assert stranger.post(f"rounds/{bonus.id}/pick", {"choice": 0}).refusal == (404, "not_found")
    for round_ in (stranger.bet(), stranger.bet(50, GAME)):
        assert stranger.post(f"rounds/{round_['id']}/pick", {"choice": 0}).refusal == (409, "wrong_state")


def test_an_open_bonus_holds_its_machine_and_the_seeds_but_no_other_game(bonus):
    for refused in (bonus.player.bet(50, GAME), bonus.player.post("seeds/rotate")):
        assert (refused.refusal, refused["round"]) == ((409, "round_open"), bonus.id)
    assert bonus.player.bet(50, "fruit-fiesta").status == bonus.player.bet().status == 202


def test_an_expired_bonus_is_finished_and_paid_with_the_choice_made_or_the_first(casino):
    unpicked, picked = Bonus(), Bonus()
    picked.pick(2)
    play_all()
    expires_at = datetime.fromisoformat(unpicked.round["next"]["expires_at"])
    assert timedelta(days=6.99) < expires_at - clock.now() <= timedelta(days=7)
    play_all(expires_at - timedelta(microseconds=1))
    assert unpicked.round["status"] == "awaiting_pick"
    play_all(expires_at + timedelta(hours=1))
    unpicked.assert_paid_once(0)
    picked.assert_paid_once(2)
    assert unpicked.round["finished_by"] == picked.round["finished_by"] == "expiry"
    assert command("audit")[0] == 0


def test_disabling_publishing_and_blocking_change_nothing_in_an_open_bonus(bonus):
    by = {"staff": "tests", "reason": "test", "now": clock.now()}
    document = shipped_document(GAME)
    publish_rules(document | {"free_spins": document["free_spins"] | {"cases": [1, 2, 3]}})
    set_enabled(slug=GAME, enabled=False, **by)
    set_status(player_id=UUID(bonus.player.id), status="blocked", **by)
    bonus.pick(1)
    bonus.spins(100)
    play_all()
    bonus.assert_paid_once(1)


def test_the_order_of_the_cases_is_nowhere_before_the_pick_and_matches_its_seal_after(casino, postgres, caplog):
    caplog.set_level("DEBUG")
    while (bonus := Bonus()).outcome(0)["bonus"]["cases"] == shipped_document(GAME)["free_spins"]["cases"]:
        bonus.pick(0), bonus.spins(100), play_all()  # the rules themselves list that order
    cases, staff = bonus.outcome(0)["bonus"]["cases"], signed_in("operator")
    order = re.compile(r"\[\s*{}\s*,\s*{}\s*,\s*{}\s*\]".format(*cases))

    def everywhere():
        pages = (f"rounds/roundrow/{bonus.id}/", "rounds/openround/", f"players/player/{bonus.player.id}/")
        return " ".join(
            [
                staff.post(f"/admin/rounds/roundrow/{bonus.id}/replay/", follow=True).text,
                *(staff.get(f"/admin/{page}").text for page in pages),
                json.dumps([bonus.round, bonus.events, bonus.player.get("me").body]),
                everything_stored(postgres),
                str(redis.client().lrange("play", 0, -1)),
                caplog.text,
            ]
        )

    seal, before = bonus.round["next"]["seal"], everywhere()
    assert not order.search(before)
    assert bonus.seeds.server_seed not in before
    bonus.pick(1)
    play_all()
    assert order.search(everywhere())
    bonus.spins(100)
    play_all()
    revealed = bonus.player.post("seeds/rotate")["revealed"]["server_seed"]
    message = "bonus-0-" + json.dumps(bonus.round["outcome"]["bonus"]["cases"], separators=(",", ":"))
    assert hmac.new(revealed.encode(), message.encode(), hashlib.sha256).hexdigest() == seal


def test_audit_finds_a_case_chosen_by_staff(bonus, superuser):
    bonus.pick(2), bonus.spins(100), play_all()
    tamper(superuser, "UPDATE events SET actor = 'support' WHERE type = 'OptionPicked'")
    assert "Expected choice 0; recorded choice 2" in command("audit")[1]


def test_practice_can_show_a_whole_bonus_and_touches_no_balance(player):
    bet = {"game": "wild-west-riches", "stake": 50, "choice": 2}
    shown = player.post("practice", bet | {"show_bonus": True})
    assert len(shown["outcome"]["bonus"]["spins"]) == shown["outcome"]["bonus"]["cases"][2]
    assert player.post("verify", bet | shown["fairness"] | {"rules_version": 1})["outcome"] == shown["outcome"]
    assert (player.balance, RoundRow.objects.count()) == (10_000, 0)
    assert player.post("practice", bet | {"show_bonus": True, "choice": 3}).refusal == (400, "invalid")


def test_practice_says_when_no_bonus_can_be_shown(anyone, monkeypatch):
    monkeypatch.setattr(practice, "NONCES_TO_TRY", 0)
    for game in ("bingo", GAME):
        assert list(anyone.post("practice", {"game": game, "stake": 50, "show_bonus": True})["errors"]) == [
            "show_bonus"
        ]


def test_games_give_jackpots_by_stake_and_slots_returns_only_once_switched_on(anyone):
    machine = anyone.get(f"games/{GAME}?stake=500")
    assert [(each["name"], each["value"]) for each in machine["jackpots"]] == [
        ("GRAND", 100_000), ("MAJOR", 13_600), ("MINOR", 4_560), ("MINI", 2_280),
    ]  # fmt: skip
    assert machine["returns"] is anyone.get(f"games/{GAME}/versions/1")["returns"] is None
    set_shows_returns(slug=GAME, shown=True, staff="tests", reason="test", now=clock.now())
    assert 95.5 < anyone.get(f"games/{GAME}")["returns"][0]["rtp_percent"] < 96.5


def test_jackpots_are_priced_only_at_a_stake_that_can_be_bet(anyone):
    assert anyone.get(f"games/{GAME}?stake=75").refusal == (400, "invalid_stake")
    games = len(list(installed().shipped()))
    assert [game["jackpots"] for game in anyone.get("games?stake=10")["results"]] == [[]] * games


def test_asking_again_and_again_adds_no_events_and_cuts_no_backoff_short(bonus, settings):
    bonus.pick(0)
    settings.SEED_KEYS = ["x" * 32]
    play_all()
    due_at = RoundRow.objects.get().due_at
    assert len({bonus.spins(through)["seq"] for through in range(1000, 1005)}) == 1
    assert RoundRow.objects.get().due_at == due_at
