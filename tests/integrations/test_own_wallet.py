"""Play from an operator's own wallet: real calls to a real server, with the workers' turns taken by hand."""

import re
from datetime import timedelta
from uuid import UUID

import pytest
from django.test import Client
from django.utils.html import strip_tags

from benchmarks.harness.betting import place_bet
from benchmarks.stand_ins import wallet as mock
from casino.core import clock
from casino.core.refusals import WalletUnavailable, WrongState
from casino.integrations import brand_files, endpoints
from casino.integrations.models import Delivery
from casino.integrations.wallets import betting, debts, wire
from casino.players.models import Brand
from games.closing import close_account, erase_account
from games.rounds import support, wallet_debits
from games.rounds.bets import Bet
from games.rounds.facts import FactsQuery
from games.rounds.funding import OperatorWallet
from games.rounds.models import Grant, RoundRow, WalletCall, WalletDebit
from games.rounds.operations import begin_debits
from tests.backoffice.test_admin import signed_in
from tests.backoffice.test_confinement import confined
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator, apply_brand
from tests.support.crash import CrashTable, cash_out
from tests.support.play import at_once, command, play_all
from tests.support.tables import LiveTable
from verification.debts import report_held_up
from verification.models import Alert, FindingRow

BY_STAFF = {"staff": "tests", "reason": ""}


def played(player, **bet):
    round_id = player.bet(**bet)["id"]
    play_all()
    return player.get(f"rounds/{round_id}").body


def a_win(player, send_due):
    """Only its own win is left to send."""
    while not (round_ := played(player))["payout"]:
        send_due()
    return round_


def books_are_clean():
    return (audit_what_is_new(), findings(), command("rebuild", "--check")[0], debts.owed()) == (set(), set(), 0, {})


def test_a_round_is_one_bet_and_one_win_as_the_contract_has_them(wallet, send_due):
    player = wallet.player()
    round_ = played(player, stake=150 * 2, key="k")
    assert (round_["balance"], player.bet(300, key="k")["id"]) == (9700, round_["id"])
    send_due(), send_due(60)
    (_, bet), (_, win) = wallet.calls
    shared = {
        "token": "token of ada",
        "user": "ada",
        "supplier_user": "ada",
        "game_code": "bingo",
        "round": round_["id"],
    }
    shared |= {"currency": "SC", "is_free": False}
    assert all(call.pop("supplier_transaction_id") == call["transaction_uuid"] for call in (bet, win))
    ids = [{name: str(UUID(call.pop(name))) for name in ("request_uuid", "transaction_uuid")} for call in (bet, win)]
    assert bet == shared | {"amount": 300_000, "round_closed": False}
    reference = {"reference_transaction_uuid": ids[0]["transaction_uuid"]}
    assert win == shared | reference | {"amount": round_["payout"] * 1000, "round_closed": True}
    assert len({each for pair in ids for each in pair.values()}) == 4
    balance = 9700 + round_["payout"]
    assert (wallet.cents(), player.get("me")["balance"], wallet.operator.balances(player.id)["SC"]) == (balance,) * 3
    wallet.balances["ada"] += 1999  # a deposit there, of which a whole cent is 1,000
    assert player.get("wallet").body == {"balance": balance + 1, "in_play": 0, "currency": "SC"}
    assert {entry["kind"] for entry in player.everything("wallet/entries")} <= {"stake", "payout"}
    assert (WalletDebit.objects.get().wallet_token, books_are_clean()) == ("", True)


