"""An engine that raises, is missing or steps for ever stops only its own rounds, which go on when it is mended."""

import json
from datetime import timedelta
from fractions import Fraction

import pytest
from django.test import Client

from casino.core import clock
from games.rounds import runner
from games.rounds.models import RoundRow
from games.rules import faults, stored_simulations
from games.rules.models import RulesVersion
from games.sdk import Event, Offer, OptionPicked, Prompt
from games.sdk.registry import installed
from games.tables.models import Spin
from tests.backoffice.test_admin import signed_in
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new, findings
from tests.support.mines import CASH_OUT, Mines, opening
from tests.support.play import command, play_all, play_rounds
from tests.support.plugins import engine_changed, raising
from tests.support.tables import GAME as WHEEL
from tests.support.tables import LiveTable
from tests.support.workers import simulate_next, sweep_play
from verification import rounds
from verification.models import FindingRow, Watch

pytestmark = pytest.mark.usefixtures("casino")

MINES = installed().engines["mines"]
BET = {"game": "mines", "stake": 100, "selection": {"mines": 3}}
STOPPING_PLAY = {
    "EngineMissing": {},
    "RuntimeError": {"decide": raising},
    "EndlessRound": {"decide": lambda *_: []},
    "EngineError": {"decide": lambda *_: [Event()]},
}
EVERY_FUNCTION = [name for name, value in vars(MINES).items() if callable(value) and not isinstance(value, type)]


@pytest.mark.parametrize("error", STOPPING_PLAY)
def test_its_rounds_are_set_aside_beside_others_and_a_new_worker_plays_them_on(error, monkeypatch):
    mines, other = Mines(), new_player()
    mines.send(0, opening(1))
    bingo = other.bet()["id"]
    monkeypatch.setattr(runner, "_play_alone", lambda *_: pytest.fail("The batch was played a round at a time"))
    with engine_changed("mines", **STOPPING_PLAY[error]):
        play_all()
        assert other.get(f"rounds/{bingo}")["status"] == "settled"
        assert (mines.round["status"], mines.events[-1]["data"]["error"]) == ("pending", error)
        assert mines.player.get("wallet").body == {"balance": 9800, "in_play": 200, "currency": "COIN"}
    sweep_play()
    play_all()
    mines.take(CASH_OUT)
    mines.assert_paid_once(224)
    assert findings() == set()


def test_a_game_that_has_used_its_time_in_a_batch_waits_and_the_others_do_not(monkeypatch):
    stuck, other = [Mines() for _ in range(3)], new_player()
    for mines in stuck:
        mines.send(0, opening(1))
    bingo, now = other.bet()["id"], clock.now()
    monkeypatch.setattr(runner, "SECONDS_PER_GAME", 0)
    with engine_changed("mines", **STOPPING_PLAY["EndlessRound"]):
        assert [runner.play_batch(now=now) for _ in range(2)] == [4, 0]
    assert other.get(f"rounds/{bingo}")["status"] == "settled"
    assert [RoundRow.objects.get(id=mines.id).failures for mines in stuck] == [1, 0, 0]
    assert findings() == set()
    monkeypatch.setattr(runner, "SECONDS_PER_GAME", 60)
    play_all(now + runner.POSTPONEMENT)
    assert [mines.round["status"] for mines in stuck] == ["pending", "awaiting_action", "awaiting_action"]


@pytest.mark.parametrize("broken", ["read_rules", "start", "decide", "evolve", "accept"])
def test_honest_rounds_are_not_called_forged_while_it_raises(broken, tmp_path):
    for mines in (Mines(), Mines()):
        mines.take(opening(1), CASH_OUT)
    mines.player.post("seeds/rotate")
    (file := tmp_path / "rounds.json").write_text(json.dumps(mines.player.get("rounds/export").body))
    with engine_changed("mines", **{broken: raising}):
        status, printed = command("audit")
        assert (status, printed.count("engine_failed: The game mines"), "Findings: 1." in printed) == (1, 1, True)
        with pytest.raises(Exception, match="Some rounds were not checked"):
            command("verify", file)
    assert findings() == set()


def test_a_value_that_is_not_json_spoils_no_shared_answer_and_is_logged_once(anyone, monkeypatch):
    mines, logged = Mines(), []
    monkeypatch.setattr(faults, "_next_log", {})
    monkeypatch.setattr(faults.log, "error", lambda _, game, **_details: logged.append(game))
    with engine_changed("mines", jackpots=lambda *_: {"top": Fraction(5)}, prompt=lambda _: Prompt(Fraction(5))):
        assert [game["slug"] for game in anyone.everything("games") if not game["enabled"]] == ["mines"]
        assert mines.player.get("me")["open_rounds"][0]["next"] is None
    assert logged == ["mines"]


@pytest.mark.parametrize("payout", [-100, 1.5, True])
def test_a_payout_that_is_not_coins_never_reaches_the_ledger(player, monkeypatch, payout):
    round_id = player.bet()["id"]
    monkeypatch.setattr("games.engines.bingo.play.State.payout", payout)
    play_all()
    assert (RoundRow.objects.get(id=round_id).failures, player.balance) == (1, 9900)


