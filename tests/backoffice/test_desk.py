from datetime import timedelta
from unittest.mock import patch

import pytest
from django.test import Client

from casino.core import clock
from casino.core.models import StaffLogEntry
from tests.backoffice.test_admin import last_logged, signed_in
from tests.support.play import command, play_all
from tests.support.slots import GAME, Bonus

QUEUE = "/admin/rounds/openround/"
REASON = {"reason": "Ticket 77", "even_if_active": "on"}


@pytest.fixture
def desk(casino):
    return signed_in("support")


def act(client, bonus, action, form=REASON):
    return client.post(f"/admin/rounds/roundrow/{bonus.id}/{action}/", form, follow=True)


def test_the_queue_lists_open_rounds_oldest_first_and_says_why(desk, superuser):
    assert "No round is open" in desk.get(QUEUE).text
    unpicked, spinning, settled = Bonus(), Bonus(), Bonus()
    spinning.pick(0), spinning.spins(2), settled.pick(0), settled.spins(100), play_all()
    failing = Bonus(play=False)
    superuser("DELETE FROM seeds_encryptedseed WHERE commitment_id = %s", failing.round["fairness"]["server_seed_hash"])
    play_all()
    first, second, third = desk.get(QUEUE).context["standstills"]
    assert [str(each.row.id) for each in (first, second, third)] == [unpicked.id, spinning.id, failing.id]
    assert (first.spins_left, "yet to make a choice" in first.why) == (None, True)
    assert (second.spins_left, second.coins_waiting) == tuple(
        map(spinning.round["next"].get, ("spins_left", "won_so_far"))
    )
    assert (third.row.state, "failed with SeedUnreadable" in third.why) == ("Set aside", True)


def test_finishing_pays_with_the_default_choice_and_is_harmless_twice(desk):
    bonus = Bonus()
    assert "handed to the workers" in act(desk, bonus, "finish", REASON | {"choice": 2}).text
    assert "already settled or being finished" in act(desk, bonus, "finish").text
    play_all()
    assert "already settled" in act(desk, bonus, "finish").text
    assert "already settled" in act(desk, bonus, "resume").text
    bonus.assert_paid_once(0)
    assert bonus.round["finished_by"] == "support"
    assert last_logged() == ("support", "Finished a round for the player", bonus.id, "Ticket 77")
    assert [event["actor"] for event in bonus.events if event["type"] == "FinishOrdered"] == ["support"]
    assert "Ticket 77" not in str(bonus.events)
    assert "Finished a round for the player: Ticket 77" in desk.get(f"/admin/rounds/roundrow/{bonus.id}/").text
    assert command("audit")[0] == 0


def test_finishing_a_selection_passes_over_active_players_until_told(desk, monkeypatch):
    away, active, unselected = Bonus(), Bonus(), Bonus()
    later = clock.now() + timedelta(minutes=6)
    monkeypatch.setattr(clock, "now", lambda: later)
    active.pick(1)
    assert [each.player_is_active for each in desk.get(QUEUE).context["standstills"]] == [False, True, False]
    selection = {"rounds": [away.id, active.id], "reason": "Outage"}
    assert "1 round was left alone" in desk.post(f"{QUEUE}finish/", selection, follow=True).text
    play_all()
    away.assert_paid_once(0)
    assert active.round["status"] == "awaiting_spins"
    desk.post(f"{QUEUE}finish/", selection | REASON)
    play_all()
    active.assert_paid_once(1)
    assert unselected.round["status"] == "awaiting_pick"
    for bad in ([], ["nonsense"]):
        assert "Nothing was changed" in desk.post(f"{QUEUE}finish/", REASON | {"rounds": bad}, follow=True).text


def test_resuming_a_waiting_round_renews_its_expiry_and_says_what_to_tell_the_player(desk, settings):
    bonus = Bonus()
    settings.BONUS_EXPIRY = timedelta(days=30)
    act(desk, bonus, "resume")
    assert "Open the game again and make a choice" in act(desk, bonus, "resume").text
    play_all(clock.now() + timedelta(days=29))
    assert (bonus.round["status"], bonus.events[-1]["type"]) == ("awaiting_pick", "RoundResumed")
    assert last_logged() == ("support", "Resumed a round", bonus.id, "Ticket 77")
    bonus.pick(1), bonus.spins(100), play_all()
    bonus.assert_paid_once(1)
    assert (bonus.round["finished_by"], command("audit")[0]) == (None, 0)