@pytest.mark.parametrize(
    ("mood", "refusal", "applied"),
    [
        ("RS_ERROR_NOT_ENOUGH_MONEY", (409, "insufficient_funds"), None),
        ("RS_ERROR_LIMIT_REACHED", (403, "limit_reached"), None),
        ("RS_ERROR_INVALID_TOKEN", (401, "unauthenticated"), []),
        ("RS_ERROR_TOKEN_EXPIRED", (401, "unauthenticated"), []),
        ("RS_ERROR_USER_DISABLED", (403, "player_blocked"), []),
        *((mood, (503, "wallet_unavailable"), []) for mood in ("RS_ERROR_UNKNOWN", "fail", "hang", "late")),
        *((mood, (503, "wallet_unavailable"), ["bet", "rollback"]) for mood in ("rubbish", "drop")),
    ],
)
def test_a_bet_that_is_not_taken_uses_nothing_and_is_rolled_back(wallet, send_due, monkeypatch, mood, refusal, applied):
    player, wallet.moods["bet"] = wallet.player(), [mood]
    with monkeypatch.context() as patch:
        if mood in ("hang", "late"):
            patch.setattr(wire, "TIMEOUT_SECONDS", 0.5), patch.setattr(mock, "LATE_SECONDS", 2)
        assert player.bet(key="k").refusal == refusal
    send_due()
    assert (len(wallet.of_kind("rollback")), wallet.kinds_applied()) == (applied is not None, applied or [])
    assert (wallet.cents(), player.get("seeds")["nonce"], RoundRow.objects.count(), Delivery.objects.count()) == (
        10_000,
        0,
        0,
        0,
    )
    assert player.bet(key="k")["fairness"]["nonce"] == 0
    first, second = wallet.of_kind("bet")
    assert (first["round"] != second["round"], first["transaction_uuid"] != second["transaction_uuid"]) == (True, True)


def test_every_kind_of_rubbish_is_no_answer(wallet):
    player, wallet.moods["bet"] = wallet.player(), "rubbish"
    assert {player.bet().refusal for _ in mock.RUBBISH} == {(503, "wallet_unavailable")}


def test_a_player_who_asks_for_the_balance_many_times_at_once_makes_few_calls(wallet):
    player, wallet.seconds = wallet.player(), 0.5
    assert {answer["balance"] for answer in at_once(*[lambda: player.get("wallet")] * 10)} == {10_000}
    assert len(wallet.calls) <= 3


def test_our_own_checks_come_before_the_call(wallet):
    player = wallet.player()
    player.put("limits/stake/day", {"amount": 50})
    assert [player.bet(stake).refusal[1] for stake in (100, 7)] == ["limit_reached", "invalid_stake"]
    player.post("self-exclusion", {"days": 1})
    assert (player.bet(10).refusal[1], wallet.calls, WalletDebit.objects.count()) == ("self_excluded", [], 0)


def test_a_debit_in_progress_counts_against_limits_and_a_dead_one_never_has(wallet, held_call):
    player = wallet.player()
    player.put("limits/stake/day", {"amount": 150})
    wallet.moods["bet"] = ["fail"]
    first, second = held_call(player.bet, lambda _: player.bet(100, "golden-tiger"))
    assert (first.refusal[1], second.refusal[1], len(wallet.calls)) == ("wallet_unavailable", "limit_reached", 1)
    assert player.bet(150).status == 202


@pytest.mark.parametrize(("mood", "status"), [("", 202), ("RS_ERROR_NOT_ENOUGH_MONEY", 409)])
def test_the_same_key_joins_a_debit_under_way(wallet, held_call, monkeypatch, mood, status):
    player, wallet.moods["bet"] = wallet.player(), [mood]

    def again(release):
        facts_of = FactsQuery.result
        monkeypatch.setattr(FactsQuery, "result", lambda query: (facts_of(query), release())[0])
        return player.bet(key="k")

    first, second = held_call(lambda: player.bet(key="k"), again)
    assert (first.status, first.body, len(wallet.calls)) == (status, second.body, 1)


@pytest.mark.parametrize("change", ["excluded", "abandoned"])
def test_a_stake_that_was_taken_too_late_is_rolled_back_and_nothing_drawn(wallet, held_call, send_due, change):
    player = wallet.player()

    def meanwhile(_):
        if change == "excluded":
            return player.post("self-exclusion", {"days": 1})
        return wallet_debits.abandon_stale(clock.now() + wallet_debits.ABANDONED_AFTER)

    answer, _ = held_call(player.bet, meanwhile)
    send_due()
    assert answer.refusal[1] == {"excluded": "self_excluded", "abandoned": "wallet_unavailable"}[change]
    assert (wallet.kinds_applied(), RoundRow.objects.count(), player.get("seeds")["nonce"]) == (
        ["bet", "rollback"],
        0,
        0,
    )


def test_a_bet_whose_debit_was_abandoned_gets_the_round_that_its_repeat_opened(wallet, held_call, send_due):
    player = wallet.player()

    def abandon_and_repeat(_):
        wallet_debits.abandon_stale(clock.now() + wallet_debits.ABANDONED_AFTER)
        return player.bet(key="k")

    first, repeat = held_call(lambda: player.bet(key="k"), abandon_and_repeat)
    send_due()
    assert (first["id"], RoundRow.objects.count()) == (repeat["id"], 1)
    calls = sorted(WalletCall.objects.values_list("kind", flat=True))
    assert sorted(wallet.kinds_applied()) == calls == ["bet", "bet", "rollback"]