def test_a_default_action_that_never_ends_the_round_sets_it_aside_at_expiry_and_hangs_no_route(anyone):
    mines, expired = Mines(), clock.now() + timedelta(days=8)
    dithering = {
        "default_action": lambda _: OptionPicked(0),
        "offers": lambda _: [Offer(OptionPicked, choice=[0])],
        "accept": lambda _, action: [action],
        "evolve": lambda state, event: state if isinstance(event, OptionPicked) else MINES.evolve(state, event),
    }
    with engine_changed("mines", **dithering):
        play_all(expired)
        assert [event["type"] for event in mines.events][-2:] == ["PlayerAwaited", "RoundSetAside"]
        assert anyone.post("practice", BET).refusal == (409, "game_disabled")
    play_all(expired + timedelta(minutes=1))
    mines.assert_paid_once(224)


def test_while_it_is_missing_its_rounds_can_be_read_its_keys_replayed_and_staff_are_told(anyone):
    mines = Mines()
    waiting, staff = mines.take(opening(1)), signed_in("operator")
    with engine_changed("mines"):
        assert mines.round == waiting | {"outcome": None, "next": None, "actions": []}
        assert mines.player.get("me")["open_rounds"] == [mines.round] == [mines.bet().body]
        assert mines.send(1, CASH_OUT).refusal == mines.bet(key="another").refusal == (409, "game_disabled")
        assert [game["slug"] for game in anyone.everything("games") if not game["enabled"]] == ["mines"]
        assert "No installed package has the kind mines" in staff.get("/admin/").text
        rounds.report_missing_engines(clock.now())
        assert list(FindingRow.objects.values_list("code", flat=True)) == ["engine_missing"]
        assert findings() == {("engine_missing", None)}
    assert mines.round == waiting
    mines.take(CASH_OUT)
    mines.assert_paid_once(224)
    assert findings() == set()


def test_an_export_made_without_the_engine_verifies_with_it_and_is_not_called_wrong_without(tmp_path):
    mines, file = Mines(), tmp_path / "rounds.json"
    mines.take(opening(1), CASH_OUT)
    play_rounds(mines.player, 1)
    mines.player.post("seeds/rotate")
    with engine_changed("mines"):
        file.write_text(json.dumps(mines.player.get("rounds/export").body))
        with pytest.raises(Exception, match="Some rounds were not checked"):
            command("verify", file)
    assert "Rounds: 2 verified." in command("verify", file)[1]


@pytest.mark.parametrize("broken", [None, *EVERY_FUNCTION])
def test_whatever_is_broken_no_route_page_or_job_fails_and_other_games_go_on(anyone, broken):
    settled, waiting, staff = Mines(), Mines(), signed_in("operator")
    settled.take(opening(1), CASH_OUT)
    audit_what_is_new()
    waiting.take(opening(1))
    player, version = waiting.player, RulesVersion.objects.get(game="mines")
    pages = [
        *("", "rounds/openround/", "rounds/roundrow/", f"players/player/{player.id}/", "rules/game/mines/"),
        *(f"rounds/roundrow/{each.id}/" for each in (settled, waiting)),
        *(f"rules/rulesversion/{version.id}/", "verification/watch/", f"verification/watch/{Watch.objects.get().id}/"),
    ]
    with engine_changed("mines", **({broken: raising} if broken else {})):
        for path in ("me", "rounds", f"rounds/{waiting.id}", "rounds/export", "games", "games/mines?stake=100"):
            assert player.get(path).status == 200, path
        for page in pages:
            assert staff.get(f"/admin/{page}").status_code == 200, page
        assert Client().get("/rules/").status_code == 200
        assert Client().get("/rules/mines/").status_code in (200, 409)
        assert (
            staff.post("/admin/rules/draft/new/", {"text": version.document, "revision": 0}, follow=True).status_code
            < 500
        )
        assert {anyone.post("practice", BET).status, new_player().post("rounds", BET).status} <= {200, 202, 409}
        assert waiting.send(1, CASH_OUT).status in (202, 409)
        bingo = play_rounds(player, 1)[0]
        assert player.get(f"rounds/{bingo}")["status"] == "settled"
        audit_what_is_new()
        assert Watch.objects.get(game="bingo").sample["rounds"] == 1
        assert command("setup")[0] == 0


def test_a_table_whose_engine_is_missing_keeps_its_bets_and_its_pages(player):
    table, staff = LiveTable("1"), signed_in("operator")
    round_id = table.bet(player)["id"]
    with engine_changed("wheel"):
        assert table.end_phase()["phase"] == "betting"
        for page in (f"tables/table/{WHEEL}/", "tables/spin/", f"tables/spin/{Spin.objects.get(table=WHEEL).pk}/"):
            assert staff.get(f"/admin/{page}").status_code == 200
    table.turn(10)
    table.run_to("settled")
    assert player.get(f"rounds/{round_id}")["payout"] > 0
    assert findings() == set()


def test_a_simulation_that_cannot_be_played_is_passed_over(monkeypatch):
    monkeypatch.setattr(stored_simulations, "_out_of_order", set())
    with engine_changed("slots", decide=raising), engine_changed("reels", decide=raising):
        assert [simulate_next() for _ in range(8)] == [True] * 7 + [False]
