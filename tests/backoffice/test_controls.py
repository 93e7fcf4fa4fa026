"""An operator's controls."""

import json
import re
from datetime import date

import pytest
from django.apps import apps

from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.players.house import house_settings
from casino.players.models import Adjustment, Note, OperatorKey, Player
from tests.backoffice.test_admin import last_logged, signed_in
from tests.backoffice.test_workshop import operator as another_operator
from tests.support.api import Caller, new_player
from tests.support.audit import findings
from tests.support.brands import apply_brand
from tests.support.play import command, play_all, play_rounds
from tests.support.slots import Bonus
from tests.support.tables import LiveTable
from verification.models import FindingRow

REASON = {"reason": "Asked to", "sure": "on"}
HOUSE = "/admin/players/housesettings/1/"


@pytest.fixture
def boss(casino):
    return signed_in("operator")


def act(client, player, action, **values):
    return client.post(f"/admin/players/player/{player.id}/{action}/", REASON | values, follow=True).text


def secret_in(page):
    return re.search(r'id="secret">([^<]+)<', page)[1]


def test_stopping_all_play_refuses_bets_and_lets_open_rounds_finish(boss, player):
    bonus, table = Bonus(), LiveTable()
    live = table.bet(player)["id"]
    boss.post(f"{HOUSE}stop/", REASON)
    assert last_logged() == ("operator", "Stopped all play", "", "Asked to")
    assert player.bet().refusal == table.bet(bonus.player).refusal == (409, "game_disabled")
    bonus.pick(0), bonus.spins(100), play_all(), table.run_to("settled"), table.turn(60)
    bonus.assert_paid_once(0)
    assert (player.get(f"rounds/{live}")["status"], table.shown["spin"], table.shown["table_open"]) == (
        "settled",
        1,
        False,
    )
    boss.post(f"{HOUSE}resume/", REASON)
    assert player.bet().status == 202


def test_a_small_adjustment_is_one_new_transfer_however_often_it_is_sent(boss, player):
    act(boss, player, "adjust", amount=-400, key="a"), act(boss, player, "adjust", amount=-400, key="a")
    assert [(each["kind"], each["amount"]) for each in player.everything("wallet/entries")] == [
        ("adjustment", -400),
        ("welcome", 10_000),
    ]
    entry = StaffLogEntry.objects.get(action="Adjusted a balance")
    assert (entry.before, entry.after, entry.reason) == ({"balance": 10_000}, {"balance": 9600}, "Asked to")
    assert "above or below zero" in act(boss, player, "adjust", amount=0, key="b")
    play_rounds(player, 1, stake=9600)
    assert findings() == set()


def test_an_adjustment_cannot_overdraw(boss, operator):
    empty = Caller(id=operator.post("operator/players", {"external_id": "x", "date_of_birth": "1990-01-01"})["id"])
    assert "the balance is 0" in act(boss, empty, "adjust", amount=-1, key="a")
    assert not Adjustment.objects.exists()


def test_a_large_adjustment_even_in_pieces_needs_a_second_operator(boss, player):
    act(boss, player, "adjust", amount=6000, key="a")
    assert "a second operator must approve" in act(boss, player, "adjust", amount=6000, key="b")
    url, second = (
        f"/admin/players/adjustment/{Adjustment.objects.get(status='waiting').id}/",
        another_operator("second"),
    )
    assert "another operator must approve" in boss.post(f"{url}approve/", REASON, follow=True).text
    assert player.balance == 16_000
    second.post(f"{url}approve/", REASON)
    assert "already been applied" in second.post(f"{url}approve/", REASON, follow=True).text
    act(boss, player, "adjust", amount=-20_000, key="c")
    second.post(f"/admin/players/adjustment/{Adjustment.objects.get(status='waiting').id}/reject/", REASON)
    assert (player.balance, last_logged()[:2]) == (22_000, ("second", "Rejected an adjustment"))
    assert "amount: -20,000" in second.get("/admin/core/stafflogentry/", {"q": "rejected"}).text


def test_a_waiting_adjustment_is_on_the_players_page_and_warns_of_a_closed_account(boss, operator, player):
    act(boss, player, "adjust", amount=50_000)
    assert "is waiting for a second operator" in signed_in("support").get(f"/admin/players/player/{player.id}/").text
    act(boss, player, "close")
    url, second = f"/admin/players/adjustment/{Adjustment.objects.get().id}/", another_operator("second")
    assert "This account is closed, so" in second.get(url).text
    assert "Tick the box" in second.post(f"{url}approve/", REASON, follow=True).text
    assert operator.get(f"operator/players/{player.id}")["balance"] == 10_000
    second.post(f"{url}approve/", REASON | {"even_if_closed": "on"})
    assert operator.get(f"operator/players/{player.id}")["balance"] == 60_000


