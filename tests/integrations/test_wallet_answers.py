"""Wallets as other people write them: how their answers are read, and what each status leads to."""

import gzip
import json
from uuid import UUID

import pytest

from casino.integrations.models import Delivery
from casino.integrations.wallets import betting, wire
from casino.players.models import Brand
from games.rounds.models import WalletDebit
from tests.integrations.test_own_wallet import a_win
from tests.integrations.test_wallet_commands import check
from tests.support.api import Caller
from tests.support.brands import Operator
from tests.support.endpoint import Receiver
from verification.debts import report_held_up
from verification.models import Alert


@pytest.fixture
def scripted(casino):
    """A wallet whose every answer the test writes, and one of its players."""
    with Receiver(200) as receiver:
        acme = Operator.of(wallet={"url": receiver.url})
        betting._known.clear()
        player_id = acme.enrol("ada")
        yield receiver, Caller(acme.launch(player_id, currency="SC", wallet_token="t")["token"], player_id)


def answer(call, balance="1500000", **fields):
    """The balance is JSON's own text, so that it is sent exactly as it is written."""
    fields = {"status": "RS_OK", "request_uuid": call["request_uuid"], "currency": "SC"} | fields
    return f'{json.dumps(fields)[:-1]}, "balance": {balance}}}'.encode()


def test_a_balance_is_read_however_it_is_written(scripted):
    receiver, player = scripted
    for written in ("1500000", "1500000.0", '"1500000"', '"1500000.00"', "1.5E+6", "1499999.9999999998", "1500999"):
        receiver.body = lambda call, written=written: answer(call, written)
        assert player.get("wallet")["balance"] == 1500, written
    for written, read in (("-1000", 0), ("1e999999999", 2**53 - 1), ("1e-999999999", 0)):
        receiver.body = lambda call, written=written: answer(call, written)
        assert player.get("wallet")["balance"] == read, written
    for written in ("true", "null", '""', '"1,500"', "NaN", "Infinity", "[1]", "9" * 5000, "1e" + "9" * 30):
        receiver.body = lambda call, written=written: answer(call, written)
        assert player.get("wallet").refusal == (503, "wallet_unavailable"), written


def test_an_answer_is_read_however_it_is_spelt_or_packed(scripted):
    receiver, player = scripted
    for headers, body in [
        ({}, lambda call: answer(call, request_uuid=call["request_uuid"].upper())),
        ({}, lambda call: answer(call, request_uuid=call["request_uuid"].replace("-", ""))),
        ({}, lambda call: answer(call, currency="sc")),
        ({}, lambda call: b"\xef\xbb\xbf" + answer(call)),
        ({"Content-Encoding": "gzip"}, lambda call: gzip.compress(answer(call))),
    ]:
        receiver.headers, receiver.body = headers, body
        assert player.get("wallet")["balance"] == 1500
    for headers, body in [
        ({}, lambda call: answer(call, currency="GC")),
        ({"Content-Encoding": "gzip"}, answer),
        ({"Content-Encoding": "gzip"}, lambda call: gzip.compress(answer(call) + b" " * 10**7)),
    ]:
        receiver.headers, receiver.body = headers, body
        assert player.get("wallet").refusal == (503, "wallet_unavailable")


@pytest.mark.parametrize(
    ("http_status", "status", "code"),
    [
        (402, "RS_ERROR_NOT_ENOUGH_MONEY", "insufficient_funds"),
        (500, "RS_ERROR_NOT_ENOUGH_MONEY", "wallet_unavailable"),
        (400, "RS_OK", "wallet_unavailable"),
    ],
)
def test_only_an_error_counts_with_a_4xx_and_nothing_with_a_5xx(scripted, http_status, status, code):
    receiver, player = scripted
    receiver.status, receiver.body = http_status, lambda call: answer(call, status=status)
    assert player.bet().refusal[1] == code


