from datetime import UTC, date, datetime, timedelta
from functools import partial
from uuid import UUID, uuid4

import pytest

from casino.core import clock
from casino.core.refusals import AlreadyClaimed, Underage
from casino.players import coins
from casino.players.accounts import set_status
from casino.players.models import HouseSettings, Session
from games import onboarding
from tests.support.api import ADULT, Caller, new_operator, new_player
from tests.support.play import at_once, play_all

CREDENTIALS = {"username": "Zoë", "password": " a long password "}
ACCOUNT = CREDENTIALS | {"date_of_birth": ADULT}


def test_registering_gives_a_session_and_the_welcome_coins(anyone):
    registered = anyone.post("players", ACCOUNT)
    me = Caller(registered["token"]).get("me")
    assert (registered.status, me["id"], me["username"], me["status"]) == (201, registered["id"], "Zoë", "active")
    assert (me["balance"], me["daily_bonus"]["amount"]) == (10_000, 2_500)


@pytest.mark.parametrize("twin", ["Zoë", "ZOË", "ｚｏë"])
def test_a_name_is_taken_however_it_is_spelt(anyone, twin):
    anyone.post("players", ACCOUNT)
    assert anyone.post("players", ACCOUNT | {"username": twin}).refusal == (409, "username_taken")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("username", name) for name in ("", "a b", "<b>", "a" * 151, 7)),
        ("password", "short"),
        *(("date_of_birth", day) for day in ("01/02/1990", "1990-02-30", "2999-01-01", "0001-01-01", 19900101, None)),
    ],
)
def test_a_bad_detail_is_named(anyone, field, value):
    refused = anyone.post("players", ACCOUNT | {field: value})
    assert (refused.refusal, list(refused["errors"])) == ((400, "invalid"), [field])


@pytest.mark.parametrize(("born", "adult_on"), [("2010-06-15", "2028-06-15"), ("2008-02-29", "2026-03-01")])
def test_a_player_comes_of_age_on_their_birthday(casino, born, adult_on):
    enrol = partial(onboarding.enrol, external_id="x", date_of_birth=date.fromisoformat(born))
    midnight = datetime.fromisoformat(adult_on).replace(tzinfo=UTC)
    with pytest.raises(Underage):
        enrol(now=midnight - timedelta(seconds=1))
    assert enrol(now=midnight)[1]


def test_a_child_is_refused(anyone):
    born = f"{clock.now().year - 10}-01-01"
    assert anyone.post("players", ACCOUNT | {"date_of_birth": born}).refusal == (403, "underage")


def test_closed_registration_stops_sign_ups_but_not_the_operator(anyone, operator):
    HouseSettings.objects.create(registration_open=False)
    assert anyone.post("players", ACCOUNT).refusal == (403, "registration_closed")
    assert operator.post("operator/players", {"external_id": "a", "date_of_birth": ADULT}).status == 201


def test_signing_in_and_out(anyone):
    first = Caller(anyone.post("players", ACCOUNT)["token"])
    for wrong in ({"password": "a long password"}, {"username": "nobody"}):
        assert anyone.post("sessions", CREDENTIALS | wrong).refusal == (401, "unauthenticated")
    second = Caller(anyone.post("sessions", CREDENTIALS | {"username": "zoë"})["token"])
    assert second.send("DELETE", "sessions/current").status == 204
    assert (first.get("me").status, second.get("me").status) == (200, 401)
    Session.objects.update(expires_at=clock.now())
    assert first.get("me").refusal == (401, "unauthenticated")


def test_each_kind_of_token_opens_only_its_own_routes(player, operator, anyone):
    for refused in (operator.get("me"), anyone.get("me"), player.get(f"operator/players/{player.id}")):
        assert (refused.refusal, refused.headers["WWW-Authenticate"]) == ((401, "unauthenticated"), "Bearer")


