"""Actions that an engine defines, shown on Mines: with 3 mines, 1, 2 and 3 safe tiles pay 112, 128 and 147 for 100."""

import json
import re
from datetime import timedelta
from functools import partial
from uuid import UUID

import pytest

from casino.core import clock
from games.rounds import support
from games.sdk import Turn, playing
from games.sdk.registry import installed
from tests.backoffice.test_admin import signed_in
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new, findings
from tests.support.dumps import everything_stored
from tests.support.mines import CASH_OUT, STAKE, Mines, opening
from tests.support.play import at_once, command, play_all
from tests.support.plugins import engine_changed
from tests.support.slots import Bonus
from tests.support.tampering import tamper

EXPIRED = timedelta(days=8)


@pytest.fixture
def mines(casino):
    return Mines()


def finish(round_id):
    return support.finish(round_id=UUID(round_id), staff="desk", reason="test", now=clock.now())


def test_a_round_is_played_move_by_move_and_verifies_from_its_own_actions(mines):
    waiting = mines.round
    assert (waiting["status"], waiting["actions"], waiting["next"]["step"]) == ("awaiting_action", [], 0)
    assert waiting["next"]["actions"] == [{"type": "open", "tile": list(range(25))}]
    waiting = mines.take(opening(4), opening(0))
    closed = [tile for tile in range(25) if tile not in (0, 4)]
    assert waiting["next"]["actions"] == [{"type": "open", "tile": closed}, CASH_OUT]
    assert (waiting["next"]["step"], waiting["next"]["won_so_far"]) == (2, 256)
    assert mines.player.get("me")["open_rounds"] == [waiting]

    settled = mines.take(CASH_OUT)
    assert settled["outcome"] == {"opened": [4, 0], "mines": mines.mines, "pay100": 128, "payout": 256}
    assert (settled["actions"], settled["next"]) == ([opening(4), opening(0), CASH_OUT], None)
    mines.assert_paid_once(256)
    mines.player.post("seeds/rotate")
    asked = {name: mines.round[name] for name in ("game", "rules_version", "stake", "selection", "actions")}
    assert mines.player.post("verify", asked | mines.round["fairness"])["outcome"] == settled["outcome"]
    assert audit_what_is_new() == findings() == set()


def test_a_mine_ends_the_round_with_nothing(mines):
    assert mines.take(opening(1), opening(mines.mines[0]))["outcome"]["opened"] == [1, mines.mines[0]]
    mines.assert_paid_once(0)


