"""Further stakes from an operator's own wallet: one more bet for each, a rollback of that bet alone, and one win."""

from datetime import timedelta
from functools import partial
from uuid import UUID

import pytest
from django.utils.html import strip_tags

from casino.core import clock
from casino.integrations.wallets import debts, wire
from games.rounds import support, wallet_debits
from games.rounds.facts import FactsQuery
from games.rounds.funding import OperatorWallet
from games.rounds.models import WalletDebit
from tests.backoffice.test_admin import signed_in
from tests.integrations.test_own_wallet import books_are_clean
from tests.support.audit import audit_what_is_new
from tests.support.blackjack import DOUBLE, SPLIT, STAND, Blackjack
from tests.support.play import command, play_all
from verification.debts import report_held_up
from verification.models import FindingRow


@pytest.fixture
def game(wallet):
    return Blackjack(wallet.player)


def abandon_debits(_=None):
    wallet_debits.abandon_stale(clock.now() + wallet_debits.ABANDONED_AFTER)


def reconcile(tmp_path, statement):
    (file := tmp_path / "statement.csv").write_text(statement)
    return command("wallet", "reconcile", "acme", str(file))


def test_each_further_stake_is_another_bet_in_the_same_round_which_has_one_win(wallet, game, send_due, tmp_path):
    assert game.take(SPLIT, DOUBLE)["balance"] == 9700
    game.take(STAND), send_due()
    bets, [win] = wallet.of_kind("bet"), wallet.of_kind("win")
    assert [(each["round"], each["amount"], each["round_closed"]) for each in bets] == [(game.id, 100_000, False)] * 3
    assert len({each["transaction_uuid"] for each in bets}) == 3
    assert (win["round"], win["amount"], win["reference_transaction_uuid"]) == (
        game.id,
        600_000,
        bets[0]["transaction_uuid"],
    )
    assert (wallet.cents(), game.entries, books_are_clean()) == (10_300, [-100, -100, -100, 600], True)
    assert sorted(WalletDebit.objects.values_list("status", "wallet_token")) == [
        ("added", ""),
        ("added", ""),
        ("paid", ""),
    ]

    assert reconcile(tmp_path, wallet.statement())[0] == 0
    lines = wallet.statement().splitlines(keepends=True)
    status, printed = reconcile(tmp_path, "".join(line for line in lines if bets[1]["transaction_uuid"] not in line))
    assert (status, f"{bets[1]['transaction_uuid']}, of round {game.id}: We have a bet of 1.00 SC" in printed) == (
        1,
        True,
    )


@pytest.mark.parametrize(
    ("mood", "code", "applied"),
    [
        ("RS_ERROR_NOT_ENOUGH_MONEY", "insufficient_funds", ["bet"]),
        ("fail", "wallet_unavailable", ["bet"]),
        ("drop", "wallet_unavailable", ["bet", "bet", "rollback"]),
    ],
)
def test_a_further_stake_that_fails_is_rolled_back_alone_and_nothing_is_drawn(
    wallet, game, send_due, mood, code, applied
):
    before, wallet.moods["bet"] = (game.event_types, game.round), [mood]
    assert game.send(0, DOUBLE).refusal[1] == code
    play_all(), send_due()
    assert (wallet.kinds_applied(), wallet.cents(), (game.event_types, game.round)) == (applied, 9900, before)
    failed = wallet.of_kind("bet")[1]["transaction_uuid"]
    rollbacks = [
        (each["round"], each["reference_transaction_uuid"], each["round_closed"]) for each in wallet.of_kind("rollback")
    ]
    assert rollbacks == ([] if code == "insufficient_funds" else [(game.id, failed, False)])

    assert game.take(DOUBLE)["payout"] == 400
    send_due()
    assert (wallet.cents(), len(wallet.of_kind("win")), books_are_clean()) == (10_200, 1, True)


def test_support_sees_the_calls_for_a_further_stake(wallet, game, send_due):
    wallet.moods["bet"] = ["drop"]
    game.send(0, DOUBLE), send_due(), game.take(DOUBLE)
    staff = signed_in("support")
    timeline = staff.get(f"/admin/rounds/roundrow/{game.id}/").text
    assert [timeline.count(f"Sent the {kind} of a further stake of 1.00 SC") for kind in ("bet", "rollback")] == [2, 1]
    first, dead, _ = (
        strip_tags(staff.get(f"/admin/rounds/attempt/{each.id}/").text) for each in WalletDebit.objects.order_by("id")
    )
    assert "1.00 SC. Not played, and rolled back" in first
    assert ("Further stake1.00 SC" in dead, "The rollback's" in dead, "The win's" in dead) == (True, True, False)


