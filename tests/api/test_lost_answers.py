"""A client that loses an answer can send the request again, or give up on a bet, and learn what really happened."""

from datetime import timedelta
from uuid import UUID

import pytest
from django.utils import timezone

from casino.players.coins import claim_daily_bonus
from casino.players.models import HouseSettings, Player
from games.rounds.cancellation import cancel_bet
from games.rounds.models import RoundRow, WalletDebit
from tests.support.api import ADULT, Caller, new_player
from tests.support.brands import Operator
from tests.support.play import at_once
from tests.support.wallet import OwnWallet

ADA = {"username": "ada", "password": "a long password", "date_of_birth": ADULT}


def change_password(player, old, new, key):
    return player.send("PUT", "me/password", {"password": old, "new_password": new}, {"Idempotency-Key": key})


def can_sign_in(password):
    return Caller().post("sessions", {"username": "ada", "password": password}).status == 201


@pytest.mark.usefixtures("room_for_races")
def test_a_repeated_registration_signs_the_same_player_in(anyone):
    answers = at_once(*[lambda: anyone.post("players", ADA, key="k")] * 2)
    HouseSettings.objects.update_or_create(id=1, defaults={"registration_open": False})
    answers.append(anyone.post("players", ADA, key="k"))
    assert [(answer.status, answer["id"]) for answer in answers] == [(201, str(Player.objects.get().id))] * 3
    assert [Caller(answer["token"]).balance for answer in answers] == [10_000] * 3


def test_a_taken_username_stays_taken_without_both_the_key_and_the_password(anyone):
    anyone.post("players", ADA, key="k")
    answers = [
        anyone.send("POST", "players", ADA),
        anyone.post("players", ADA, key="another"),
        anyone.post("players", ADA | {"password": "another password"}, key="k"),
    ]
    assert [answer.refusal for answer in answers] == [(409, "username_taken")] * 3
    assert anyone.post("players", ADA | {"username": "grace"}, key="k").status == 201


@pytest.mark.usefixtures("room_for_races")
def test_a_repeated_change_of_password_succeeds_once():
    player = new_player("ada")
    answers = at_once(*[lambda: change_password(player, "a long password", "the second one", "k")] * 2)
    other_session = Caller(Caller().post("sessions", {"username": "ada", "password": "the second one"})["token"])
    answers.append(change_password(player, "a long password", "the second one", "k"))
    assert [answer.status for answer in answers] == [204] * 3
    assert other_session.get("me").status == 200

    assert change_password(player, "a long password", "the second one", "another").refusal == (400, "invalid")
    for old in ("a long password", "the second one"):
        assert change_password(player, old, "the third one", "k").refusal == (422, "idempotency_key_reused")
    assert can_sign_in("the second one")


def test_a_repeated_claim_of_daily_coins_gives_them_once_even_after_midnight(player):
    for _ in range(2):
        claimed = player.post("wallet/daily-bonus", key="k")
        assert (claimed.status, claimed.body) == (201, {"amount": 2500, "balance": 12_500})
    assert player.post("wallet/daily-bonus", key="another").refusal == (409, "already_claimed")
    assert player.send("POST", "wallet/daily-bonus").refusal == (409, "already_claimed")
    tomorrow = timezone.now() + timedelta(days=1)
    assert claim_daily_bonus(player_id=UUID(player.id), key="k", now=tomorrow) == (2500, 12_500)
    assert player.bet(key="k").status == 202  # a bet's keys are a separate set


@pytest.mark.parametrize(("first_key", "statuses"), [("k", [201, 401, 401]), ("", [401, 401, 401])])
def test_a_launch_code_works_again_only_with_the_key_that_first_used_it(anyone, first_key, statuses):
    acme = Operator.of()
    session = acme.launch(acme.enrol())

    def redeem(key):
        body = {"brand": "acme", "code": session["url"].partition("#launch=")[2]}
        return anyone.send("POST", "sessions/launch", body, {"Idempotency-Key": key})

    assert redeem(first_key)["token"] == session["token"]
    assert [redeem(key).status for key in ("k", "another", "")] == statuses


def test_cancelling_finds_a_bet_that_was_accepted_and_leaves_it_standing(player):
    placed = player.bet(key="k")
    assert player.post("rounds/cancel", key="k").body == {"round": placed.body}
    assert player.bet(key="k")["id"] == placed["id"]
    assert new_player().post("rounds/cancel", key="k").body == {"round": None}


def test_a_bet_that_arrives_after_it_was_cancelled_is_refused(player):
    for _ in range(2):
        assert player.post("rounds/cancel", key="k").body == {"round": None}
    assert player.bet(key="k").refusal == (422, "idempotency_key_reused")
    assert (player.balance, player.get("rounds?key=k")["results"]) == (10_000, [])


@pytest.mark.usefixtures("room_for_races")
def test_a_bet_and_its_cancellation_at_the_same_moment_agree():
    for _ in range(10):
        player = new_player()
        bet, cancelled = at_once(lambda p=player: p.bet(key="k"), lambda p=player: p.post("rounds/cancel", key="k"))
        assert (bet.status, cancelled["round"] is None, player.balance) in [(202, False, 9900), (422, True, 10_000)]


def test_a_bet_that_is_cancelled_while_the_operators_wallet_takes_its_stake_is_rolled_back(casino):
    with OwnWallet() as wallet:
        player = wallet.player()

        def cancel_meanwhile():
            at_once(lambda: cancel_bet(player_id=UUID(player.id), key="k", now=timezone.now()))
            return ""

        wallet.moods["bet"] = cancel_meanwhile
        assert player.bet(key="k").refusal == (422, "idempotency_key_reused")
    assert (WalletDebit.objects.get().status, RoundRow.objects.count()) == ("dead", 0)
