"""Operators' statements, as their tools and spreadsheets save them, against books with real currencies."""

import re
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from casino.core.usage import UsageError
from casino.integrations.wallets import reconciliation
from casino.players.models import Brand
from games.rounds.models import DebitStatus, WalletCall, WalletDebit
from tests.backoffice.test_admin import signed_in
from tests.support.play import command
from tests.support.spreadsheets import saved_by_libreoffice, workbook_of

NOON = datetime(2027, 2, 1, 12, tzinfo=UTC)
BET = "019b0000-0000-7000-8000-000000000011"
HEADER = "transaction_uuid,amount,note\n"
AGREES = "Differences: none.\n"


@pytest.fixture
def book(wallet):
    """Books bets whose wallet has yet to answer, so a statement needs one line for each. The first is `BET`."""
    player = wallet.player()
    brand = Brand.objects.get(slug="acme")
    brand.currencies += [{"code": "EUR", "decimals": 2}, {"code": "KWD", "decimals": 3}]
    brand.save()

    def book_bets(*stakes, currency="EUR", status=DebitStatus.STANDING):
        for number, stake in enumerate(stakes, 1):
            key = UUID(f"019b0000-0000-7000-8000-0000000000{number}0")
            fields = {"player_id": player.id, "key": number, "game": "bingo", "created_at": NOON}
            WalletDebit.objects.create(id=key, currency=currency, stake=stake, status=status, **fields)
            WalletCall.objects.create(attempt=key, request_uuid=uuid4(), at=NOON, milliseconds=1, kind="bet")

    return book_bets


@pytest.fixture
def reconcile(tmp_path):
    def run(saved, *flags):
        (file := tmp_path / "statement").write_bytes(saved.encode() if isinstance(saved, str) else saved)
        return command("wallet", "reconcile", "acme", str(file), "--amounts=units", *flags)[1]

    return run


def test_what_libreoffice_saves_agrees_and_the_result_says_how_it_was_read(book, reconcile):
    book(110, 123_450, 11_000_000, 30)
    for file in saved_by_libreoffice("statement"):
        total_line = 10 if file.suffix == ".csv" else 9  # a note has two lines
        assert reconcile(file.read_bytes()).splitlines() == [
            'Columns used: 3 ("Transaction ID") as transaction_uuid, 4 ("Amount") as amount, 5 ("Ccy") as currency.',
            'Columns passed over: 1 ("Date"), 2 ("Player"), 6 ("Note").',
            f'Lines passed over: 1 ("Extrato de transações, janeiro"), {total_line} ("Grand Total").',
            "Amounts were read in whole units, such as 1.50 (units).",
            "Period: from its first bet, at 2027-02-01 12:00:00 UTC, to its last, at 2027-02-01 12:00:00 UTC. "
            "Give its days to check before and after those too.",
            "Transactions read: 4. Bets compared: 4. Differences: none.",
        ], file.name


def test_amounts_are_read_as_they_are_written_and_totals_are_passed_over(book, reconcile):
    book(110)
    for amount in ("€1.10", '"1,10 EUR"', "1.1000000000000001", "(1.1)"):
        assert reconcile(f"{HEADER}{BET},{amount}").endswith(AGREES), amount
    for last in ("Grand Total,1.10", "Closing balance,98.90", ",98.90,Closing balance", "Exported by the cashier"):
        printed = reconcile(f"{HEADER}{BET},1.10\n{last}")
        assert (printed.endswith(AGREES), "Lines passed over: 3 (" in printed) == (True, True), last
    assert reconcile(f'{HEADER}{BET},"1,10,000"', "--amounts=wire").endswith(AGREES)


def test_three_decimals_are_read_in_a_currency_that_has_them(book, reconcile):
    book(1500, currency="KWD")
    assert reconcile(f"{HEADER}{BET},1.500").endswith(AGREES)


def test_an_amount_with_two_readings_follows_the_rest_of_the_file_or_is_refused(book, reconcile):
    book(150_000, 250)
    first, second = f"transaction_uuid;amount\n{BET};1.500\n", BET.replace("011", "021")
    assert reconcile(f"{first}{second};2,50").endswith(AGREES)
    assert "was of 1500.00, and the statement has 1.5." in reconcile(f"{first}{second};2.50")
    with pytest.raises(UsageError, match=r"Line 2: .* two ways, as 1.5 or as 1500"):
        reconcile(first)