def test_our_own_checks_come_before_the_call(wallet, game):
    game.player.put("limits/stake/day", {"amount": 150})
    assert (game.send(0, DOUBLE).refusal[1], len(wallet.calls), WalletDebit.objects.count()) == ("limit_reached", 1, 1)


@pytest.mark.parametrize(("mood", "status"), [("", 202), ("RS_ERROR_NOT_ENOUGH_MONEY", 409)])
def test_a_double_click_shares_the_call_that_is_under_way(wallet, game, held_call, monkeypatch, mood, status):
    wallet.moods["bet"] = [mood]

    def again(release):
        facts_of = FactsQuery.result
        monkeypatch.setattr(FactsQuery, "result", lambda query: (facts_of(query), release())[0])
        return game.send(0, DOUBLE)

    answers = held_call(partial(game.send, 0, DOUBLE), again)
    assert ([answer.status for answer in answers], len(wallet.of_kind("bet"))) == ([status] * 2, 2)


@pytest.mark.parametrize("code", ["self_excluded", "wallet_unavailable", "already_chosen"])
def test_a_stake_that_the_wallet_took_too_late_is_given_back(wallet, game, held_call, send_due, code):
    meanwhile = {
        "self_excluded": lambda _: game.player.post("self-exclusion", {"days": 1}),
        "wallet_unavailable": abandon_debits,
        "already_chosen": lambda _: game.send(0, STAND),  # in a second tab
    }
    answer, _ = held_call(partial(game.send, 0, DOUBLE), meanwhile[code])
    send_due()
    assert (answer.refusal[1], wallet.kinds_applied(), game.round["stake"]) == (code, ["bet", "bet", "rollback"], 100)
    assert "FurtherStakeTaken" not in game.event_types


@pytest.mark.parametrize("cause", ["support", "expiry"])
def test_a_round_that_is_finished_during_the_call_is_paid_once_and_the_stake_is_given_back(
    wallet, game, held_call, send_due, tmp_path, cause
):
    def finish(_):
        if cause == "support":
            support.finish(round_id=UUID(game.id), staff="tests", reason="", now=clock.now())
        play_all(clock.now() + timedelta(days=8 * (cause == "expiry")))

    answer, _ = held_call(partial(game.send, 0, DOUBLE), finish)
    send_due()
    assert (answer.refusal[1], game.round["finished_by"], game.round["stake"]) == ("already_chosen", cause, 100)
    assert (sorted(wallet.kinds_applied()), wallet.cents()) == (["bet", "bet", "rollback", "win"], 9900)
    assert (books_are_clean(), reconcile(tmp_path, wallet.statement())[0]) == (True, 0)


def test_closing_the_rollback_of_a_further_stake_leaves_its_rounds_win_owed(wallet, game, send_due):
    wallet.moods["bet"] = ["drop"]
    game.send(0, DOUBLE), game.take(DOUBLE)
    dead = WalletDebit.objects.get(status="dead")
    for staff in ("one", "another"):
        if debts.close(debit_id=dead.id, staff=staff, reason="Refunded by hand", now=clock.now()):
            break
    send_due()
    assert (wallet.kinds_applied(), game.entries) == (["bet", "bet", "bet", "win"], [-100, -100, 400])
    assert books_are_clean()


def test_an_action_whose_debit_was_abandoned_is_answered_as_a_repeat_and_charged_once(
    wallet, game, held_call, send_due
):
    answers = held_call(partial(game.send, 0, SPLIT), lambda _: (abandon_debits(), game.send(0, SPLIT))[1])
    send_due()
    assert ([answer["stake"] for answer in answers], wallet.cents(), game.entries) == ([200, 200], 9800, [-100, -100])


def test_without_the_second_check_a_stake_that_is_rolled_back_would_be_played(
    wallet, game, held_call, send_due, monkeypatch
):
    monkeypatch.setattr(OperatorWallet, "require_reserved", lambda *_: None)
    held_call(partial(game.send, 0, DOUBLE), abandon_debits)
    play_all(), send_due()
    assert (len(wallet.of_kind("rollback")), audit_what_is_new()) == (1, {("stake_mismatch", game.id)})


def test_a_further_stake_that_a_restore_left_in_doubt_names_its_rounds_win(wallet, game, held_call, send_due):
    held_call(partial(game.send, 0, DOUBLE), lambda _: (wallet_debits.mark_in_doubt(), abandon_debits()))
    report_held_up(send_due())
    detail, first = FindingRow.objects.get(code="wallet_call_unconfirmed").detail, WalletDebit.objects.get(id=game.id)
    assert ("further stake of 1.00 SC" in detail, str(wire.transaction_id(first.id, wire.WIN)) in detail) == (
        True,
        True,
    )
