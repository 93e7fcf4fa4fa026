"""Keys, scopes and currencies, and that no route of an operator's reaches another brand."""

import json
import re
from datetime import timedelta
from uuid import UUID

import pytest
from django.test import Client

from benchmarks.harness.betting import place_bet
from casino.api import handler, urls
from casino.api.base import OperatorView
from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.core.refusals import LimitReached
from casino.players import limits
from casino.players.models import OperatorKey
from games.rounds.bets import Bet
from tests.backoffice.test_admin import signed_in
from tests.support.api import ADULT, Caller
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator, apply_brand, tomorrow
from tests.support.play import command, play_all, play_rounds
from tests.support.tables import GAME, LiveTable

pytestmark = pytest.mark.usefixtures("casino")

TRANSFER = {"amount": 1, "reason": "Tests"}
ROUTES = {  # the scope that each needs, and a body that it takes
    "GET totals": ("read", None),
    "POST players": ("players", {"external_id": "new", "date_of_birth": ADULT}),
    "GET players/player_id": ("read", None),
    "GET players/player_id/rounds": ("read", None),
    "POST players/player_id/sessions": ("players", None),
    "POST players/player_id/credits": ("funds", TRANSFER),
    "POST players/player_id/debits": ("funds", TRANSFER),
    "GET players/player_id/free-rounds": ("read", None),
    "POST players/player_id/free-rounds": (
        "funds",
        {"game": "bingo", "stake": 10, "count": 1, "expires_at": tomorrow()},
    ),
    "DELETE players/player_id/free-rounds/grant_id": ("funds", None),
    "GET rounds/round_id": ("read", None),
    "GET rounds/round_id/events": ("read", None),
    "GET feed": ("read", None),
    "GET players": ("read", None),
    "GET players/player_id/data": ("read", None),
    "GET players/player_id/limits": ("read", None),
    "PUT players/player_id/limits/kind/period": ("players", {"amount": 5}),
    "PUT players/player_id/status": ("players", {"status": "blocked", "reason": "Tests"}),
    "POST players/player_id/self-exclusion": ("players", {"days": 1}),
    "DELETE players/player_id/sessions": ("players", None),
    "GET reports/games": ("read", None),
    "GET leaderboard": ("read", None),
}


def test_no_route_of_an_operators_is_left_out():
    served = {
        f"{method.upper()} {re.sub('<([a-z]+:)?|>', '', path).removeprefix('operator/')}"
        for path, view in ((str(each.pattern), each.callback.view_class) for each in urls.urlpatterns)
        for method in ("get", "post", "put", "patch", "delete")
        if (issubclass(view, OperatorView) or path.startswith("operator/")) and hasattr(view, method)
    }
    assert served == ROUTES.keys()


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_needs_its_scope_keeps_to_its_brand_and_logs_its_changes(route):
    acme, other = Operator.of(), Operator.of("other")
    player, (scope, body), (method, path) = acme.player(), ROUTES[route], route.split()
    ids = {"player_id": player.id, "round_id": play_rounds(player, 1)[0], "grant_id": acme.grant(player.id)["id"]}
    ids |= {"kind": "loss", "period": "day"}
    path = "operator/" + "/".join(ids.get(part, part) for part in path.split("/"))

    if route == "GET totals":
        command("checkpoint")

    def send(caller):
        return caller.send(method, path, body, {"Idempotency-Key": "k"})

    for stranger in (other, Operator.with_key("default")):
        answer = send(stranger)
        is_theirs_alone = "_id" in route or route == "GET totals"
        assert answer.refusal == (404, "not_found") if is_theirs_alone else player.id not in str(answer.body)
    assert send(Operator.with_key("acme", {"players", "funds", "read"} - {scope})).refusal == (403, "forbidden")
    assert send(player).refusal == (401, "unauthenticated")
    assert send(Operator.with_key("acme", [scope])).status in (
        (204,) if route.endswith("/sessions") and method == "DELETE" else (200, 201)
    )
    key = OperatorKey.objects.latest("id")
    is_logged = method != "GET" or route.endswith("/data")  # A download of personal data is logged as a change is.
    assert StaffLogEntry.objects.filter(staff=str(key)).count() == is_logged
    assert (key.prefix[:3], len(key.prefix), key.last_used_at is not None) == ("ok_", 9, True)


