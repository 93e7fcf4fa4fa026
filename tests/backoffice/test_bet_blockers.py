"""What support is told under "Can they bet?", beside what real bets are told."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from games.rules.operations import set_all_stopped, set_enabled
from games.tables.operations import set_open
from tests.backoffice.test_admin import signed_in
from tests.support.play import play_rounds
from tests.support.slots import GAME, Bonus

BY_TESTS = {"staff": "tests", "reason": "Test"}
SLOTS = {"dragons-gold", "fruit-fiesta", "golden-tiger", "wild-west-riches"}


@pytest.fixture
def told(casino):
    desk = signed_in("support")

    def about(player):
        verdict = desk.get(f"/admin/players/player/{player.id}/").context["accounts"][0]["verdict"]
        return set(verdict.playable), [(blocker.why, games, blocker.ends) for blocker, games in verdict.blockers]

    return about


def minute(moment):
    return f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M} UTC"


def test_a_new_player_can_bet_on_every_game_and_asking_changes_nothing(told, player):
    assert told(player) == ({game["slug"] for game in player.everything("games")}, [])
    assert (player.balance, player.get("seeds")["nonce"]) == (10_000, 0)


def test_32_coins_left_of_a_limit_stop_the_games_whose_lowest_stake_is_more(told, player):
    play_rounds(player, 1)
    player.put("limits/stake/day", {"amount": 132})
    playable, [(why, games, ends)] = told(player)
    for slot in SLOTS:
        refused = player.bet(50, slot)
        assert (refused.refusal, refused["room"]) == ((403, "limit_reached"), 32)
        assert (slot in playable, f"{slot} (50)" in games, ends) == (False, True, minute(refused["resets_at"]))
    assert why.endswith("stake limit for a day. They have 32 coins left.")
    assert ("bingo" in playable, player.bet(10).status) == (True, 202)


def test_every_reason_is_given_with_its_games_and_its_end(told):
    bonus = Bonus()
    bonus.player.bet(9940)
    set_enabled(slug="dragons-gold", enabled=False, now=timezone.now(), **BY_TESTS)
    playable, blockers = told(bonus.player)
    found = {why: (games, ends) for why, games, ends in blockers}
    assert found["The game is disabled for everyone."] == ("dragons-gold", "When an operator lifts it")
    assert found["They have a round of bingo open."] == ("bingo", "When a worker plays it")
    expires_at = minute(bonus.round["next"]["expires_at"])
    assert found[f"They have a round of {GAME} open."] == (GAME, f"When they or support finish it, or {expires_at}")
    assert "fruit-fiesta (50)" in found["Their balance is below the lowest stake."][0]
    assert ("keno" in playable, playable & {"bingo", *SLOTS}) == (True, set())


def test_a_break_stops_every_game_until_it_ends(told, player, monkeypatch):
    until = player.post("self-exclusion", {"days": 1})["until"]
    set_all_stopped(stopped=True, now=timezone.now(), **BY_TESTS)
    playable, blockers = told(player)
    assert playable == set()
    assert [each[1:] for each in blockers] == [
        ("Every game", minute(until)),
        ("Every game", "When an operator lifts it"),
    ]
    set_all_stopped(stopped=False, now=timezone.now(), **BY_TESTS)
    later = datetime.fromisoformat(until) + timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert (
        signed_in("auditor").get(f"/admin/players/player/{player.id}/").context["accounts"][0]["verdict"].blockers == []
    )


def test_a_closed_live_table_is_named(player):
    set_open(slug="money-wheel", is_open=False, now=timezone.now(), **BY_TESTS)
    assert "But not live on money-wheel," in signed_in("support").get(f"/admin/players/player/{player.id}/").text