def test_a_key_moves_no_coins_until_a_second_operator_approves_and_then_does_so_by_name(boss, player):
    key = secret_in(boss.post("/admin/players/operatorkey/new/", REASON | {"name": "crm"}).text)
    row = OperatorKey.objects.get()
    url = f"/admin/players/operatorkey/{row.id}/"

    def credit():
        return Caller(key).post(f"operator/players/{player.id}/credits", {"amount": 50_000, "reason": "Prize"}, key="k")

    assert f"<code>{key[:9]}</code>" in boss.get("/admin/players/operatorkey/").text
    assert "another operator must approve" in boss.post(f"{url}approve/", REASON, follow=True).text
    assert (credit().refusal, player.balance) == ((403, "forbidden"), 10_000)
    another_operator("second").post(f"{url}approve/", REASON)
    assert (credit().status, credit().status, player.balance) == (201, 201, 60_000)
    assert last_logged() == (f"crm (key {row.id})", "Credited a player", player.id, "Prize")
    for page in (url, f"/admin/players/player/{player.id}/"):
        assert boss.get(page).text.count("amount: 50,000") == 1


def free_coins():
    house = house_settings()
    return house.welcome_coins, house.daily_coins


def test_a_large_raise_of_free_coins_is_shown_to_a_second_operator_and_holds_up_no_other_change(boss):
    second = another_operator("second")
    answer = boss.post(f"{HOUSE}save/", REASON | {"welcome_coins": 7, "daily_coins": 50_000}, follow=True)
    assert "The raise of the daily coins waits for a second operator." in answer.text
    assert (free_coins(), house_settings().registration_open) == ((7, 2500), False)
    assert "A raise of the free coins, asked for by operator" in second.get("/admin/").text
    assert "from 2,500 to 50,000" in second.get(HOUSE).text

    boss.post(f"{HOUSE}save/", REASON | {"welcome_coins": 8, "daily_coins": 2500})
    assert "another operator must approve" in boss.post(f"{HOUSE}approve-raise/", REASON, follow=True).text
    second.post(f"{HOUSE}approve-raise/", REASON)
    assert (free_coins(), last_logged()[:2]) == ((8, 50_000), ("second", "Approved more free coins"))
    assert "waits for a second" not in second.get("/admin/").text + second.get(HOUSE).text


@pytest.mark.parametrize(
    ("action", "values", "daily"),
    [("reject-raise", {}, 2500), ("save", {"welcome_coins": 10_000, "daily_coins": 9}, 9)],
)
def test_a_raise_that_was_rejected_or_overtaken_cannot_be_approved(boss, action, values, daily):
    boss.post(f"{HOUSE}save/", REASON | {"welcome_coins": 10_000, "daily_coins": 50_000})
    boss.post(f"{HOUSE}{action}/", REASON | values)
    refused = another_operator("second").post(f"{HOUSE}approve-raise/", REASON, follow=True)
    assert "No raise of the free coins is waiting" in refused.text
    assert free_coins() == (10_000, daily)


def test_enabling_a_game_or_opening_its_table_says_when_that_is_not_enough(boss):
    game, table = "/admin/rules/game/money-wheel/", "/admin/tables/table/money-wheel/"
    boss.post(f"{game}disable/", REASON)
    assert "no spin while the game is disabled" in boss.post(f"{table}open/", REASON, follow=True).text
    boss.post(f"{HOUSE}stop/", REASON)
    assert "it takes no bets while all play is stopped" in boss.post(f"{game}enable/", REASON, follow=True).text
    boss.post(f"{HOUSE}resume/", REASON)
    assert "money-wheel is taking bets" in boss.post(f"{game}enable/", REASON, follow=True).text


def test_an_erased_player_takes_no_note_and_one_left_from_earlier_can_be_erased(boss, player):
    act(boss, player, "close"), act(boss, player, "erase")
    page = act(boss, player, "note", note="Lives at 1 High Street")
    assert "no note can be kept" in page
    assert ("Add note" in page, "Erase personal details" in page, Note.objects.count()) == (False, False, 0)
    Note.objects.create(player_id=player.id, at=clock.now(), staff="earlier", text="Lives at 1 High Street")
    assert "Erase personal details" in boss.get(f"/admin/players/player/{player.id}/").text
    act(boss, player, "erase")
    assert not Note.objects.exists()