def test_metrics_need_their_scope_and_add_no_two_currencies(player):
    acme = Operator.of()
    play_rounds(player, 1), play_rounds(acme.player("SC"), 2), play_rounds(acme.player("GC"), 3), audit_what_is_new()

    def scrape(caller):
        return Client().get("/metrics", headers={"Authorization": f"Bearer {caller.token}"})

    assert [scrape(each).status_code for each in (acme, Operator.with_key("default", ["read"]))] == [403, 403]
    assert sorted(re.findall("^casino_coins_staked_total(.*)", scrape(Operator.with_key("default")).text, re.M)) == [
        '{brand="acme",currency="GC",game="bingo"} 300.0',
        '{brand="acme",currency="SC",game="bingo"} 200.0',
        '{game="bingo"} 100.0',
    ]


def test_external_ids_and_idempotency_keys_are_each_brands_own():
    operators = Operator.of(), Operator.of("other"), Operator.with_key("default")
    ids = [each.enrol("ada") for each in operators]
    assert (len(set(ids)), Operator.with_key("acme").enrol("ada")) == (3, ids[0])
    assert [each.credit(player, 5, key="k")["currency"] for each, player in zip(operators, ids, strict=True)] == [
        *("GC", "GC", "COIN")
    ]
    assert Operator.with_key("acme").credit(ids[0], 5, "GC", key="k")["balance"] == 5
    assert operators[0].credit(ids[0], 5, "SC", key="k").refusal == (422, "idempotency_key_reused")
    assert operators[0].credit(ids[0], 5, route="debits", key="k").refusal == (422, "idempotency_key_reused")


def test_credits_and_debits_keep_to_their_currency(operator, player):
    acme = Operator.of()
    ada = acme.enrol()
    assert acme.credit(ada, 500, "SC").body | {"id": 0} == {"id": 0, "amount": 500, "balance": 500, "currency": "SC"}
    assert acme.credit(ada, 1, "GC", "debits").refusal == (409, "insufficient_funds")
    assert "5.01 SC, and the balance is 5.00 SC" in acme.credit(ada, 501, "SC", "debits")["detail"]
    assert [acme.credit(ada, 200, "SC", "debits", key="k")["balance"] for _ in range(2)] == [300, 300]
    assert acme.balances(ada) == {"GC": 0, "SC": 300}
    assert acme.credit(ada, 1, "COIN")["errors"] == {"currency": ['Must be one of GC, SC, not "COIN".']}
    assert operator.post(f"operator/players/{player.id}/credits", TRANSFER | {"currency": "SC"}).status == 400
    assert [entry["amount"] for entry in acme.session(ada, "SC").everything("wallet/entries")] == [-200, 500]


def test_a_session_plays_in_one_currency_and_all_of_it_audits(tmp_path):
    acme = Operator.of()
    sweeps = acme.player("SC")
    gold = acme.session(sweeps.id)
    assert gold.bet().refusal == (409, "insufficient_funds")
    round_id = sweeps.bet(key="k")["id"]
    assert (sweeps.get("wallet").body, gold.get("wallet").body) == (
        {"balance": 9900, "in_play": 100, "currency": "SC"},
        {"balance": 0, "in_play": 0, "currency": "GC"},
    )
    assert gold.bet(key="k").refusal == (422, "idempotency_key_reused")
    play_all()
    shown = gold.get(f"rounds/{round_id}").body
    assert (shown["currency"], shown["balance"], sweeps.get("me")["currency"]) == ("SC", 9900 + shown["payout"], "SC")
    theirs = acme.get(f"operator/rounds/{round_id}").body
    assert theirs == shown | {"player": sweeps.id, "external_id": theirs["external_id"]}
    assert acme.get(f"operator/rounds/{round_id}/events").body == sweeps.get(f"rounds/{round_id}/events").body
    sweeps.post("seeds/rotate")
    assert (audit_what_is_new(), findings(), command("rebuild", "--check")[0]) == (set(), set(), 0)
    command("checkpoint")
    (file := tmp_path / "export.json").write_text(json.dumps(sweeps.get("rounds/export").body))
    assert "1 verified" in command("verify", str(file))[1]