def test_resuming_a_round_set_aside_has_it_played_at_once(desk, settings):
    bonus = Bonus()
    bonus.pick(1), bonus.spins(100)
    keys, settings.SEED_KEYS = settings.SEED_KEYS, ["x" * 32]
    play_all()
    settings.SEED_KEYS = keys
    assert bonus.events[-1]["type"] == "RoundSetAside"
    assert "back with the workers" in act(desk, bonus, "resume").text
    play_all()
    bonus.assert_paid_once(1)
    assert command("audit")[0] == 0


@pytest.mark.parametrize("path", ["roundrow/{}/finish/", "roundrow/{}/resume/", "openround/finish/"])
def test_an_action_takes_the_role_a_post_and_a_reason(desk, path):
    bonus = Bonus()
    url, form, before = f"/admin/rounds/{path.format(bonus.id)}", REASON | {"rounds": bonus.id}, bonus.events
    assert desk.get(url, form).status_code == 405
    assert signed_in("auditor").post(url, form).status_code == 403
    assert Client().post(url, form).url.startswith("/admin/login/")
    assert "Give a reason" in desk.post(url, form | {"reason": ""}, follow=True).text
    assert bonus.events == before


def test_support_can_do_nothing_else(desk):
    bonus = Bonus()
    others = (
        f"rounds/roundrow/{bonus.id}/replay",
        f"players/player/{bonus.player.id}/block",
        f"rules/game/{GAME}/show-returns",
    )
    assert {desk.post(f"/admin/{path}/", REASON).status_code for path in others} == {403}


def test_notes_are_kept_with_the_player_and_out_of_history(desk, player):
    url = f"/admin/players/player/{player.id}/note/"
    assert "&lt;b&gt;Phoned" in desk.post(url, {"note": "<b>Phoned on 555 0100"}, follow=True).text
    assert last_logged() == ("support", "Added a note", player.id, "")
    assert "555" not in str(list(StaffLogEntry.objects.values("reason", "before", "after")).pop())
    assert signed_in("auditor").post(url, {"note": "x"}).status_code == 403


def test_an_operator_switches_a_machines_returns_on_and_off(anyone):
    operator = signed_in("operator")
    for action, shown in (("show-returns", True), ("hide-returns", False)):
        assert "Jackpots" in operator.post(f"/admin/rules/game/{GAME}/{action}/", REASON, follow=True).text
        assert bool(anyone.get(f"games/{GAME}")["returns"]) is shown


def test_resuming_a_bonus_that_stalled_past_its_expiry_has_it_paid(desk, settings):
    settings.BONUS_EXPIRY = timedelta(hours=1)
    bonus, later = Bonus(), clock.now() + timedelta(hours=2)
    with patch.object(clock, "now", lambda: later):
        page = act(desk, bonus, "resume").text
        assert ("back with the workers" in page, "Tell the player" in page) == (True, False)
        play_all()
    bonus.assert_paid_once(0)


def test_a_round_whose_row_is_wrong_is_named_and_stops_no_other(desk, superuser):
    wrong, sound = Bonus(), Bonus()
    superuser("UPDATE rounds_openround SET seq = seq - 1 WHERE id = %s", wrong.id)
    assert "casino rebuild" in desk.post(f"/admin/rounds/roundrow/{wrong.id}/resume/", REASON, follow=True).text
    assert "casino rebuild" in desk.post(f"{QUEUE}finish/", REASON | {"rounds": [wrong.id, sound.id]}, follow=True).text
    play_all()
    sound.assert_paid_once(0)


def test_a_bonus_that_the_player_had_already_played_out_is_not_marked_as_supports(desk):
    bonus = Bonus()
    bonus.pick(2), bonus.spins(100)
    act(desk, bonus, "finish")
    play_all()
    bonus.assert_paid_once(2)
    assert bonus.round["finished_by"] is None


def test_once_a_finish_is_ordered_the_choice_is_the_default(desk):
    bonus = Bonus()
    act(desk, bonus, "finish")
    assert (bonus.pick(2).refusal, bonus.pick(0).status) == ((409, "already_chosen"), 202)
    play_all()
    bonus.assert_paid_once(0)
    assert (bonus.round["finished_by"], command("audit")[0]) == ("support", 0)
