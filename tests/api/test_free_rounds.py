from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.db import IntegrityError

from benchmarks.harness.betting import place_bet
from casino.core import clock
from casino.core.refusals import NoFreeRounds
from casino.players import accounts
from casino.players.models import Status
from games.rounds import free_rounds
from games.rounds.bets import Bet
from games.rounds.models import Grant, RoundRow
from ledger.models import Transfer
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator, tomorrow
from tests.support.play import at_once, command, play_all, vector_player
from tests.support.tables import GAME, LiveTable
from verification.models import Watch


@pytest.fixture
def site(casino):
    return Operator.with_key("default")


def play_free(player, grant, **more):
    answer = player.post("rounds", {"game": grant["game"], "free_rounds": grant["id"], **more})
    play_all()
    return player.get(f"rounds/{answer['id']}") if answer.status < 400 else answer


def test_they_cost_nothing_pay_the_player_and_are_drawn_like_any_other(site, anyone):
    player = vector_player()
    grant = site.grant(player.id, count=5)
    assert player.get("me")["free_rounds"] == [grant.body]
    assert [grant[name] for name in ("stake", "count", "left", "won", "currency")] == [100, 5, 5, 0, "COIN"]
    rounds = [play_free(player, grant) for _ in range(5)]
    won = sum(each["payout"] for each in rounds)
    assert ([each["payout"] for each in rounds[::2]], player.balance) == ([0, 150, 400], 10_000 + won)
    assert {(each["stake"], each["free_rounds"]) for each in rounds} == {(100, grant["id"])}
    assert (play_free(player, grant).refusal, player.get("me")["free_rounds"]) == ((409, "no_free_rounds"), [])
    assert site.everything(f"operator/players/{player.id}/free-rounds") == [grant.body | {"left": 0, "won": won}]
    assert {entry["kind"] for entry in player.everything("wallet/entries")} == {"welcome", "payout"}
    player.post("seeds/rotate")
    last = player.get(f"rounds/{rounds[-1]['id']}")
    again = anyone.post("verify", {"game": "bingo", "stake": 100, "rules_version": 1, **last["fairness"]})
    assert again["outcome"] == last["outcome"]
    assert (audit_what_is_new(), findings(), command("rebuild", "--check")[0]) == (set(), set(), 0)

    # The monitor sees what the game returned on its bet, whoever paid for that.
    seen = Watch.objects.get().sample["bets"]["stake"]
    assert (seen["rounds"], seen["total"]) == (5, pytest.approx(won / 100))
    admin, today = signed_in("auditor"), clock.now().date()

    def report(name):
        return admin.get(f"/admin/verification/playerday/{name}.csv").getvalue().decode("utf-8-sig").splitlines()[1:]

    assert (report("games"), report("free-rounds")) == ([], [f'"{today}","bingo",5,500,{won}'])
    assert (report("coins"), report("players")) == (
        [f'"{today}",10000,0,0,0,0,0,{won},{10_000 + won}'],
        [f'"{today}",1'],
    )


def test_they_count_only_against_minutes(site):
    player = vector_player()
    grant = site.grant(player.id, count=9)
    for kind, amount in (("stake", 0), ("loss", 0), ("minutes", 5)):
        player.put(f"limits/{kind}/day", {"amount": amount})
    assert sum(play_free(player, grant)["payout"] for _ in range(3)) >= 150
    minutes = len({row.created_at.minute for row in RoundRow.objects.all()})
    assert [each["used"] for each in player.get("limits")["results"]] == [0, minutes, 0]
    player.put("limits/stake/day", {"amount": 0}), player.put("limits/minutes/day", {"amount": 0})
    assert (play_free(player, grant).refusal, Grant.objects.get().used) == ((403, "limit_reached"), 3)


def test_a_free_win_makes_no_room_under_a_loss_limit(site):
    player = vector_player()
    player.put("limits/loss/day", {"amount": 0})
    grant = site.grant(player.id)
    assert sum(play_free(player, grant)["payout"] for _ in range(3)) >= 150
    assert player.bet(10).refusal == (403, "limit_reached")


def test_a_grant_is_for_one_player_game_currency_and_bet(casino):
    acme = Operator.of()
    player, other = acme.player("SC", funds=0), acme.player("SC")
    selection = {"risk": "low", "numbers": [1, 2]}
    grant = acme.grant(player.id, game="keno", stake=10, selection=selection, currency="SC").body
    gold = acme.session(player.id, "GC")
    for who, asked in ((other, {}), (gold, {}), (player, {"game": "bingo"}), (player, {"id": str(uuid4())})):
        assert play_free(who, grant | asked).refusal == (409, "no_free_rounds")
    assert (gold.get("me")["free_rounds"], play_free(player, grant, stake=1000).refusal) == ([], (400, "invalid"))
    first, again = (player.post("rounds", {"game": "keno", "free_rounds": grant["id"]}, key="k") for _ in range(2))
    assert (first["id"], first["selection"], Grant.objects.get().used) == (again["id"], selection, 1)
    assert player.get("wallet").body == {"balance": 0, "in_play": 0, "currency": "SC"}


def test_an_account_that_has_played_only_free_rounds_keeps_room_for_their_wins(casino):
    player = (acme := Operator.of()).player("SC", funds=0)
    player.post("rounds", {"game": "bingo", "free_rounds": acme.grant(player.id, currency="SC")["id"]})
    assert [acme.credit(player.id, amount, "SC").status for amount in (2**52, 2**52 - 1)] == [400, 201]
    assert audit_what_is_new() == set()