def test_the_daily_coins_come_once_in_each_utc_day(player):
    assert player.post("wallet/daily-bonus").body == {"amount": 2500, "balance": 12_500}
    assert player.post("wallet/daily-bonus").refusal == (409, "already_claimed")
    midnight = datetime.fromisoformat(player.get("me")["daily_bonus"]["available_at"])
    assert timedelta() < midnight - clock.now() <= timedelta(days=1)
    with pytest.raises(AlreadyClaimed):
        coins.claim_daily_bonus(player_id=UUID(player.id), now=midnight - timedelta(microseconds=1))
    assert coins.claim_daily_bonus(player_id=UUID(player.id), now=midnight) == (2500, 15_000)


def test_a_blocked_player_cannot_bet_but_their_round_finishes(player):
    in_flight = player.bet()["id"]
    set_status(player_id=UUID(player.id), status="blocked", staff="tests", reason="test", now=clock.now())
    play_all()
    assert player.bet().refusal == player.post("wallet/daily-bonus").refusal == (403, "player_blocked")
    assert player.get(f"rounds/{in_flight}")["status"] == "settled"
    assert (player.get("me")["status"], player.post("seeds/rotate").status) == ("blocked", 200)


def test_the_operator_enrols_funds_and_signs_in_a_player(operator):
    enrol = partial(operator.post, "operator/players", {"external_id": "crm/42", "date_of_birth": ADULT})
    answers = at_once(*[enrol] * 4)
    assert sorted(answer.status for answer in answers) == [200, 200, 200, 201]
    [player_id] = {answer["id"] for answer in answers}
    path = f"operator/players/{player_id}"
    assert operator.get(path).body == {
        "id": player_id,
        "external_id": "crm/42",
        "balance": 0,
        "status": "active",
        "balances": {"COIN": 0},
        "excluded_until": None,
    }
    credited = operator.post(f"{path}/credits", {"amount": 500, "reason": "promotion"})
    assert (credited.status, credited["amount"], credited["balance"]) == (201, 500, 500)
    placed = Caller(operator.post(f"{path}/sessions")["token"]).bet(100)
    assert operator.get(f"{path}/rounds")["results"] == [placed.body]


def test_all_operator_keys_share_their_idempotency_keys(operator, player):
    gift = {"amount": 5, "reason": "gift"}
    first = operator.post(f"operator/players/{player.id}/credits", gift, key="k")
    assert new_operator().post(f"operator/players/{player.id}/credits", gift, key="k").body == first.body
    assert operator.post(f"operator/players/{new_player().id}/credits", gift, key="k").status == 422
    assert operator.post(f"operator/players/{uuid4()}/credits", gift).refusal == (404, "not_found")


@pytest.mark.parametrize("amount", [0, -5, 1.5, "5", True, 2**53, 2**53 - 10_000])
def test_a_credit_must_be_whole_positive_and_fit(operator, player, amount):
    refused = operator.post(f"operator/players/{player.id}/credits", {"amount": amount, "reason": "gift"})
    assert (refused.refusal, list(refused["errors"]), player.balance) == ((400, "invalid"), ["amount"], 10_000)


def test_free_coins_stop_at_the_largest_exact_balance(operator, player):
    operator.post(f"operator/players/{player.id}/credits", {"amount": 2**53 - 10_001, "reason": "gift"})
    assert (player.post("wallet/daily-bonus").refusal, player.balance) == ((400, "invalid"), 2**53 - 1)


def test_a_wallet_that_plays_keeps_room_for_any_win_below_2_to_the_53(operator, player):
    def credit(amount):
        return operator.post(f"operator/players/{player.id}/credits", {"amount": amount, "reason": "gift"}).status

    player.bet()
    assert (credit(2**52 - player.balance), credit(2**52 - 1 - player.balance)) == (400, 201)
    rich = new_player()
    operator.post(f"operator/players/{rich.id}/credits", {"amount": 2**53 - 10_001, "reason": "gift"})
    assert (rich.bet().refusal, rich.balance) == ((400, "invalid_stake"), 2**53 - 1)