def test_without_the_second_check_a_rolled_back_bet_would_be_played(wallet, held_call, send_due, monkeypatch):
    monkeypatch.setattr(OperatorWallet, "require_reserved", lambda *_: None)
    held_call(wallet.player().bet, lambda _: wallet_debits.abandon_stale(clock.now() + wallet_debits.ABANDONED_AFTER))
    send_due(), play_all()
    assert (wallet.kinds_applied(), {code for code, _ in audit_what_is_new()}) == (["bet", "rollback"], {"win_lost"})


def test_a_debit_that_a_crash_left_is_rolled_back(wallet, send_due):
    bet = {"player_id": UUID(wallet.player().id), "key": "k", "game": "bingo", "bet": {"stake": 100}, "currency": "SC"}
    with pytest.raises(WalletUnavailable):
        place_bet(Bet(**bet), clock.now())
    begin_debits([Bet(**bet, wallet_token="t")], clock.now())
    send_due(5)
    assert wallet.calls == []
    send_due(2)
    assert (len(wallet.of_kind("rollback")), WalletDebit.objects.get().status) == (1, "rolled_back")


def test_a_win_is_sent_until_it_is_taken_and_is_owed_meanwhile(wallet, send_due):
    player = wallet.player()
    round_, taken = a_win(player, send_due), wallet.wins
    wallet.moods["win"] = ["drop", "RS_ERROR_TRANSACTION_DOES_NOT_EXIST", *["fail"] * 7]
    waits, debt = [], debts.waiting().filter(subject=round_["id"])
    for _ in range(9):
        at = send_due(waits[-1] + 1 if waits else 0)
        waits.append(round((debt.get().due_at - at).total_seconds() - 0.4))
    assert (waits, list(debts.owed().values())) == ([1, 2, 4, 8, 16, 32, 60, 60, 60], [round_["payout"]])
    support_page = signed_in("support").get("/admin/rounds/attempt/").text
    assert all(words in support_page for words in ("It answered 500.", f"{round_['payout'] / 100:.2f} SC"))
    signed_in("support").post(f"/admin/rounds/attempt/{round_['id']}/retry/", {"reason": "Mended"}), send_due(1)
    wins = wallet.of_kind("win")[taken:]
    assert [len({call[name] for call in wins}) for name in ("transaction_uuid", "request_uuid")] == [1, 10]
    assert (wallet.wins, debts.owed()) == (taken + 1, {})
    timeline = signed_in("support").get(f"/admin/rounds/roundrow/{round_['id']}/").text
    assert (timeline.count("Sent the bet"), timeline.count("Sent the win"), timeline.count("RS_OK")) == (1, 10, 2)


def test_a_wallet_that_is_down_is_refused_at_once_and_probed_until_it_is_back(wallet, send_due, settings):
    player, settings.ALERT_EMAILS = wallet.player(), ["ops@example.com"]
    wallet.moods = {"bet": ["fail"]}
    player.bet(), send_due()
    assert Brand.objects.get(slug="acme").wallet_down_since is None  # one bet that failed is not enough
    wallet.moods = dict.fromkeys(["bet", "rollback", "balance"], "fail")
    player.bet(), send_due(1)
    calls = len(wallet.calls)
    assert (player.bet().refusal, player.get("wallet").refusal) == ((503, "wallet_unavailable"),) * 2
    assert len(wallet.calls) == calls
    scrape = Client().get("/metrics", headers={"Authorization": f"Bearer {Operator.with_key('default').token}"}).text
    assert all(
        f"casino_wallet_{line}" in scrape for line in ('up{brand="acme"} 0.0', 'calls_waiting{brand="acme"} 1.0')
    )
    assert "own wallet is down" in signed_in("support").get(f"/admin/players/player/{player.id}/").text
    for _ in range(2):
        report_held_up(send_due(61))
    assert ["acme is down" in alert.text for alert in Alert.objects.all()] == [True]
    wallet.moods["balance"] = wallet.moods["bet"] = ""
    send_due(1)
    assert player.bet().status == 202