def test_a_round_in_coins_says_so_as_any_other_does(player):
    [opened] = player.get(f"rounds/{player.bet()['id']}/events")["results"]
    assert (opened["version"], opened["data"]["currency"]) == (5, "COIN")


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ("UPDATE rounds_settledround SET currency = 'GC'", "round_row_mismatch"),
        ("UPDATE players_account SET currency = 'XC' WHERE currency = 'SC'", "balance_mismatch"),
        (
            "UPDATE ledger_transfer SET seq = 99, wallet_id = (SELECT id FROM players_player) WHERE kind = 'stake'",
            "stake_mismatch",
        ),
    ],
)
def test_the_audit_sees_a_change_of_currency(superuser, change, code):
    play_rounds(Operator.of().player("SC"), 1)
    superuser(change)
    assert code in {found for found, _ in findings()}


def test_stakes_count_in_one_currency_and_minutes_and_exclusion_cover_the_player():
    acme = Operator.of()
    gold = acme.player("GC")
    acme.credit(gold.id, 10_000, "SC")
    sweeps, start = acme.session(gold.id, "SC"), clock.now().replace(second=0) + timedelta(minutes=1)
    sweeps.put("limits/stake/day", {"amount": 150}), gold.put("limits/minutes/day", {"amount": 2})

    def bet(currency, seconds):
        at = start + timedelta(seconds=seconds)
        place_bet(Bet(player_id=UUID(gold.id), key=str(at), game="bingo", bet={"stake": 100}, currency=currency), at)
        play_all(at)

    bet("GC", 0), bet("SC", 1), bet("GC", 2)
    with pytest.raises(LimitReached, match=r"limit of 1\.50 SC staked in a day\. You can still stake up to 0\.50 SC"):
        bet("SC", 3)
    bet("GC", 60)
    with pytest.raises(LimitReached, match="2 minutes of play"):
        bet("GC", 120)
    used = [(each.kind, each.currency, each.used) for each in limits.limits_of(UUID(gold.id), start)]
    assert used == [("minutes", None, 2), ("stake", "SC", 100)]
    assert [[each["kind"] for each in who.get("limits")["results"]] for who in (gold, sweeps)] == [
        ["minutes"],
        ["minutes", "stake"],
    ]
    gold.post("self-exclusion", {"days": 1})
    assert (sweeps.bet().refusal, audit_what_is_new()) == ((403, "self_excluded"), set())


def test_a_brand_offers_its_own_games_and_daily_coins(anyone):
    player = (acme := Operator.of(games=["keno"])).player()
    assert ([game["slug"] for game in player.everything("games")], len(anyone.everything("games")) > 5) == (
        ["keno"],
        True,
    )
    for refused in (player.bet(), acme.grant(player.id), acme.launch(player.id, game="bingo")):
        assert refused.refusal == (409, "game_disabled")
    assert (player.get("me")["daily_bonus"], player.post("wallet/daily-bonus").refusal) == (None, (403, "forbidden"))
    apply_brand(daily_bonus=True)
    assert acme.session(player.id, "SC").post("wallet/daily-bonus").status == 403
    assert (player.post("wallet/daily-bonus")["balance"], player.bet().status) == (12_500, 202)


def test_brands_share_a_live_spin_and_each_bet_is_paid_in_its_own_currency(player):
    acme = Operator.of()
    players = [player, acme.player("SC"), Operator.of("other").player("GC")]
    table = LiveTable("1")
    ids = [table.bet(each, {"1": 100})["id"] for each in players]
    table.run_to("settled")
    rounds = [each.get(f"rounds/{round_id}") for each, round_id in zip(players, ids, strict=True)]
    assert [each["currency"] for each in rounds] == ["COIN", "SC", "GC"]
    assert [each.balance for each in players] == [9900 + rounds[0]["payout"]] * 3 > [10_000] * 3
    assert (acme.balances(players[1].id)["GC"], audit_what_is_new()) == (0, set())
    page = signed_in("operator").get(f"/admin/tables/table/{GAME}/").text
    assert ("1.00 SC" in page, "100 GC" in page) == (True, True)
    assert page.count(">300<") == (rounds[0]["payout"] == 300)  # as after a respin, and never as the sum of the stakes


def test_a_brands_origins_may_call_the_api(anyone):
    apply_brand(origins=["https://acme.example"])
    handler._cors._stale_at = 0

    def allowed(origin):
        asked = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        answers = anyone.send("OPTIONS", "rounds", headers=asked), Caller().get("games", {"Origin": origin})
        return [answer.headers.get("Access-Control-Allow-Origin") for answer in answers]

    assert allowed("https://acme.example") == ["https://acme.example"] * 2
    assert allowed("https://acme.example.org") == allowed("http://acme.example") == [None] * 2