def test_a_reason_cannot_carry_personal_details_into_the_staff_log(boss):
    player = new_player("Ada_1815")
    Player.objects.update(external_id="crm-77", date_of_birth=date(1990, 12, 31))
    refused = {"ada_1815 asked": "username", "See CRM-77.": "external id", "Born 31/12/1990": "date of birth"}
    for reason, detail in refused.items():
        assert f"It holds the player&#x27;s {detail}." in act(boss, player, "block", reason=reason)
    of_round = f"/admin/rounds/roundrow/{player.bet()['id']}/resume/"
    assert "It holds the player" in boss.post(of_round, {"reason": "For Ada_1815"}, follow=True).text
    assert "is blocked" in act(boss, player, "block", reason="Ticket crm-775")


def test_the_staff_log_shows_a_changed_url_whole_and_what_came_and_went_in_a_list(boss):
    old, new = (f"http://127.0.0.1:9/a/long/path/to/the/webhooks/of/version/{number}" for number in (1, 2))
    apply_brand(webhook={"url": old}, games=["bingo", "keno"])
    apply_brand(webhook={"url": new}, games=["bingo", "mines"])
    page = boss.get("/admin/core/stafflogentry/").text
    assert f"webhook: {old} → {new}" in page
    assert "games: added mines, removed keno" in page


def test_an_operator_key_is_shown_once_and_can_be_revoked(boss, player):
    key = secret_in(boss.post("/admin/players/operatorkey/new/", REASON | {"name": "crm"}).text)
    assert Caller(key).get(f"operator/players/{player.id}").status == 200
    assert key not in boss.get("/admin/players/operatorkey/").text + str(list(StaffLogEntry.objects.values()))
    boss.post(f"/admin/players/operatorkey/{OperatorKey.objects.get().id}/revoke/", REASON)
    assert (Caller(key).get(f"operator/players/{player.id}").status, last_logged()[1]) == (
        401,
        "Revoked an operator key",
    )


def test_revoking_sessions_signs_the_player_out(boss):
    player = new_player("ada")
    act(boss, player, "revoke-sessions")
    assert (player.get("me").status, last_logged()[1]) == (401, "Revoked a player's sessions")
    assert Caller().post("sessions", {"username": "ada", "password": "a long password"}).status == 201


def test_closing_ends_sessions_and_pays_open_rounds_and_erasing_leaves_rounds_that_audit(boss, operator):
    bonus = Bonus()
    player, of_player = bonus.player, f"operator/players/{bonus.player.id}"
    account = {"username": player.get("me")["username"], "password": "a long password"}
    act(boss, player, "note", note="Lives at 1 Main St")
    assert "Close the account first" in act(boss, player, "erase")
    act(boss, player, "close"), play_all(), command("checkpoint")
    assert (player.get("me").status, Caller().post("sessions", account).refusal) == (401, (403, "player_blocked"))
    assert operator.post(f"{of_player}/sessions").refusal == (403, "player_blocked")
    assert "This account is closed" in act(boss, player, "unblock")
    closed = operator.get(of_player)
    assert (closed["status"], closed["balance"]) == ("closed", 9950 + bonus.outcome(0)["payout"])

    assert "personal details erased" in act(boss, player, "erase")
    everything = json.dumps([list(model.objects.values()) for model in apps.get_models()], default=str)
    assert [each for each in (account["username"], "Main St", "1990-01-01") if each in everything] == []
    assert findings() == set()


def test_details_are_kept_during_a_self_exclusion_which_support_can_see(boss, player):
    player.post("self-exclusion", {"days": 7}), player.put("limits/loss/week", {"amount": 0})
    page = signed_in("support").get(f"/admin/players/player/{player.id}/").text
    assert ("have excluded themselves until" in page, "their own loss limit for a week" in page) == (True, True)
    act(boss, player, "block"), act(boss, player, "unblock")
    assert player.bet().refusal == (403, "self_excluded")
    act(boss, player, "close")
    assert "must be kept while they are self-excluded, which is until" in act(boss, player, "erase")


def test_a_finding_that_a_rebuild_mends_says_so_until_it_is_resolved(boss):
    finding = FindingRow.objects.create(code="test", mendable=True, found_at=clock.now(), last_seen_at=clock.now())
    page = f"/admin/verification/findingrow/{finding.id}/"
    assert "casino rebuild" in boss.get(page).text
    assert "casino rebuild" not in boss.post(f"{page}resolve/", REASON, follow=True).text