@pytest.mark.parametrize(
    ("step", "action", "refusal"),
    [
        (0, opening(2), (409, "already_chosen")),
        (0, CASH_OUT, (409, "already_chosen")),
        (2, opening(2), (409, "wrong_state")),
        (1, opening(1), (409, "wrong_state")),
        (1, {"type": "pick", "choice": 0}, (409, "wrong_state")),
        *((1, opening(tile), (400, "invalid")) for tile in (25, -1, 10**30, "2", 2.0, True, None, [2])),
        *((1, action, (400, "invalid")) for action in ({}, [], "open", None, {"type": "dance"}, {"type": 1})),
        *((1, action, (400, "invalid")) for action in ({"type": "open"}, CASH_OUT | {"tile": 2}, {"type": "\0"})),
        *((step, opening(2), (400, "invalid")) for step in (-1, "1", None, True, 2**53)),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(mines, step, action, refusal):
    before = mines.take(opening(1))
    assert mines.send(step, action).refusal == refusal
    play_all()
    assert mines.round == before


def test_a_refusal_names_the_field_and_the_cause(mines):
    assert mines.send(0, {"type": "open", "tiel": 1})["errors"] == {
        "action": ["At action.tile: This field is required.", 'At action.tiel: Unknown field. Did you mean "tile"?']
    }
    assert list(mines.player.post(f"rounds/{mines.id}/actions", {"step": 0, "action": CASH_OUT, "x": 1})["errors"]) == [
        "x"
    ]
    assert mines.send(0, CASH_OUT).refusal == (409, "wrong_state")
    assert new_player().post(f"rounds/{mines.id}/actions", {"step": 0, "action": opening(1)}).status == 404


def test_a_repeat_is_harmless_at_any_later_time_and_nothing_is_taken_while_a_worker_has_the_round(casino):
    mines = Mines(play=False)
    assert mines.send(0, opening(1)).refusal == (409, "wrong_state")
    play_all()
    assert mines.send(0, opening(1))["seq"] == mines.send(0, opening(1))["seq"]
    assert mines.send(1, opening(2)).refusal == mines.send(1, CASH_OUT).refusal == (409, "wrong_state")
    play_all()
    settled = mines.take(CASH_OUT)
    assert mines.send(0, opening(1)).body == mines.send(1, CASH_OUT).body == settled
    assert mines.send(2, CASH_OUT).refusal == (409, "wrong_state")
    mines.assert_paid_once(224)


def test_a_game_without_actions_takes_none(player):
    path = f"rounds/{player.bet()['id']}/actions"
    for action in (CASH_OUT, {"type": "pick", "choice": 0}):
        assert player.post(path, {"step": 0, "action": action}).refusal == (409, "wrong_state")


def test_picks_and_free_spins_are_actions_and_store_the_events_that_their_own_routes_do(casino):
    by_route, by_action = Bonus(), Bonus()

    def send(step, **action):
        answer = by_action.player.post(f"rounds/{by_action.id}/actions", {"step": step, "action": action})
        play_all()
        return answer

    assert by_action.round["next"]["actions"] == [{"type": "pick", "choice": {"min": 0, "max": 2, "step": 1}}]
    assert send(0, type="pick", choice=3).refusal == send(0, type="spins", through=0).refusal == (400, "invalid")
    assert send(0, type="spins", through=1).refusal == (409, "wrong_state")
    assert (send(0, type="pick", choice=2).status, by_action.pick(2)["status"]) == (202, "awaiting_spins")
    assert send(0, type="pick", choice=1).refusal == (409, "already_chosen")
    assert send(1, type="pick", choice=1).refusal == send(1, type="pick", choice=2).refusal == (409, "wrong_state")
    by_action.spins(1), play_all()
    assert send(1, type="spins", through=1).status == 200
    send(2, type="spins", through=100)
    by_action.assert_paid_once(2)
    by_route.pick(2), by_route.spins(1), by_route.spins(100), play_all()
    sent = [
        [(e["type"], e["data"]) for e in each.events[1:] if e["actor"] == "player"] for each in (by_route, by_action)
    ]
    assert (
        sent[0] == sent[1] == [("OptionPicked", {"choice": 2}), *(("SpinsRequested", {"through": n}) for n in (1, 100))]
    )


@pytest.mark.parametrize("finisher", ["expiry", "support"])
def test_an_absent_players_round_is_finished_with_the_engines_own_moves(casino, finisher):
    untouched, midway = Mines(), Mines()
    midway.take(opening(3), opening(5))
    if finisher == "support":
        finish(untouched.id), finish(midway.id)
    play_all(clock.now() + EXPIRED * (finisher == "expiry"))
    assert (untouched.round["actions"], untouched.round["finished_by"]) == ([opening(0), CASH_OUT], finisher)
    untouched.assert_paid_once(224)
    midway.assert_paid_once(256)
    assert findings() == set()


def test_an_order_to_finish_has_made_the_next_move(mines):
    mines.take(opening(1))
    finish(mines.id)
    assert mines.send(1, opening(2)).refusal == (409, "already_chosen")
    play_all()
    mines.assert_paid_once(224)


def test_the_audit_finds_a_move_that_staff_chose(mines, superuser):
    mines.take(opening(4), CASH_OUT)
    tamper(superuser, "UPDATE events SET actor = 'support' WHERE actor = 'player' AND seq > 1")
    assert "Expected tile 0; recorded tile 4" in command("audit")[1]


def test_support_sees_resumes_and_finishes_it(mines):
    expires_at, staff = mines.take(opening(1))["next"]["expires_at"], signed_in("support")
    page = f"/admin/rounds/roundrow/{mines.id}/"
    assert "Awaiting action" in staff.get("/admin/rounds/openround/").text
    shown = staff.get(page).text
    assert "Your round of Mines is saved, with 224 coins won so far" in shown
    assert "paid whatever it wins. A round that is finished for you cashes out." in shown
    assert "on the bet <q>3 mines</q>" in shown
    staff.post(f"{page}resume/", {"reason": "asked"})
    assert mines.round["next"]["expires_at"] > expires_at
    staff.post(f"{page}finish/", {"reason": "asked", "even_if_active": "on"})
    play_all()
    mines.assert_paid_once(224)


def test_of_two_moves_at_once_one_is_taken(room_for_races):
    for _ in range(5):
        mines = Mines()
        answers = at_once(*(partial(mines.send, 0, opening(tile)) for tile in (1, 2)))
        assert sorted(answer.body.get("code", "taken") for answer in answers) == ["already_chosen", "taken"]
        play_all()
        assert mines.round["outcome"]["opened"] == [1 if answers[0].status == 202 else 2]


def test_a_round_may_begin_with_an_action(casino):
    engine = installed().engines["mines"]

    def start(rules, bet):
        state = engine.start(rules, bet)
        for event in engine.decide(rules, state, playing.Stream(playing.Seeds("any", "any", 0))):
            state = engine.evolve(state, event)
        assert state.turn is Turn.ACTION
        return state

    with engine_changed("mines", start=start):
        mines = Mines(play=False)
        assert mines.send(0, opening(1)).refusal == (409, "wrong_state")
        play_all()
        assert mines.take(opening(1))["status"] == "awaiting_action"
        assert command("rebuild", "--check")[0] == 0


def test_a_player_cannot_lengthen_a_round_without_end(mines, monkeypatch):
    monkeypatch.setattr(playing, "MOST_ACTIONS", 2)
    assert mines.take(opening(1), opening(2))["finished_by"] == "expiry"
    assert mines.send(2, opening(3)).refusal == (409, "already_chosen")
    mines.assert_paid_once(256)


def test_verify_and_practice_play_actions_until_the_round_ends_or_they_run_out(mines):
    seeds = {"server_seed": mines.seeds.server_seed, "client_seed": "mines", "nonce": 0, "rules_version": 1}
    bet = {"game": "mines", "stake": STAKE, "selection": {"mines": 3}}

    def verify(*actions, **more):
        return mines.player.post("verify", bet | seeds | {"actions": list(actions)} | more)

    assert verify()["outcome"] == {"opened": [0], "mines": mines.mines, "pay100": 112, "payout": 224}
    assert verify(opening(2), opening(1))["outcome"]["payout"] == 256
    assert verify(opening(mines.mines[1]), opening(1), CASH_OUT)["outcome"]["opened"] == [mines.mines[1]]
    paused, real = verify(opening(2), finish=False), mines.take(opening(2))
    assert (paused["status"], paused["outcome"]) == ("awaiting_action", real["outcome"])
    assert paused["next"] == real["next"] | {"expires_at": None}

    assert verify(opening(2), opening(2)).refusal == (409, "wrong_state")
    assert "actions[1]" in verify(opening(2), opening(2))["detail"]
    for bad in (verify(opening(25)), verify({"type": "open"}), verify(3), verify(*[CASH_OUT] * 2001)):
        assert (bad.refusal, list(bad["errors"])) == ((400, "invalid"), ["actions"])
    practice = mines.player.post("practice", bet | {"actions": [opening(7)]})
    assert practice["outcome"] == verify(opening(7), **practice["fairness"])["outcome"]


def test_no_mine_shows_anywhere_until_the_round_is_over(mines, postgres, caplog):
    caplog.set_level("DEBUG")
    staff, (a, b, c) = signed_in("operator"), mines.mines
    in_any_order = re.compile(r"[\[(]\s*({0})\s*,\s*({0})\s*,\s*({0})\s*[\])]".format(f"{a}|{b}|{c}"))

    def everywhere():
        pages = (f"rounds/roundrow/{mines.id}/", "rounds/openround/", f"players/player/{mines.player.id}/")
        answers = [mines.player.get(path).body for path in ("me", "rounds", "rounds/export")]
        return " ".join(
            [
                staff.post(f"/admin/rounds/roundrow/{mines.id}/replay/", follow=True).text,
                *(staff.get(f"/admin/{page}").text for page in pages),
                json.dumps([mines.events, *answers]),
                everything_stored(postgres),
                caplog.text,
            ]
        )

    mines.take(opening(1), opening(2))
    assert (mines.round["outcome"]["mines"], in_any_order.search(everywhere())) == (None, None)
    assert mines.player.post("seeds/rotate").refusal == (409, "round_open")
    # Nor does any event give one away by itself: another board, played alike, differs only in its seal.
    other = Mines()
    other.take(opening(1), opening(2))
    drawn = [[e["data"] | {"seal": None, "expires_at": None} for e in each.events[1:]] for each in (mines, other)]
    assert drawn[0] == drawn[1]
    mines.take(CASH_OUT)
    assert in_any_order.search(everywhere())