def test_a_wallet_that_fails_for_one_player_alone_is_not_down(wallet, send_due):
    ada, bob = wallet.player(), wallet.player("bob")
    wallet.mood = lambda kind, call: "" if call["supplier_user"] == "bob" else "fail"
    ada.bet(), send_due(), send_due(2)
    assert (Delivery.objects.get().attempts, bob.bet().status) == (2, 202)


def test_a_stake_whose_round_cannot_get_its_lock_is_rolled_back_at_once(wallet, send_due, monkeypatch):
    player, facts_of = wallet.player(), FactsQuery.result

    def locked_once_debited(query):
        return {bet: facts for bet, facts in facts_of(query).items() if not bet.debit_call}

    monkeypatch.setattr(FactsQuery, "result", locked_once_debited)
    monkeypatch.setattr("casino.api.realtime.retries.LOCK_TIMEOUT_SECONDS", 0.05)
    assert player.bet().refusal == (503, "busy")
    send_due()
    assert (
        wallet.kinds_applied()
        == list(WalletCall.objects.order_by("at").values_list("kind", flat=True))
        == ["bet", "rollback"]
    )


def test_a_bet_that_was_never_sent_is_not_rolled_back(wallet, send_due, monkeypatch):
    monkeypatch.setattr(betting, "MOST_AT_ONCE", 0)
    assert wallet.player().bet().refusal == (503, "wallet_unavailable")
    send_due(60)
    assert (wallet.calls, WalletDebit.objects.get().status) == ([], "refused")


@pytest.mark.parametrize("kind", ["win", "rollback"])
def test_after_a_day_it_is_a_finding_and_two_operators_can_close_it(wallet, send_due, kind):
    player = wallet.player()
    if kind == "win":
        a_win(player, send_due)
    else:
        wallet.moods["bet"] = "drop"
        player.bet()
    wallet.moods[kind], debt = "RS_ERROR_UNKNOWN", debts.waiting().get()
    report_held_up(send_due(23 * 3600))
    assert not FindingRow.objects.exists()
    report_held_up(send_due(3601))
    assert list(FindingRow.objects.values_list("code", "round")) == [("debt_overdue", debt.subject)]
    by = BY_STAFF | {"player_id": UUID(player.id), "now": clock.now()}
    close_account(**by)
    with pytest.raises(WrongState, match="external id is needed"):
        erase_account(**by)

    url, boss = f"/admin/rounds/attempt/{debt.subject}/close/", signed_in("operator")
    assert "a second operator agrees" in boss.post(url, {"reason": "Paid by hand"}, follow=True).text
    assert "another operator must agree" in boss.post(url, {"reason": "Again"}, follow=True).text
    assert (Delivery.objects.count(), bool(debts.owed())) == (1, kind == "win")
    assert debts.close(debit_id=debt.subject, now=clock.now(), **BY_STAFF)
    calls, _ = len(wallet.of_kind(kind)), send_due(600)
    FindingRow.objects.all().delete(), erase_account(**by)
    assert (len(wallet.of_kind(kind)), books_are_clean()) == (calls, True)


def test_the_audit_sees_a_win_that_fell_out_of_the_outbox(wallet):
    round_ = played(wallet.player())
    assert (Delivery.objects.count(), findings()) == (0, set())  # The win is still in the commit log.
    assert debts.waiting().delete()[0] == 1
    assert findings() == {("win_lost", round_["id"])}


def test_bonuses_free_rounds_and_live_bets_each_end_in_one_win(wallet, send_due):
    player, opening = wallet.player(), wallet.cents()
    expired = played(player, game="mines", selection={"mines": 1})
    play_all(clock.now() + timedelta(days=8))
    finished = played(player, game="mines", selection={"mines": 1})
    support.finish(round_id=UUID(finished["id"]), now=clock.now(), **BY_STAFF)
    grant, wallet.moods["bet"] = wallet.operator.grant(player.id, count=1, currency="SC"), ["drop"]
    for status in (503, 202):  # the rollback gives it back
        assert player.post("rounds", {"game": "bingo", "free_rounds": grant["id"]}).status == status
    play_all()
    table = LiveTable("1")
    table.bet(player, {"1": 100}), table.run_to("settled"), send_due()
    rounds = player.everything("rounds")
    assert [each["finished_by"] for each in rounds] == [None, None, "support", "expiry"]
    assert (rounds[-1]["id"], wallet.wins, Grant.objects.get().used) == (expired["id"], 4, 1)
    assert wallet.cents() == opening - 300 + sum(each["payout"] for each in rounds)
    free = [call for call in wallet.of_kind("bet") if call["is_free"]]
    assert [(call["amount"], call["reward_uuid"]) for call in free] == [(0, grant["id"])] * 2
    assert [(call["is_free"], call["reward_uuid"]) for call in wallet.of_kind("rollback")] == [(True, grant["id"])]
    assert books_are_clean()


