"""What support is told under "Can they bet?", beside what real bets are told."""

from datetime import datetime, timedelta

import pytest

from casino.backoffice.bet_blockers import can_they_bet
from casino.core import clock
from casino.players.models import Player
from games.rules.operations import set_all_stopped, set_enabled
from games.seeds.models import Retirement
from games.tables.models import Table
from games.tables.operations import set_open
from tests.backoffice.test_admin import signed_in
from tests.support.brands import Operator, apply_brand
from tests.support.play import play_all, play_rounds
from tests.support.slots import GAME, Bonus
from tests.support.wallet import OwnWallet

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
    set_enabled(slug="dragons-gold", enabled=False, now=clock.now(), **BY_TESTS)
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
    set_all_stopped(stopped=True, now=clock.now(), **BY_TESTS)
    playable, blockers = told(player)
    assert playable == set()
    assert [each[1:] for each in blockers] == [
        ("Every game", minute(until)),
        ("Every game", "When an operator lifts it"),
    ]
    set_all_stopped(stopped=False, now=clock.now(), **BY_TESTS)
    later = datetime.fromisoformat(until) + timedelta(seconds=1)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert (
        signed_in("auditor").get(f"/admin/players/player/{player.id}/").context["accounts"][0]["verdict"].blockers == []
    )


def test_a_closed_live_table_is_named(player):
    set_open(slug="money-wheel", is_open=False, now=clock.now(), **BY_TESTS)
    assert "But not live on money-wheel," in signed_in("support").get(f"/admin/players/player/{player.id}/").text


def verdict_on(player, currency):
    return can_they_bet(Player.objects.get(id=player.id), currency, clock.now())


def test_a_brand_that_offers_some_games_has_them_named(casino):
    player = Operator.of(games=["keno", "bingo"]).player("SC")
    assert verdict_on(player, "SC").summary == "Yes, on the games that Acme offers: bingo, keno."


def test_the_shorter_of_the_lists_of_open_and_barred_games_is_given(player):
    assert verdict_on(Bonus().player, "COIN").summary == f"Yes, on every game except {GAME}."
    for game in player.everything("games"):
        set_enabled(slug=game["slug"], enabled=game["slug"] == "bingo", now=clock.now(), **BY_TESTS)
    assert verdict_on(player, "COIN").summary == "Only on bingo."


def test_every_limit_that_is_reached_is_listed_with_its_own_end(told, player):
    [round_id] = play_rounds(player, 1)
    placed = datetime.fromisoformat(player.get(f"rounds/{round_id}")["created_at"])
    player.put("limits/stake/day", {"amount": 100})
    player.put("limits/stake/month", {"amount": 100})
    player.put("limits/minutes/week", {"amount": 0})
    ends = {why.split(" for a ")[1].split()[0].rstrip("."): ends for why, _, ends in told(player)[1]}
    assert ends["day"] == minute((placed + timedelta(days=1)).isoformat())
    assert ends["month"] == minute((placed + timedelta(days=30)).isoformat())
    assert ends["week"] == "A day after they raise it"


def test_a_player_with_no_coins_can_play_their_free_rounds_unless_something_stops_those_too(casino):
    site = Operator.of()
    player = site.session(site.enrol(), "SC")
    assert verdict_on(player, "SC").summary == "No."
    site.grant(player.id, game="bingo", currency="SC")
    assert verdict_on(player, "SC").summary == "Only with free rounds, on bingo."
    apply_brand(games=["keno"])
    verdict = verdict_on(player, "SC")
    assert verdict.summary == "No."
    assert [games for blocker, games in verdict.blockers if "no longer offers" in blocker.why] == [
        "free rounds of bingo"
    ]


@pytest.mark.parametrize("answer", ["RS_ERROR_USER_DISABLED", "RS_ERROR_LIMIT_REACHED", "RS_ERROR_TOKEN_EXPIRED"])
def test_a_refusal_by_their_own_wallet_is_shown_until_it_takes_a_bet(casino, answer):
    with OwnWallet() as wallet:
        player = wallet.player()
        wallet.moods["bet"] = [answer]
        detail = player.bet()["detail"]
        page = signed_in("support").get(f"/admin/players/player/{player.id}/").text
        assert "Their own wallet did not take their latest bet." in page
        assert (answer in page, detail in page) == (True, True)
        assert bool(verdict_on(player, "GC").wallet_objection) == (answer == "RS_ERROR_USER_DISABLED")
        player.bet(), play_all()
        assert verdict_on(player, "SC").summary == "Yes, on every game."


def test_an_empty_wallet_or_an_ended_session_is_named_until_it_is_put_right(casino):
    with OwnWallet() as wallet:
        player = wallet.player()
        wallet.balances["ada"] = 0
        player.get("wallet")
        assert verdict_on(player, "SC").summary == "Only if their own wallet has been topped up."
        assert player.bet().refusal == (409, "insufficient_funds")
        assert "RS_ERROR_NOT_ENOUGH_MONEY" in verdict_on(player, "SC").wallet_objection.detail
        wallet.balances["ada"] = 10**7
        player.get("wallet")
        assert verdict_on(player, "SC").summary == "Yes, on every game."

        wallet.moods["bet"] = ["RS_ERROR_TOKEN_EXPIRED"]
        player.bet()
        assert verdict_on(player, "SC").wallet_objection
        wallet.operator.launch(player.id, currency="SC", wallet_token="a new token")
        assert verdict_on(player, "SC").summary == "Yes, on every game."


def test_the_pause_while_seeds_are_replaced_is_named_here_and_on_the_front_page(told, player):
    Retirement.objects.create(started_at=clock.now(), started_by="tests", last_commit_at=clock.now())
    playable, [(why, games, _)] = told(player)
    assert (playable, games, player.bet().status) == (set(), "Every game", 503)
    assert why.removesuffix(".") in signed_in("auditor").get("/admin/").text


def test_a_closed_table_stops_a_game_that_is_played_only_there(player, told):
    Table.objects.update(is_open=False)
    why = "The game is played only at its live table, which is closed."
    assert told(player)[1] == [(why, "bingo-hall, crash", "When an operator opens it")]