def test_the_balance_that_comes_with_too_little_money_is_shown(wallet):
    player, wallet.balances["ada"] = wallet.player(), 2_375_000
    assert player.get("wallet")["balance"] == 2375
    wallet.balances["ada"] = 40_000  # they have played elsewhere meanwhile
    refused = player.bet(100)
    assert (refused.refusal[1], refused["balance"], player.get("me")["balance"]) == ("insufficient_funds", 40, 40)


def test_the_balance_that_comes_with_another_error_is_not_believed(scripted):
    receiver, player = scripted
    receiver.body = answer
    player.get("wallet")
    receiver.body = lambda call: answer(call, "0", status="RS_ERROR_LIMIT_REACHED")
    assert ("balance" in player.bet().body, player.get("me")["balance"]) == (False, 1500)


@pytest.mark.parametrize("status", ["INVALID_SIGNATURE", "INVALID_PARTNER", "TIMEOUT", "WRONG_SYNTAX"])
@pytest.mark.parametrize("first_call", ["bet", "balance"])
def test_a_wallet_that_refuses_every_call_is_down_and_staff_are_told(wallet, send_due, settings, status, first_call):
    player, settings.ALERT_EMAILS = wallet.player(), ["ops@example.com"]
    wallet.mood = lambda kind, call: f"RS_ERROR_{status}"
    refused = player.bet() if first_call == "bet" else player.get("wallet")
    send_due(), report_held_up(send_due(61))
    assert (refused.refusal[1], [status in each.text for each in Alert.objects.all()]) == ("wallet_unavailable", [True])
    wallet.mood = lambda kind, call: ""
    send_due(2)
    assert player.bet().status == 202


@pytest.mark.parametrize("status", ["INVALID_TOKEN", "TOKEN_EXPIRED", "USER_DISABLED", "WRONG_CURRENCY"])
def test_a_declined_bets_rollback_is_done_once_it_is_declined_too(wallet, send_due, status):
    player, wallet.moods = wallet.player(), dict.fromkeys(["bet", "rollback", "balance"], f"RS_ERROR_{status}")
    player.bet(), send_due(), send_due(60)
    assert (len(wallet.of_kind("rollback")), WalletDebit.objects.get().status) == (1, "rolled_back")
    assert Brand.objects.get(slug="acme").wallet_down_since is None


def test_a_rollback_declined_for_its_token_is_still_owed_if_the_bet_may_have_been_taken(wallet, send_due):
    player, wallet.moods = wallet.player(), {"bet": "drop", "rollback": "RS_ERROR_INVALID_TOKEN"}
    player.bet(), send_due(), send_due(60)
    assert (wallet.kinds_applied(), Delivery.objects.get().attempts) == (["bet"], 2)


def test_a_win_is_of_its_payout_while_its_rounds_row_is_missing(wallet, send_due, superuser):
    round_ = a_win(wallet.player(), send_due)
    superuser("DELETE FROM rounds_settledround")
    send_due()
    assert wallet.of_kind("win")[-1]["amount"] == round_["payout"] * 1000


@pytest.mark.parametrize(
    ("flaw", "failure"),
    [
        ("overwrites", "A win that comes again with another amount moves nothing"),
        ("lends", "A bet of more than the balance is refused"),
    ],
)
def test_wallet_check_names_a_wallet_that_overwrites_or_lends(wallet, monkeypatch, flaw, failure):
    apply = wallet.apply

    def flawed(kind, call):
        earlier = wallet.applied.get(call.get("transaction_uuid"))
        if flaw == "overwrites" and earlier and kind == "win":
            wallet.balances["ada"] += call["amount"] - earlier.change
        return apply(kind, call).replace(
            "RS_ERROR_NOT_ENOUGH_MONEY", "RS_OK" if flaw == "lends" else wire.NOT_ENOUGH_MONEY
        )

    monkeypatch.setattr(wallet, "apply", flawed)
    assert check() == (1, [failure])
    assert all(wire.is_trial(UUID(each)) for each in wallet.applied)