def test_its_balances_cannot_be_changed_here(wallet):
    player = wallet.player()
    for refused in (
        *(wallet.operator.credit(player.id, 1, route=each) for each in ("credits", "debits")),
        player.post("wallet/daily-bonus"),
    ):
        assert refused.refusal == (403, "forbidden")
    form = {"amount": 1, "reason": "Sorry"}
    assert (
        "own wallet keeps"
        in signed_in("operator").post(f"/admin/players/player/{player.id}/adjust/", form, follow=True).text
    )
    with pytest.raises(brand_files.InvalidBrand, match="once the brand has players"):
        apply_brand()


def test_a_new_key_signs_once_the_wallet_accepts_it_and_each_brand_has_its_own(wallet, send_due):
    player, old = wallet.player(), endpoints.secret_of("acme", "wallet")
    apply_brand("other", wallet={"url": wallet.url})
    command("wallet", "rotate-key", "acme")
    new = command("wallet", "rotate-key", "acme", "--in-hours=1")[1]
    assert len({old, new, endpoints.secret_of("other", "wallet")}) == 3
    played(player), send_due(3500), played(player, key="late")
    send_due(101)  # its hour has come, but the wallet has not been given it
    assert (wallet.wins, Brand.objects.get(slug="acme").wallet_down_since) == (2, None)
    betting._known.clear(), played(player)
    wallet.trust(new), send_due(2), send_due(2)
    assert (wallet.wins, Delivery.objects.count(), Brand.objects.get(slug="acme").wallet_down_since) == (3, 0, None)


def test_confined_staff_see_only_their_own_brands_debts(wallet):
    round_ = played(wallet.player())
    apply_brand("other")
    client = confined("operator", "other")
    assert round_["id"] in signed_in("auditor").get("/admin/rounds/attempt/").text
    for url in ("", "reconcile/"):
        assert not any(
            word in client.get(f"/admin/rounds/attempt/{url}").text for word in (round_["id"], "Acme", "acme")
        )
    assert client.get(f"/admin/rounds/attempt/{round_['id']}/").status_code == 404
    assert client.post(f"/admin/rounds/attempt/{round_['id']}/retry/", {"reason": "Mine"}).status_code == 404


def test_the_admin_shows_what_the_wallet_said_and_is_owed_and_not_the_mirror_account(wallet, send_due):
    player, desk = wallet.player(), signed_in("support")

    def page(path=f"players/player/{player.id}/"):
        return " ".join(strip_tags(desk.get(f"/admin/{path}").text.replace("</b>", " ")).split())

    assert ("as their wallet last said" in page(), "Not known yet" in page("players/player/")) == (False, True)
    won, wallet.moods["bet"] = a_win(player, send_due), ["drop"]
    player.bet(300)
    assert f"{won['balance'] / 100:.2f} SC Balance, as their wallet last said" in page()
    assert f"{won['payout'] / 100 + 3:.2f} SC Owed to their wallet, with 3.00 SC in stakes to roll back" in page()
    assert "3.00 SC Of stakes to roll back, for acme" in page("rounds/attempt/")
    assert "Balance after" not in page() + page(f"rounds/roundrow/{won['id']}/")
    ledger = desk.get("/admin/ledger/transfer/").text
    assert set(re.findall(r"field-balance_after[^>]*>([^<]*)<", ledger)) == {"-"}


def test_the_wallet_takes_each_crash_bet_and_is_sent_a_cash_out_while_the_flight_goes_on(wallet, send_due):
    table, leaves, stays, opening = CrashTable(), wallet.player(), wallet.player("bob"), wallet.cents()
    round_id = table.bet(leaves)["id"]
    table.bet(stays), table.launch(), table.fly_to(10), cash_out(leaves, round_id), table.turn(), send_due()
    assert (table.shown["phase"], wallet.wins, wallet.cents()) == ("running", 1, opening - 200 + 212)
    table.land(), send_due()
    assert (wallet.kinds_applied(), books_are_clean()) == (["bet", "bet", "win", "win"], True)
