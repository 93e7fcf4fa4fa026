"""A restore undoes our records of calls, but the operator's wallet remembers them."""

import pytest
from django.apps import apps

from casino.core import clock
from casino.core.refusals import Unavailable
from casino.integrations.models import Delivery
from casino.integrations.wallets import debts
from games.rounds import seed_retirement
from games.rounds.models import WalletDebit
from tests.backoffice.test_admin import signed_in
from tests.integrations.test_own_wallet import played
from tests.support.audit import findings
from tests.support.mines import CASH_OUT, opening
from tests.support.play import play_all
from tests.support.tables import LiveTable
from verification.debts import report_held_up
from verification.models import FindingRow


@pytest.fixture
def backup(superuser, send_due):
    """Copies every table, and returns the function that puts the copy back."""
    tables = [model._meta.db_table for model in apps.get_models() if model._meta.managed]

    def restore():
        superuser("; ".join(f"DELETE FROM {each}; INSERT INTO {each} TABLE backup.{each}" for each in tables))
        with pytest.raises(Unavailable):  # the outbox notices, and sends nothing until the seeds have been retired
            send_due()
        while seed_retirement.carry_on(clock.now()):
            pass

    def copy():
        superuser("; ".join(f"CREATE TABLE backup.{each} AS TABLE {each}" for each in tables))
        return restore

    superuser("CREATE SCHEMA backup")
    yield copy
    superuser("DROP SCHEMA backup CASCADE")


@pytest.fixture
def won_twice(wallet, send_due, backup):
    """A round of Mines that was played to its end, and then restored and finished for another payout."""
    player = wallet.player()

    def act(round_, action):
        player.post(f"rounds/{round_['id']}/actions", {"step": round_["next"]["step"], "action": action})
        play_all()
        return player.get(f"rounds/{round_['id']}").body

    while (round_ := act(played(player, game="mines", selection={"mines": 3}), opening(0)))["status"] == "settled":
        send_due()
    restore, wallet.wins = backup(), 0
    wallet.calls.clear()
    if (further := act(round_, opening(1)))["status"] != "settled":
        act(further, CASH_OUT)
    send_due()
    restore()
    play_all()
    round_ = player.get(f"rounds/{round_['id']}").body
    assert wallet.of_kind("win")[0]["amount"] != round_["payout"] * 1000
    return round_


def reported(now):
    report_held_up(now), report_held_up(now)
    return [(row.code, str(row.round)) for row in FindingRow.objects.filter(code__startswith="wallet")]


def test_a_second_win_that_the_wallet_ignores_is_a_finding_and_not_shown_as_paid(wallet, won_twice, send_due):
    assert reported(send_due()) == [("wallet_call_unconfirmed", won_twice["id"])]
    first, second = wallet.of_kind("win")
    assert (first["transaction_uuid"], wallet.wins) == (second["transaction_uuid"], 1)
    assert first["transaction_uuid"] in FindingRow.objects.get().detail
    for url in (f"attempt/{won_twice['id']}/", "attempt/", f"roundrow/{won_twice['id']}/"):
        page = signed_in("support").get(f"/admin/rounds/{url}").text
        assert ("Unconfirmed" in page, "its win taken" in page, "Paid to the" in page) == (True, False, False), url
    assert findings() == set()  # the books themselves still balance
    desk, pages = signed_in("auditor"), ("rounds/attempt/", f"players/player/{WalletDebit.objects.first().player_id}/")
    assert all("differently before" in desk.get(f"/admin/{each}").text for each in pages)
    FindingRow.objects.update(status="resolved")
    assert not any("differently before" in desk.get(f"/admin/{each}").text for each in pages)


def test_a_second_win_that_the_wallet_refuses_is_a_finding_at_once_and_stays_owed(wallet, won_twice, send_due):
    wallet.moods["win"] = "RS_ERROR_DUPLICATE_TRANSACTION"
    assert reported(send_due()) == [("wallet_call_conflicts", won_twice["id"])]
    assert (WalletDebit.objects.get(id=won_twice["id"]).status, sum(debts.owed().values())) == (
        "opened",
        won_twice["payout"],
    )


def test_the_rollback_of_a_bet_that_was_played_in_the_lost_commits_is_a_finding(wallet, send_due, backup):
    player, restores = wallet.player(), []
    wallet.moods["bet"] = lambda: restores.append(backup()) or ""
    round_ = played(player)
    send_due(), restores[0]()
    assert reported(send_due(7)) == [("wallet_call_unconfirmed", round_["id"])]
    assert wallet.kinds_applied() == ["bet", "win", "rollback"]
    assert signed_in("auditor").get(f"/admin/verification/findingrow/{FindingRow.objects.get().id}/").status_code == 200


def test_a_live_bet_is_in_doubt_since_other_bets_decide_its_spin(wallet, send_due, backup):
    table, player = LiveTable("1"), wallet.player()
    table.bet(player, {"1": 100})
    restore = backup()
    played(wallet.player("bob"))
    restore()
    table.run_to("settled")
    assert [code for code, _ in reported(send_due())] == ["wallet_call_unconfirmed"]


def test_calls_that_cannot_differ_are_no_finding(wallet, send_due, backup):
    player = wallet.player()
    played(player)  # settled, and its win not yet sent
    player.bet()  # not yet drawn, but decided by its seeds alone
    wallet.moods["bet"] = ["drop"]
    player.bet(game="golden-tiger")  # to be rolled back
    restore = backup()
    play_all(), send_due(), restore(), play_all()
    assert (reported(send_due()), Delivery.objects.count()) == ([], 0)
    assert sorted(WalletDebit.objects.values_list("status", flat=True)) == ["paid", "paid", "rolled_back"]
    sent = {(call["transaction_uuid"], call["amount"]) for call in wallet.of_kind("win")}
    assert (len(wallet.of_kind("win")), len(sent)) == (4, 2)
