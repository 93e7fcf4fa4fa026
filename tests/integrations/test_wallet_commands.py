"""Reconciling a statement, and trying a wallet."""

import io
import json
import re
import runpy
from datetime import timedelta
from uuid import uuid4

import pytest

from casino.core import http
from casino.core.usage import UsageError
from casino.integrations import endpoints
from tests.backoffice.test_admin import signed_in
from tests.integrations.test_own_wallet import a_win, played
from tests.support.folders import ROOT
from tests.support.play import command


@pytest.fixture
def lines(wallet, send_due):
    """A statement that begins with a bet and its rollback, and has a win of more than nothing last."""
    player, wallet.moods["bet"] = wallet.player(), ["drop"]
    player.bet(), send_due(), played(player, stake=2000), send_due()
    a_win(player, send_due)
    send_due()
    return wallet.statement().splitlines()


@pytest.fixture
def reconcile(tmp_path):
    def run(lines, *flags, encoding="utf-8"):
        (file := tmp_path / "statement.csv").write_text("\n".join(lines), encoding)
        return command("wallet", "reconcile", "acme", str(file), *flags)

    return run


def test_a_true_statement_agrees_however_it_was_saved(lines, reconcile):
    def agrees(saved, *flags, **options):
        status, printed = reconcile(saved, *flags, **options)
        summary = f"Transactions read: {len(lines) - 1}. Bets compared: {len(lines) // 2}. Differences: none."
        return (status, printed.splitlines()[-1]) == (0, summary)

    assert agrees(lines)
    rows = [line.split(",") for line in lines[1:]]
    european = [
        f"31.01.2027;{key.upper()};é;-{int(amount) / 1e5:.2f};sc\r".replace(".00;", ",00;") for key, *_, amount in rows
    ]
    titled = [
        "Statement for January",
        "",
        "Date;Transaction ID;Name;Amount (SC);Currency",
        *european,
        ";;;;",
        "Total;;;9",
    ]
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        assert agrees(titled, "--amounts=units", encoding=encoding)
    assert agrees(["TRANSACTION_UUID\tAmount", *(f'{key}\t"{int(amount):,}"' for key, *_, amount in rows)])
    assert agrees([lines[0], *(",".join([*row[:-1], f"{int(row[-1]):.10E}"]) for row in rows)])


def test_each_difference_is_listed(lines, reconcile):
    header, bet, _rollback, large, *middle, win = lines
    stranger = f"{uuid4()},win,ada,,5"
    status, printed = reconcile([header, bet, large.replace(",2000000", ",2000"), *middle, middle[0], stranger])
    expected = [
        "Line 2: .* never played, and has no rollback",
        "Line 3: .* was of 2000000, and the statement has 2000. It would agree if the amounts are smallest",
        "This win is also on line 4",
        f"Not in the statement: transaction {win.split(',')[0]}.* We have a win of",
        f"transaction {stranger[:36]}: We sent this brand no such transaction",
        "Differences: 5",
    ]
    assert (status, [each for each in expected if not re.search(each, printed)]) == (1, [])
    assert "Not in the statement" in reconcile([header], "--since=2020-01-01")[1]
    assert reconcile([header], "--until=2020-01-01")[0] == 0
    upload = io.BytesIO("\n".join([header, bet, large, *middle, win, f"{uuid4()},bet,<b>,,1"]).encode())
    page = signed_in("auditor").post(
        "/admin/rounds/attempt/reconcile/", {"brand": "acme", "amounts": "wire", "statement": upload}
    )
    assert ("2 differences" in page.text, "has no rollback" in page.text) == (True, True)


def test_a_rollback_must_give_back_what_was_taken_and_the_last_bet_counts_too(lines, reconcile):
    header, bet, rollback, *middle, last_bet, win = lines
    for changed, words in (
        ([rollback, *middle, last_bet, win], "never took"),
        ([bet, rollback.replace(",100000", ",0"), *middle, last_bet, win], "statement has 0"),
        ([bet, rollback, *middle, win], "We have a bet of 1.00 SC"),
    ):
        status, printed = reconcile([header, *changed])
        assert (status, words in printed, "Differences: 1." in printed) == (1, True, True), printed