def test_granting_is_checked_and_acts_once(site, player):
    asked = {"key": "k", "expires_at": tomorrow()}
    assert site.grant(player.id, **asked)["id"] == site.grant(player.id, **asked)["id"]
    assert site.grant(player.id, count=4, **asked).refusal == (422, "idempotency_key_reused")
    for change, code in (
        ({"stake": 7}, "invalid_stake"),
        ({"game": "bongo"}, "not_found"),
        *(
            ({"expires_at": time}, "invalid")
            for time in ("2001-01-01T00:00:00Z", "2999-01-01", 5, "0001-01-01T00:00+09:00")
        ),
        *((change, "invalid") for change in ({"count": 0}, {"currency": "SC"}, {"game": "keno"}, {"colour": "red"})),
    ):
        assert site.grant(player.id, **change).refusal[1] == code, change
    assert Grant.objects.count() == 1


def test_they_end_when_withdrawn_or_expired_but_one_that_has_begun_is_played(site, player):
    withdrawn, expiring = site.grant(player.id), site.grant(player.id)
    begun = player.post("rounds", {"game": "bingo", "free_rounds": withdrawn["id"]})
    for _ in range(2):
        assert site.send("DELETE", f"operator/players/{player.id}/free-rounds/{withdrawn['id']}")["left"] == 0
    play_all()
    assert (player.get(f"rounds/{begun['id']}")["status"], play_free(player, withdrawn).status) == ("settled", 409)
    bet = Bet(player_id=UUID(player.id), key="late", game="bingo", bet={}, free_rounds=UUID(expiring["id"]))
    with pytest.raises(NoFreeRounds):
        place_bet(bet, clock.now() + timedelta(days=1))


@pytest.mark.parametrize("code", ["player_blocked", "self_excluded"])
def test_someone_who_may_not_play_can_neither_get_nor_play_them(site, player, code):
    grant = site.grant(player.id)
    if code == "self_excluded":
        player.post("self-exclusion", {"days": 1})
    else:
        accounts.set_status(player_id=UUID(player.id), status=Status.BLOCKED, staff="t", reason="", now=clock.now())
    assert site.grant(player.id).refusal == play_free(player, grant).refusal == (403, code)
    form = {"game": "bingo", "stake": "10", "count": 1, "days": 1, "reason": "Sorry"}
    page = signed_in("operator").post(f"/admin/players/player/{player.id}/grant/", form, follow=True)
    assert ("Nothing was changed" in page.text, Grant.objects.get().used) == (True, 0)


def test_racing_cannot_overdraw_them(site, player, room_for_races):
    grant = site.grant(player.id, count=3)
    for _ in range(3):  # racing with the worker too, so that the one open round of a game is not what stops them
        at_once(*[lambda: [play_free(player, grant) for _ in range(2)]] * 6)
    play_all()
    assert (RoundRow.objects.count(), Grant.objects.get().used, audit_what_is_new()) == (3, 3, set())


def test_without_the_check_the_database_refuses_and_without_both_the_audit_sees(site, player, monkeypatch):
    grant = site.grant(player.id, count=1)
    play_free(player, grant)
    monkeypatch.setattr(free_rounds, "require_left", lambda found, **_: found)
    bet = Bet(player_id=UUID(player.id), key="more", game="bingo", bet={}, free_rounds=UUID(grant["id"]))
    with pytest.raises(IntegrityError, match="grant_never_overdrawn"):
        place_bet(bet, clock.now())
    Grant.objects.update(used=0)
    place_bet(bet, clock.now()), play_all()
    assert audit_what_is_new() == {("grant_mismatch", None)}


def test_the_audit_sees_a_free_round_that_was_not_granted(site, player):
    round_ = play_free(player, site.grant(player.id))
    Grant.objects.update(bet={"stake": 10})
    assert findings() == {("grant_mismatch", round_["id"])}


def test_one_can_be_played_at_a_live_table(site, player):
    table = LiveTable("1")
    grant = site.grant(player.id, game=GAME, stake=None, bets={"1": 100})
    round_id = play_free(player, grant, table_spin=1)["id"]
    table.run_to("settled")
    assert player.balance == 10_000 + player.get(f"rounds/{round_id}")["payout"] > 10_000
    assert ([each.kind for each in Transfer.objects.filter(round=round_id)], audit_what_is_new()) == (
        ["free_payout"],
        set(),
    )


def test_staff_grant_and_withdraw_them_up_to_what_they_could_adjust(casino):
    player, admin = Operator.of().player("SC"), signed_in("operator")

    def send(action, **form):
        return admin.post(f"/admin/players/player/{player.id}/{action}/", form | {"reason": "Sorry"}, follow=True).text

    usual = {"currency": "SC", "count": 5, "days": 2}
    assert "5 free rounds of bingo, at 1.50 SC each" in send("grant", game="bingo", stake="1.5", **usual)
    assert "at 0.30 SC each" in send("grant", game="money-wheel", document='{"bets": {"1": 10, "2": 20}}', **usual)
    assert "may stake 100.00 SC" in send("grant", game="bingo", stake="1", **usual | {"count": 92})
    wrong = [{"stake": stake} for stake in ("1.505", "0.07", "-1", "lots", "1e999", "NaN", "")]
    wrong += [{"document": document} for document in ("{", "[]", '{"stake": "\\u0000"}')]
    for bet in [*wrong, {"stake": "1", "document": '{"stake": 100}'}]:
        assert "Nothing was changed" in send("grant", game="bingo", **bet, **usual), bet
    first, second = player.get("me")["free_rounds"]
    assert "is withdrawn" in send("withdraw", grant=first["id"])
    assert player.get("me")["free_rounds"] == [second]