def test_another_currency_is_a_difference_wherever_it_is_written(book, reconcile):
    book(110)
    for heading in ("Ccy", "Currency Code", "Wallet currency", "Währung"):
        assert 'was in EUR, not "USD"' in reconcile(f"transaction_uuid,amount,{heading}\n{BET},1.10,USD"), heading
    assert 'was in EUR, not "USD"' in reconcile(f"transaction_uuid,Amount (USD)\n{BET},1.10")
    assert 'was in EUR, not "USD"' in reconcile(f"transaction_uuid,amount_usd\n{BET},1.10")
    assert 'was in EUR, not "$"' in reconcile(f"transaction_uuid,Amount ($)\n{BET},1.10")
    assert "currency is empty, and so was not checked: 1." in reconcile(f"transaction_uuid,amount,Ccy\n{BET},1.10,")
    assert 'was in EUR, not "$"' in reconcile(f"{HEADER}{BET},$1.10")
    printed = reconcile(f"transaction_uuid,amount,Unit\n{BET},1.10,USD")
    assert 'Columns passed over: 3 ("Unit").\nNo column is headed currency' in printed


def test_a_statement_that_cannot_be_read_for_sure_is_refused_with_its_line(book, reconcile):
    book(110)
    table = [["transaction_uuid", "amount"], [BET, 1.1]]
    for saved, cause in {
        f'{HEADER}{BET},1.10,"late\n{BET},1.10,again\n': 'Line 2 has a " that is not closed',
        f'{HEADER}{BET},1.10,"late\n{BET},1.10,"again\n': 'Line 2 has a " that is not closed',
        f'transaction_uuid,amount,note,x\r{BET},1.10,"a\r{BET},1.10,b",c\r': "holds another transaction",
        f'{HEADER}{BET},1.10,"late\n{BET},1.10,again"\n': "joins lines 2 to 3 into one row",
        f'{HEADER[:-1]},more\n{BET},1.10,,"late\n{BET},1.10,5"\n': "Line 2 has a cell that runs over several lines",
        f"{HEADER}{BET},1.23457E+11": 'Line 2: the amount "1.23457E+11" has lost its last digits, as when Excel',
        f"{HEADER}{BET},1.10\n,5.00,Summer promotion": 'Line 3: "" is not a transaction_uuid',
        f"{HEADER}{BET[:-1]}": "is not a transaction_uuid",
        f"{HEADER}{BET},1.10\namount,transaction_uuid": "Line 3 is a header with other columns than line 1",
        "transaction_uuid,amount,Bet currency,Base currency": 'Two columns could be the currency: 3 ("Bet currency")',
        HEADER: "It has no transactions",
        workbook_of(January=table, February=table): 'Several of its sheets have these columns: "January", "February"',
    }.items():
        with pytest.raises(UsageError, match=re.escape(cause)):
            reconcile(saved)


def test_no_line_is_lost_above_the_header_or_where_two_exports_were_joined(book, reconcile):
    book(110)
    printed = reconcile(f"{BET},1.10\n{HEADER}{BET},1.10\n\ufeff{HEADER}{BET},1.10\n")
    assert re.findall(r"Line ([0-9]): .* This bet is also on line 1", printed) == ["3", "5"]


def test_every_bet_is_compared_once_however_the_books_are_paged(book, reconcile, monkeypatch):
    monkeypatch.setattr(reconciliation, "PAGE_SIZE", 2)
    book(*[110] * 7, status=DebitStatus.OPENED)
    ends = f"{HEADER}{BET.replace('011', '071')},1.10\n{BET},1.10\n"
    for flags in ([], ["--since=2027-02-01", "--until=2027-02-01"]):
        printed = reconcile(ends, *flags)
        assert re.findall(r"Not in the statement: transaction \S+([0-9])1,", printed) == list("23456")
        assert printed.endswith("Transactions read: 2. Bets compared: 7. Differences: 5.\n")
    assert reconcile(HEADER, f"--since={NOON.date() + timedelta(days=1)}").endswith(f"Bets compared: 0. {AGREES}")


def test_the_admin_shows_how_a_statement_was_read_and_refuses_one_that_is_too_large(book):
    book(110)
    auditor = signed_in("auditor")

    def send(raw):
        form = {"brand": "acme", "amounts": "units", "statement": SimpleUploadedFile("statement.xlsx", raw)}
        return auditor.post("/admin/rounds/attempt/reconcile/", form).text

    page = send(workbook_of(Sheet=[["transaction_uuid", "amount", "<b>Note"], [BET, 1.1]]))
    assert [each for each in ("The books agree", "Columns used: 1 (", "&lt;b&gt;Note") if each not in page] == []
    assert "The books agree" in send((f"{HEADER}{BET},1.10\n" + f"{'A long note. ' * 100}\n" * 2400).encode())  # 3 MB
    assert "at most 8 MiB here" in send(b"\n" * (2**23 + 1))