def test_a_win_belongs_to_the_day_that_it_was_sent(wallet, send_due, reconcile):
    player = wallet.player()
    a_win(player, send_due)
    later = send_due(3 * 86400).date()
    header, *earlier, win = wallet.statement().splitlines()
    before, after = f"--until={later - timedelta(days=1)}", f"--since={later}"
    assert [reconcile(*asked)[0] for asked in (([header, *earlier], before), ([header, win], after))] == [0, 0]
    assert "We have a win" in reconcile([header], after)[1]
    with pytest.raises(UsageError, match="must not be before"):
        reconcile([header], before, after)


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("", [], "names the columns transaction_uuid and amount"),
        ("PK\x03\x04\0\0", [], "not a workbook"),
        ("transaction_uuid,amount,Amount", [], "Two columns"),
        ("transaction_uuid,amount\n17,5", [], 'Line 2: "17" is not a transaction_uuid'),
        ("transaction_uuid,amount\n{},1.50", [], "Line 2: .* whole units"),
        ("transaction_uuid,amount\n{},lots", [], "Line 2: the amount"),
        ("transaction_uuid,amount\n{},1,50", ["--amounts=units"], "Line 2 has more cells"),
        ("transaction_uuid,amount,currency\n{},1.234,SC", ["--amounts=units"], "Line 2: .* two ways"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_is_refused_with_its_cause(wallet, reconcile, text, flags, cause):
    with pytest.raises(UsageError, match=cause):
        reconcile([text.format(uuid4())], *flags)


def check(*flags):
    status, printed = command("wallet", "check", "acme", "--user=ada", "--token=good", *flags)
    return status, [line.partition(".")[0][6:] for line in printed.splitlines() if line.startswith("FAIL")]


def test_a_right_wallet_passes_and_is_left_as_it_was(wallet):
    assert (check(), wallet.cents(), len(wallet.calls) > 20) == ((0, []), 10_000, True)


def test_the_transactions_of_a_trial_are_not_differences(wallet, reconcile):
    check()
    lines = wallet.statement().splitlines()
    status, printed = reconcile(lines)
    assert (status, f"Test transactions left out: {len(lines) - 1}." in printed) == (0, True)


@pytest.mark.parametrize(
    ("flaw", "failure"),
    [
        ("repeats", "A repeated bet or win acts once"),
        ("forgets", "A bet that comes after its rollback is refused"),
        ("expires", "A win and a rollback are taken after the token has expired"),
        ("takes one bet a round", "A round takes further bets, and each can be rolled back alone"),
        ("closes a round for good", "A round takes further bets, and each can be rolled back alone"),
        ("trusts", "A call with a bad signature is refused"),
        ("is away", "It gives the test player's balance"),
    ],
)
def test_each_flaw_is_named(wallet, monkeypatch, flaw, failure):
    apply = wallet.apply

    def flawed(kind, call):
        if flaw == "repeats" and kind == "win":
            wallet.applied.pop(call["transaction_uuid"], None)
        if flaw == "forgets":
            wallet.cancelled.clear()
        of_round = {each.kind for each in wallet.applied.values() if each.round == call.get("round")}
        if call.get("transaction_uuid") not in wallet.applied and (
            (flaw == "takes one bet a round" and kind == "bet" and of_round)
            or (flaw == "closes a round for good" and "win" in of_round)
        ):
            return "RS_ERROR_UNKNOWN"
        return "RS_ERROR_TOKEN_EXPIRED" if flaw == "expires" and call["token"] != "good" else apply(kind, call)

    monkeypatch.setattr(wallet, "apply", flawed)
    if flaw == "trusts":
        monkeypatch.setattr(wallet, "is_signed", lambda *_: True)
    wallet.moods["balance"] = "fail" * (flaw == "is away")
    assert check() == (1, [failure])
    assert flaw != "expires" or wallet.cents() == 10_000


def test_a_test_player_with_too_little_for_the_trial_is_not_taken_for_a_flaw(wallet):
    wallet.balances["ada"] = 2 * 10**5  # 2 GC
    assert check() == (1, ["It gives the test player's balance"])


def test_the_examples_wallet_passes(wallet, monkeypatch):
    example = runpy.run_path(str(ROOT / "examples/operator/wallet.py"))["Wallet"](
        endpoints.secret_of("acme", "wallet"), "GC"
    )
    example.deposit("ada", 10**6)

    async def post(url, body, headers, _seconds):
        return http.Reply(200, json.dumps(example.answer(url, body, headers["X-Hub88-Signature"])).encode())

    monkeypatch.setattr(http, "post", post)
    assert (check(f"--token={example.new_token('ada')}"), example.balance("ada")) == ((0, []), 10**6)
